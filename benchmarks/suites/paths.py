"""The other commands, kinds of input and options, and the Python API."""

from dataclasses import replace

import measure
from bench import OURS, Bench, featscale, script
from measure import Program, Result, race, remove
from report import Table, cost, ratio, seconds

# Title, input, further options, and the rule in verify.py that the output must follow.
CSV_PATHS = [
    ("`fit` alone", "half.csv", [], "standard"),
    ("`transform` alone", "half.csv", [], "standard"),
    ("`inverse`", "half.csv", [], "unchanged"),
    ("stdin", "half.csv", [], "standard"),
    ("gzip", "half.csv.gz", [], "standard"),
    ("quoted text", "quoted.csv", [], "standard"),
    ("30% missing values", "missing.csv", [], "standard"),
    ("decimal comma", "decimal-comma.csv", [], "standard"),
    ("full-precision floats", "full-precision.csv", [], "standard"),
    ("mostly text columns", "mostly-text.csv", [], "standard"),
    ("CSV to Parquet", "half.csv", [], "standard"),
    ("`--by`, 10,000 groups", "groups.csv", ["--by", "shop"], "by-shop"),
    ("`--digits 6`", "half.csv", ["--digits", "6"], "digits"),
]


PYTHON_CALLS = [
    ("frame", "tall.parquet", "fit and transform the tall table, pandas"),
    ("polars", "tall.parquet", "fit and transform the tall table, polars"),
    ("arrow", "tall.parquet", "fit and transform the tall table, Arrow"),
    ("array", "tall.parquet", "fit and transform the tall table, NumPy"),
    ("row", "tall.parquet", "transform one row"),
    ("module", "tall.parquet", "one row through the exported module"),
    ("file", "mixed.parquet", "file to file, mixed Parquet"),
    ("file", "tall.parquet", "file to file, tall Parquet"),
    ("file", "tall.csv", "file to file, tall CSV"),
]


def time_path(
    bench: Bench, title: str, name: str, options: list[str], rule: str
) -> tuple[Result, int]:
    """The checked result, and the number of bytes that went in."""
    source = counted = bench.input(name)
    suffix = ".parquet" if "Parquet" in title else ".csv"
    program = bench.fit_transform(source, "standard", *options, suffix=suffix)
    output, sidecar = program.outputs
    apply = Program(OURS, featscale("transform", source, "-p", sidecar, "-o", output), [output])
    match title:
        case "`fit` alone":
            command = featscale("fit", source, "-t", "label", "-p", sidecar)
            program = Program(OURS, command, [sidecar])
        case "`transform` alone":
            measure.run(program)
            program = apply
        case "`inverse`":
            measure.run(program)
            counted = output.rename(bench.scratch / "scaled.csv")
            program = replace(
                apply, command=featscale("inverse", counted, "-p", sidecar, "-o", output)
            )
        case "stdin":
            command = ["-" if word == source else word for word in program.command]
            program = replace(program, command=command, stdin=source)
        case "gzip":
            counted = bench.input("half.csv")
    result = race([program], bench.runs)[OURS]
    if output not in program.outputs:
        measure.run(apply)  # A sidecar is checked by using it.
    script("verify.py", "formula", rule, source, output)
    size = counted.stat().st_size
    remove(list(bench.scratch.iterdir()))
    return result, size


def per_byte(bench: Bench) -> None:
    table = Table(
        "Other paths",
        "`fit-transform -m standard` unless the row names a command. Slowdown is time per input "
        "byte (uncompressed, for gzip) over that of the plain file in the same format, in bold "
        "above 2. The plain CSV is the tall one at half the rows, to match the others in size.",
        *("Path", "Input", "Time", "Memory", "Slowdown"),
    )
    huge_group = [("one huge Parquet row group", "one-group.parquet", [], "standard")]
    for plain, name, paths in [
        ("plain CSV", "half.csv", CSV_PATHS),
        ("plain Parquet", "tall.parquet", huge_group),
    ]:
        wanted = [path for path in paths if bench.wants(path[0])]
        if not wanted:
            continue
        base, base_size = bench.versus(name, "standard")[OURS], bench.input(name).stat().st_size
        table.row(plain, f"{base_size / 1e6:.0f} MB", *cost(base), ratio(1))
        for path in wanted:
            result, size = time_path(bench, *path)
            slowdown = (result.seconds / size) / (base.seconds / base_size)
            table.row(path[0], f"{size / 1e6:.0f} MB", *cost(result), ratio(slowdown, limit=2))


def python_api(bench: Bench) -> None:
    table = Table(
        "Python API",
        "`standard`, timed inside one process. scikit-learn returns a bare array, and is given one "
        "for the single row. The ratio is the peer's time over featscale's.",
        *("Call", "Time", "Peer", "Its time", "Ratio"),
    )
    for case, name, title in PYTHON_CALLS:
        if bench.wants("Python API", title):
            source, mode = bench.input(name), "peers" if bench.peers else "alone"
            ours, *peer = map(
                float, script("in_process.py", source, case, bench.runs, mode).split()
            )
            rival = "polars" if case == "file" else "scikit-learn"
            beside = [rival, seconds(peer[0]), ratio(peer[0] / ours)] if peer else []
            table.row(title, seconds(ours), *beside)


def reports(bench: Bench) -> None:
    wanted = [command for command in ("inspect", "check") if bench.wants(command)]
    if not wanted:
        return
    table = Table(
        "inspect and check",
        "On the tall CSV file. Slowdown is time over that of `fit -m robust`, in bold above 2.",
        *("Command", "Time", "Memory", "Slowdown"),
    )
    source, sidecar = bench.input("tall.csv"), bench.scratch / "robust.json"
    fit = featscale("fit", source, "-m", "robust", "-t", "label", "-p", sidecar)
    options = {"inspect": [], "check": ["-p", sidecar]}
    # The warm-ups go in this order, so the sidecar is there for `check`.
    programs = [Program("fit -m robust", fit)]
    programs += [Program(name, featscale(name, source, *options[name])) for name in wanted]
    results = race(programs, bench.runs)
    for name, result in results.items():
        slowdown = result.seconds / results["fit -m robust"].seconds
        table.row(f"`{name}`", *cost(result), ratio(slowdown, limit=2))


def run(bench: Bench) -> None:
    per_byte(bench)
    python_api(bench)
    reports(bench)
