"""Time featscale beside the scripts a user could write, and print Markdown tables. Needs Linux."""

import argparse
import compileall
import hashlib
import tempfile
from pathlib import Path

from bench import HERE, Bench
from measure import SLOW_SECONDS
from report import machine
from suites import datasets, matrix, methods, options, paths, scale, shapes

import featscale

SUITES = {
    "matrix": matrix.run,
    "methods": methods.run,
    "options": options.run,
    "paths": paths.run,
    "scale": scale.run,
    "shapes": shapes.run,
    "datasets": datasets.run,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: all")
    add("-k", "--only", default="", metavar="TEXT", help="only the rows whose name has this text")
    add("--no-peers", action="store_true", help="time featscale alone, with no peer to check it")
    add("--runs", type=int, default=3, metavar="N", help="timed runs of a program; default: 3")
    add("--scale", type=float, default=1.0, help="the inputs' size, from 0.01; default: 1")
    add(
        "--data",
        type=Path,
        default=HERE.parent / "build" / "bench",
        metavar="DIR",
        help="for cached inputs and for outputs, 20 GB at full scale; default: build/bench",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.suites if name not in SUITES]:
        parser.error(f"no suite is called {unknown[0]}; choose from {', '.join(SUITES)}")
    if args.runs < 1 or not args.scale >= 0.01:
        parser.error("--runs must be at least 1, and --scale at least 0.01")
    return args


def main() -> None:
    args = arguments()
    # A change to the generators must not be measured on the inputs of the old ones.
    code = b"".join((HERE / name).read_bytes() for name in ("data.py", "odd_data.py"))
    generators = hashlib.sha256(code).hexdigest()[:8]
    data = args.data.resolve() / f"{generators}-{args.scale:g}"
    data.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(featscale.__file__).parent, quiet=1)

    print(machine(), end="\n\n")
    print(
        f"Times are of whole processes, after a warm-up: the best of {args.runs} runs in shuffled "
        f"order, or one run for a peer that takes over {SLOW_SECONDS} s. Memory is the peak "
        "proportional set size of the process tree, from a separate run."
    )
    if args.scale != 1:
        print(f"\nThe inputs are {args.scale:g} times the stated size.")
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        bench = Bench(data, Path(scratch), args.scale, args.runs, not args.no_peers, args.only)
        for name in args.suites or SUITES:
            SUITES[name](bench)


if __name__ == "__main__":
    main()
