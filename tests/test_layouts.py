"""Random options on randomly stored tables agree with pandas, with every limit made small."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from featscale.fitting import driver
from featscale.scan import scan
from featscale.stats import narrowing
from featscale.tables.csv import cells
from featscale.tables.csv import writer as csv_writer
from featscale.tables.parquet import assembly, file
from featscale.tables.parquet import writer as parquet_writer

ROWS = 300
# Only large inputs reach the code behind these limits.
LIMITS = [
    (file, "_STRIP", 3),
    (file, "_WIDE", 2),
    (file, "_FEW_ROWS", 20),
    (parquet_writer, "_COLUMNS_AT_ONCE", 3),
    (assembly, "_MOST_HELD_BYTES", 100),
    (csv_writer, "_VALUES_AT_ONCE", 100),
    (cells, "_FEW_ROWS", 1),
    (driver, "FEWEST_COLUMNS", 2),
    (narrowing, "MOST_VALUES", 700),
    (scan, "_MANY_FILES", 2),
]
FORMULAS = {
    "standard": lambda x, t: (x - t.mean()) / t.std(ddof=0),
    "robust": lambda x, t: (x - t.median()) / (t.quantile(0.75) - t.quantile(0.25)),
}


def save(frame, folder, kind, rng):
    """As one file or several, each with its own order of columns and size of row groups."""
    Path(folder).mkdir()
    cuts = [0, *sorted(rng.sample(range(1, ROWS), rng.choice([0, 0, 1, 4]))), ROWS]
    for number in range(len(cuts) - 1):
        part = frame[cuts[number] : cuts[number + 1]][rng.sample(list(frame), frame.shape[1])]
        path = f"{folder}/{number}.{kind}"
        if kind == "csv":
            part.to_csv(path, index=False)
        else:
            part.to_parquet(path, index=False, row_group_size=rng.choice([4, 15, 50, ROWS]))


def load(folder):
    paths = sorted(Path(folder).glob("[0-9]*"))
    parts = ((pd.read_csv if path.suffix == ".csv" else pd.read_parquet)(path) for path in paths)
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("seed", range(24))
def test_every_row_is_scaled_in_its_place_and_comes_back(cli, blocks, monkeypatch, seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    blocks(rng.choice([1500, 4000, 12_000]))
    for limit in rng.sample(LIMITS, 5):
        monkeypatch.setattr(*limit)
    x = pd.DataFrame(numbers.lognormal(size=(ROWS, rng.choice([1, 3, 9])))).add_prefix("x")
    x = x.mask(numbers.random(x.shape) < rng.choice([0, 0.1]))
    others = pd.DataFrame({"id": range(ROWS), "shop": numbers.choice(list("uvw"), ROWS)})
    others["word"] = [rng.choice(["a", "b,c", 'd"e', "f\ng"]) for _ in range(ROWS)]
    save(x.join(others), "in", rng.choice(["csv", "parquet"]), rng)

    method, grouped, trained = rng.choice(list(FORMULAS)), rng.random() < 0.4, rng.choice([0, 200])
    options = ["--by", "shop"] * grouped + ["--where", f"id<{trained}"] * bool(trained)
    options += ["--format", rng.choice(["csv", "parquet", "parquet"]), "-j", rng.choice([1, 2])]
    cli("fit-transform", "in", "-c", "x*", "-m", method, "-ps.json", "-o", "out", *options)
    cli("inverse", "out", "-ps.json", "-o", "back")

    groups = x.groupby(others.shop if grouped else np.zeros(ROWS))
    right = [FORMULAS[method](own, own[own.index < (trained or ROWS)]) for _, own in groups]
    for folder, expected in (("out", pd.concat(right).sort_index()), ("back", x)):
        found = load(folder)
        assert found[list(others)].values.tolist() == others.values.tolist()
        assert_allclose(found[list(x)].astype(float), expected, atol=1e-9)
