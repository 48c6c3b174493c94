"""Fail unless outputs agree.

verify.py same METHOD OURS OTHER...     every cell, against other programs' outputs
verify.py formula RULE SOURCE OURS      against a formula worked out on the input
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

# Relative, and absolute below 1.
TOLERANCE = 1e-9
LOOSER = {
    # scikit-learn's search for λ stops sooner, and the last digits of λ move the tails.
    "yeojohnson": 1e-5,
    "boxcox": 1e-5,
    # Two of the 1,000 knots: each program has its own way with ties.
    "quantile": 2e-3,
    "digits": 1e-5,
    # Beside a variance of 1e9, the peer's eigenvalues lose digits of one that is 0.1.
    "zca": 1e-4,
}


def standard(x: pl.Expr) -> pl.Expr:
    return (x - x.mean()) / x.std(ddof=0)


RULES = {
    "unchanged": lambda x: x,
    "standard": standard,
    "digits": standard,
    "by-shop": lambda x: standard(x).over("shop"),
    "robust": lambda x: (
        (x - x.median()) / (x.quantile(0.75, "linear") - x.quantile(0.25, "linear"))
    ),
    "quantile": lambda x: (x.rank() - 1) / (x.count() - 1),
}


def scan(path: Path) -> pl.LazyFrame:
    if path.is_dir():
        # Each program names the files of a dataset in its own way.
        return pl.scan_parquet(sorted(path.glob("*.parquet"))).sort("id")
    if path.suffix == ".parquet":
        return pl.scan_parquet(path)
    with path.open("rb") as stream:
        semicolons = stream.read(3) == b"id;"
    return pl.scan_csv(path, separator=";" if semicolons else ",", decimal_comma=semicolons)


def compare(ours: pl.DataFrame, other: pl.DataFrame, method: str, name: str) -> None:
    if (ours.columns, ours.height) != (other.columns, other.height):
        raise SystemExit(f"featscale and {name} differ in their columns or number of rows")
    tolerance = LOOSER.get(method, TOLERANCE)
    for a, b in zip(ours, other, strict=True):
        if a.name.startswith("x_"):
            same = np.isclose(a.to_numpy(), b.to_numpy(), tolerance, tolerance, equal_nan=True)
        else:
            same = a.eq_missing(b).to_numpy()
        if not same.all():
            row = int(same.argmin())
            raise SystemExit(f"{a.name}, row {row}: featscale has {a[row]}, {name} has {b[row]}")


def same(method: str, ours: str, *others: str) -> None:
    frame = scan(Path(ours)).collect()
    for other in map(Path, others):
        compare(frame, scan(other).collect(), method, other.stem)


def formula(rule: str, source: str, ours: str, *only: str) -> None:
    """Columns named after OURS limit the check, for files that would not fit in memory."""
    before, after = (scan(Path(path)).select(only or pl.all()).collect() for path in (source, ours))
    features = [name for name in before.columns if name.startswith("x_")]
    expected = before.with_columns(RULES[rule](pl.col(name)) for name in features)
    compare(after, expected, rule, "the formula")


if __name__ == "__main__":
    {"same": same, "formula": formula}[sys.argv[1]](*sys.argv[2:])
