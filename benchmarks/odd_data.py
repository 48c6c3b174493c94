"""Write one seeded input of an odd shape, as data.py does for the usual ones."""

import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from data import table


def numbers(values: np.ndarray) -> dict[str, pa.Array]:
    """A column for each row of `values`."""
    return {f"x_{i}": pa.array(column, from_pandas=True) for i, column in enumerate(values)}


def lists(values: np.ndarray) -> pa.Array:
    starts = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return pa.ListArray.from_arrays(starts, values.ravel())


def columns(name: str, scale: float) -> dict[str, pa.Array | np.ndarray]:
    rng = np.random.default_rng(0)

    def some(count: int) -> int:
        return round(count * scale)

    def normal(*shape: int) -> np.ndarray:
        return rng.normal(size=shape).round(3)

    match name:
        case "columns":
            return numbers(normal(some(20_000), 500))
        case "few-rows":
            return numbers(normal(some(20_000), 50))
        case "int16":
            return numbers(rng.integers(-999, 999, (some(20_000), 4000), np.int16))
        case "strings":
            texts = [rng.bytes(2500).hex() for _ in range(20)]
            text = pa.array(texts).take(rng.integers(20, size=some(200_000)))
            return numbers(normal(1, len(text))) | {"text": text}
        case "sparse-lists":
            values = rng.random((some(30_000), 4096), np.float32)
            values[values > 0.01] = 0
            return numbers(normal(1, len(values))) | {"list": lists(values)}
        case "dense-lists":
            values = rng.standard_normal((some(30_000), 768), np.float32)
            return numbers(normal(1, len(values))) | {"list": lists(values)}
        case "digits":
            return numbers(rng.integers(10, size=(1, some(20_000_000))))
        case "empty":
            values = normal(100, some(300_000))
            return numbers(np.where(rng.random(values.shape) < 0.99, np.nan, values))
        case "uneven-groups":
            rows = some(400_000)
            group = rng.integers(some(6000), size=rows) * (rng.random(rows) > 0.01)
            return {"group": group} | numbers(normal(3, rows))
        case "many-groups":
            values = rng.lognormal(3, 1, (3, some(1_000_000))).round(3)
            return {"group": rng.integers(some(200_000), size=values.shape[1])} | numbers(values)
        case _:
            raise SystemExit(f"no input is called {name}")


def main(path: Path, scale: float) -> None:
    partial = path.with_name(f"{path.name}.partial")
    if path.name == "tiny-files":
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        for number in range(round(5000 * scale)):
            table(40, 4, number).write_csv(partial / f"{number}.csv")
    elif path.suffix == ".csv":
        pl.from_arrow(pa.table(columns(path.stem, scale))).write_csv(partial)
    else:
        pq.write_table(pa.table(columns(path.stem, scale)), partial)
    partial.rename(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
