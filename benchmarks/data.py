"""Write one seeded input: data.py PATH SCALE. The path's name says which input, and the format."""

import gzip
import shutil
import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

TALL_ROWS = 2_000_000
CITIES = ["Lisbon", "Nairobi", "Osaka", "Montreal", "Valparaiso", "Helsinki", "Chennai", "Perth"]
PHRASES = ['said "no"', "late, then paid", "two\nlines", "moved to Perth, WA"]
SYLLABLES = [first + second for first in "bklmrt" for second in "aeio"]
FEATURES = "^x_.*$"

# Each kind of column, with its decimal places. Those named pos also suit log and Box-Cox.
KINDS = [
    ("any", 4, lambda rng, n: rng.normal(0, 1, n)),
    ("pos", 2, lambda rng, n: rng.lognormal(10, 1, n)),
    ("pos", 0, lambda rng, n: rng.integers(18, 91, n)),
    ("pos", 6, lambda rng, n: rng.uniform(0.001, 1, n)),
    ("pos", 3, lambda rng, n: rng.normal(170, 10, n)),
]


def words(rng: np.random.Generator, choices: list[str], rows: int) -> pl.Series:
    return pl.Series(choices).gather(rng.integers(len(choices), size=rows))


def table(rows: int, width: int = 20, part: int = 0, rounded: bool = True) -> pl.DataFrame:
    """An id, `width` numeric columns, a text column and a label."""
    rng = np.random.default_rng(part)
    columns = {"id": np.arange(part * rows, (part + 1) * rows)}
    for i in range(width):
        sign, places, draw = KINDS[i % len(KINDS)]
        values = draw(rng, rows)
        columns[f"x_{sign}_{i}"] = values.round(places) if rounded else values
    return pl.DataFrame(
        columns | {"text": words(rng, CITIES, rows), "label": rng.integers(2, size=rows)}
    )


def tickets(rows: int) -> pl.DataFrame:
    """A table as businesses keep them, in which the numbers are a small share of the bytes."""
    rng = np.random.default_rng(1)
    vocabulary = [f"{a}{b}{c}" for a, b, c in product(SYLLABLES, repeat=3)]
    weights = 1 / np.arange(1, len(vocabulary) + 1)

    def prose(length: int) -> pl.Series:
        picks = rng.choice(len(vocabulary), (length, rows), p=weights / weights.sum())
        chosen = pl.DataFrame([pl.Series(str(i), vocabulary)[row] for i, row in enumerate(picks)])
        return chosen.select(pl.concat_str(pl.all(), separator=" ")).to_series()

    seconds = 1_700_000_000 + rng.integers(60, size=rows).cumsum()
    return table(rows, 8).with_columns(
        opened=pl.from_epoch(pl.Series(seconds)),
        reference="T-" + pl.Series(rng.integers(10**15, size=rows)).cast(pl.String),
        subject=prose(3),
        body=prose(14),
    )


def parts(name: str, scale: float) -> Iterator[pl.DataFrame]:
    tall = round(TALL_ROWS * scale)
    half = tall // 2
    rng = np.random.default_rng(10**6)
    match name:
        case "tall" | "one-group":
            yield table(tall)
        case "mixed" | "mixed-zstd":
            yield tickets(tall)
        case "tenfold-group":
            yield pl.concat(table(tall, part=part) for part in range(10))
        case "tenfold":
            yield from (table(tall, part=part) for part in range(10))
        case "small":
            yield table(1000, 9)
        case "wide":
            side = round(4000 * scale**0.5)
            yield table(side, side - 3)
        case "shards":
            yield from (table(tall // 16, part=part) for part in range(16))
        case "many":
            yield from (table(2000, part=part) for part in range(max(2, tall // 2000)))
        case "half" | "decimal-comma":
            yield table(half)
        case "full-precision":
            yield table(half // 2, rounded=False)
        case "quoted":
            yield table(half).with_columns(text=words(rng, PHRASES, half))
        case "missing":
            frame = table(half)
            yield frame.with_columns(
                pl.when(pl.Series(rng.random(half) >= 0.3)).then(column).alias(column.name)
                for column in frame.select(FEATURES)
            )
        case "mostly-text":
            yield table(half, 3).with_columns(
                words(rng, CITIES, half).alias(f"text_{i}") for i in range(17)
            )
        case "dated":
            days = pl.Series(19_000 + np.arange(tall) * 1000 // tall, dtype=pl.Int32).cast(pl.Date)
            yield table(tall).with_columns(date=days, weight=rng.uniform(0.2, 5, tall).round(3))
        case "groups":
            yield table(half).with_columns(shop=rng.integers(max(2, half // 100), size=half))
        case _:
            raise SystemExit(f"no input is called {name}")


def arrow(frame: pl.DataFrame) -> pa.Table:
    data = frame.to_arrow()
    text = {name for name, kind in frame.schema.items() if kind == pl.String}
    fields = [
        field.with_type(pa.string()) if field.name in text else field for field in data.schema
    ]
    return data.cast(pa.schema(fields))


def write_csv(name: str, frames: Iterator[pl.DataFrame], path: Path) -> None:
    dialect = {"separator": ";", "decimal_comma": True} if name == "decimal-comma" else {}
    with path.open("wb") as stream:
        for number, frame in enumerate(frames):
            frame.write_csv(stream, include_header=number == 0, **dialect)


def write_gzip(name: str, frames: Iterator[pl.DataFrame], path: Path) -> None:
    write_csv(name, frames, path)
    path.write_bytes(gzip.compress(path.read_bytes(), compresslevel=1, mtime=0))


def write_parquet(name: str, frames: Iterator[pl.DataFrame], path: Path) -> None:
    first = arrow(next(frames))
    codec = "zstd" if "zstd" in name else "snappy"
    with pq.ParquetWriter(path, first.schema, compression=codec) as writer:
        writer.write_table(first, row_group_size=len(first) if name.endswith("-group") else None)
        for frame in frames:
            writer.write_table(arrow(frame))


def write_dataset(name: str, frames: Iterator[pl.DataFrame], path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    for number, frame in enumerate(frames):
        pq.write_table(arrow(frame), path / f"part-{number:04}.parquet")


WRITERS: dict[str, Callable[[str, Iterator[pl.DataFrame], Path], None]] = {
    "csv": write_csv,
    "csv.gz": write_gzip,
    "parquet": write_parquet,
    "": write_dataset,
}


def main(path: Path, scale: float) -> None:
    name, _, extension = path.name.partition(".")
    # An interrupted run must not leave half a file in the cache.
    partial = path.with_name(f"{path.name}.partial")
    WRITERS[extension](name, parts(name, scale), partial)
    partial.rename(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
