"""polars: with_polars.py SOURCE TARGET METHOD COLUMN_PREFIX eager|streaming [OPTION]

The statistics are collected first and then applied as constants. That lets the streaming engine
write as it reads, and works out each statistic once.
"""

import datetime
import math
import os
import sys

import polars as pl


def nothing(x):
    return []


def moments(x):
    return [x.mean(), x.std(ddof=0)]


def extremes(x):
    return [x.min(), x.max()]


def quantiles(*levels):
    return lambda x: [x.quantile(list(levels), "linear")]


def squash(x, low, median, high):
    score = (x - median) / (high - low)
    return score / (1 + (score / 3) ** 2).sqrt()


# For each method: the statistics it needs, and the formula on a column and their values.
METHODS = {
    "standard": (moments, lambda x, mean, std: (x - mean) / std),
    "robust": (quantiles(0.25, 0.5, 0.75), lambda x, low, mid, high: (x - mid) / (high - low)),
    "bounds:-10:10000000": (nothing, lambda x: (x + 10) / 10_000_010),
    "meannorm": (
        lambda x: [x.mean(), *extremes(x)],
        lambda x, mean, low, high: (x - mean) / (high - low),
    ),
    "divrange": (extremes, lambda x, low, high: x / (high - low)),
    "decimal": (
        lambda x: [x.abs().max()],
        lambda x, top: x / 10.0 ** max(0, math.floor(math.log10(top)) + 1),
    ),
    "tanh": (moments, lambda x, mean, std: (((x - mean) / (100 * std)).tanh() + 1) / 2),
    "logistic": (moments, lambda x, mean, std: 1 / (1 + ((mean - x) / std).exp())),
    "squash": (quantiles(0.25, 0.5, 0.75), squash),
    "log": (nothing, lambda x: x.log()),
    "log1p": (nothing, lambda x: x.log1p()),
    "sqrt": (nothing, lambda x: x.sqrt()),
    "cbrt": (nothing, lambda x: x.cbrt()),
    "asinh": (nothing, lambda x: x.arcsinh()),
    "winsorize": (quantiles(0.01, 0.99), lambda x, low, high: x.clip(low, high)),
}


def zca(frame: pl.LazyFrame, names: list[str], engine: str) -> list[pl.Series]:
    """polars has no matrices, so NumPy does the work."""
    import numpy as np

    x = frame.select(names).cast(pl.Float64).collect(engine=engine).to_numpy(writable=True).T
    x -= x.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(x @ x.T / x.shape[1])
    return list(map(pl.Series, names, (vectors / np.sqrt(values)) @ vectors.T @ x, strict=True))


def weighted(x):
    w = pl.col("weight")
    mean = (x * w).sum() / w.sum()
    return [mean, (((x - mean) ** 2 * w).sum() / w.sum()).sqrt()]


def shared(frame: pl.LazyFrame, names: list[str], engine: str) -> list[pl.Expr]:
    parts = [
        statistic.alias(f"{name}{i}")
        for name in names
        for i, statistic in enumerate(moments(pl.col(name)))
    ]
    found = frame.select(parts).collect(engine=engine).row(0)
    mean = sum(found[::2]) / len(names)
    variance = sum(s * s + (m - mean) ** 2 for m, s in zip(found[::2], found[1::2], strict=True))
    return [(pl.col(names) - mean) / math.sqrt(variance / len(names))]


def fit(frame: pl.LazyFrame, method: str, prefix: str, engine: str, option: str) -> list[pl.Expr]:
    """The expressions that scale the columns."""
    names = [name for name in frame.collect_schema() if name.startswith(prefix)]
    if option == "shared" or method == "zca":
        return (shared if option else zca)(frame, names, engine)
    statistics, formula = METHODS[method]
    if option == "where":
        is_text = frame.collect_schema()["date"] == pl.String
        date = pl.col("date").str.to_date() if is_text else pl.col("date")
        frame = frame.filter(date < datetime.date(2024, 1, 1))
    statistics = weighted if option == "weight" else statistics
    wanted = [statistic for name in names for statistic in statistics(pl.col(name))]
    query = frame.select(statistic.alias(str(i)) for i, statistic in enumerate(wanted))
    found = query.collect(engine=engine).row(0) if wanted else ()
    values = [value for cell in found for value in (cell if isinstance(cell, list) else [cell])]
    each = len(values) // len(names)
    return [
        formula(pl.col(name).cast(pl.Float64), *values[i * each : (i + 1) * each]).alias(name)
        for i, name in enumerate(names)
    ]


def main(source: str, target: str, method: str, prefix: str, mode: str, option: str = "") -> None:
    engine = "in-memory" if mode == "eager" else "streaming"
    is_csv = source.endswith(".csv")
    if os.path.isdir(source):
        os.mkdir(target)
        names = sorted(os.listdir(source))
        files = {f"{target}/{name}": pl.scan_parquet(f"{source}/{name}") for name in names}
    else:
        files = {target: pl.scan_csv(source) if is_csv else pl.scan_parquet(source)}
    if mode == "eager":
        loaded = pl.collect_all(files.values())
        files = {path: frame.lazy() for path, frame in zip(files, loaded, strict=True)}
        whole = pl.concat(loaded).lazy()
    else:
        whole = files[target] if target in files else pl.scan_parquet(source)
    scaled = fit(whole, method, prefix, engine, option)
    # The output is compressed as the input is.
    codec = "zstd" if "zstd" in os.path.basename(source) else "snappy"
    sinks = [
        frame.with_columns(scaled).sink_csv(path, lazy=True)
        if is_csv
        else frame.with_columns(scaled).sink_parquet(path, compression=codec, lazy=True)
        for path, frame in files.items()
    ]
    pl.collect_all(sinks, engine=engine)


if __name__ == "__main__":
    main(*sys.argv[1:])
