"""Tables of odd shapes, whose cost should still follow their size."""

from pathlib import Path

from bench import OURS, Bench, featscale
from measure import Program, race, remove
from report import Table, cost, ratio

# Title, input, the output's suffix (None for `inspect`), and further options.
SHAPES = [
    ("20,000 columns × 500 rows, to Parquet", "columns.csv", ".parquet", "-c x_0"),
    ("20,000 int16 columns × 4,000 rows", "int16.parquet", ".parquet", ""),
    ("200,000 repeated 5 kB strings", "strings.parquet", ".parquet", ""),
    ("200,000 repeated 5 kB strings, to CSV", "strings.parquet", ".csv", ""),
    ("30,000 sparse lists of 4,096 floats", "sparse-lists.parquet", ".parquet", ""),
    ("30,000 sparse lists of 4,096 floats, to CSV", "sparse-lists.parquet", ".csv", ""),
    ("30,000 lists of 768 floats, to CSV", "dense-lists.parquet", ".csv", ""),
    ("one column of 20,000,000 digits", "digits.csv", ".csv", ""),
    ("100 columns that are 99% empty", "empty.csv", ".csv", ""),
    ("6,000 uneven groups, `quantile`", "uneven-groups.csv", ".csv", "--by group -m quantile"),
    ("200,000 groups", "many-groups.csv", ".csv", "--by group"),
    ("200,000 groups, `yeojohnson`", "many-groups.csv", ".csv", "--by group -m yeojohnson"),
    ("`inspect` of 20,000 columns × 50 rows", "few-rows.csv", None, ""),
    ("5,000 files of 1.5 kB", "tiny-files", "", "-t label"),
]


def size(paths: list[Path]) -> int:
    files = (file for path in paths for file in (path.iterdir() if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files)


def run(bench: Bench) -> None:
    table = Table(
        "Odd shapes",
        "`fit-transform` unless the row names a command. The size is that of the input or of the "
        "output with its sidecar, whichever is larger. Slowdown is time per byte of it over that "
        "of the tall table in the output's format, in the same race, in bold above 3.",
        *("Shape", "Size", "Time", "Memory", "Slowdown"),
    )
    for title, name, suffix, options in SHAPES:
        if not bench.wants(title):
            continue
        source, tall = bench.input(name, "odd_data.py"), bench.input(f"tall{suffix or '.csv'}")
        if suffix is None:
            odd = Program(OURS, featscale("inspect", source))
        else:
            outputs = [bench.scratch / f"odd{suffix}", bench.scratch / "odd.json"]
            command = ["fit-transform", source, "-o", outputs[0], "-p", outputs[1]]
            odd = Program(OURS, featscale(*command, *options.split()), outputs)
        plain = bench.fit_transform(tall, "standard", name="plain")
        ours, base = race([odd, plain], bench.runs).values()
        own, usual = (max(size([s]), size(p.outputs)) for s, p in ((source, odd), (tall, plain)))
        slowdown = (ours.seconds / own) / (base.seconds / usual)
        table.row(title, f"{own / 1e6:,.0f} MB", *cost(ours), ratio(slowdown, limit=3))
        remove([*odd.outputs, *plain.outputs])
