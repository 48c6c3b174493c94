"""A table means the same whichever way it is fitted, and whichever way it is scaled."""

import csv
import datetime as dt
import itertools
import json
import random
import shutil
from decimal import Decimal
from functools import partial
from pathlib import Path

import databases
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata
from support import read_json

import featscale

SENTINEL = -9999.9
TOKYO = dt.timezone(dt.timedelta(hours=9))
KEYS = {
    "text": ["north", "Süd", None],
    "integer": [1, 20, None],
    "float": [1e-05, 0.1, 2.5],
    "third": [1 / 3, 3.0, None],
    "decimal": [Decimal("1.50"), Decimal("2.00"), Decimal("0.25")],
    "boolean": [True, False, None],
    "date": [dt.date(2024, 1, 5), dt.date(2024, 2, 1), None],
    "timestamp": [dt.datetime(2024, 1, 5), dt.datetime(2024, 1, 5, 8, 30, 0, 250000), None],
    "zoned": [dt.datetime(2024, 1, 5, hour, tzinfo=TOKYO) for hour in (0, 9, 20)],
    "clock": [dt.time(8, 30), dt.time(8, 30, 0, 500000), dt.time(0)],
}
DISTRACTIONS = {
    "tags": ["1,2", "3", "4,5"],
    "version": ["1.2", "1.10", "2.000"],
    "note": ["1.234,5", "n/a", 'a "b", c'],
}
# The separator, the decimal mark and the thousands mark.
NOTATIONS = {
    "plain": (",", ".", ""),
    "grouped": (",", ".", ","),
    "quoted commas": (",", ",", ""),
    "semicolons": (";", ",", ""),
    "semicolons grouped": (";", ",", "."),
    "tabs and spaces": ("\t", ",", " "),
    "apostrophes": (";", ".", "'"),
}


def draw(rng, keys):
    """Each group has a long tail, ties, a missing value and the marker for one."""
    rows = []
    for key in keys:
        levels = rng.sample([0.1, 0.2, 0.3, 0.7, 1.125, 12.345], 4)
        amounts = [round(rng.lognormvariate(7, 1), rng.choice([0, 1, 3])) for _ in range(9)]
        amounts += [1234.5, None, SENTINEL]
        tied = rng.choices(levels, k=8) + levels
        rows += [
            {"amount": amount, "tied": level, "g": key}
            | {name: rng.choice(cells) for name, cells in DISTRACTIONS.items()}
            for amount, level in zip(amounts, tied, strict=True)
        ]
    rng.shuffle(rows)
    return [{"id": number} | row for number, row in enumerate(rows)]


def expected(rows):
    frame = pd.DataFrame(rows).assign(g=[str(row["g"]) for row in rows]).replace(SENTINEL, np.nan)
    groups = frame.groupby("g")

    def ranks(x):
        middle = (rankdata(x) - 1) / (len(x) - 1)
        return np.select([x == x.min(), x == x.max()], [0, 1], middle)

    standard = groups["amount"].transform(lambda x: (x - x.mean()) / x.std(ddof=0))
    return np.column_stack([standard, groups["tied"].transform(ranks)])


def spell(value, decimal, thousands, is_key=False):
    if not isinstance(value, float | Decimal):
        return "" if value is None else str(value)
    text = str(value) if is_key else f"{value:,}".removesuffix(".0")
    return text.translate({ord(","): thousands, ord("."): decimal})


def save_csv(notation, rows, path):
    separator, *marks = notation
    with open(path, "w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow(rows[0])
        writer.writerows([spell(v, *marks, name == "g") for name, v in row.items()] for row in rows)


def arrow(rows, kind=pa.float64()):  # noqa: B008
    table = pa.Table.from_pylist(rows)
    # A float32 cannot tell training's 1/3 from its neighbours, so that key keeps its type.
    exact = any(row["g"] == 1 / 3 for row in rows)
    narrow = [f.type == pa.float64() and not (exact and f.name == "g") for f in table.schema]
    fields = [f.with_type(kind) if n else f for f, n in zip(table.schema, narrow, strict=True)]
    return table.cast(pa.schema(fields))


def save_dataset(rows, path):
    Path(path).mkdir()
    table = arrow(rows)
    for part, start in enumerate(range(0, len(rows), 20)):
        pq.write_table(table.slice(start, 20), f"{path}/part-{part}.parquet")


FILES = {name: partial(save_csv, notation) for name, notation in NOTATIONS.items()} | {
    "float64": lambda rows, path: pq.write_table(arrow(rows), path),
    "float32": lambda rows, path: pq.write_table(arrow(rows, pa.float32()), path),
    "dataset": save_dataset,
}
FRAMES = {
    "frame": lambda rows: arrow(rows).to_pandas(),
    "float32 frame": lambda rows: arrow(rows, pa.float32()).to_pandas(),
}


def fit(route, rows, **options):
    token = spell(SENTINEL, *NOTATIONS.get(route, ",.,")[1:]) if route in NOTATIONS else SENTINEL
    data = FRAMES[route](rows) if route in FRAMES else route
    scale = {"amount": "standard", "tied": "quantile"}
    return featscale.fit(data, columns=[], scale=scale, by="g", na=[str(token)], **options)


def pair(table):
    return np.column_stack([np.array(table[name], float) for name in ("amount", "tied")])


@pytest.mark.parametrize("key", KEYS)
def test_every_pair_of_routes_agrees(cli, key):
    rows = draw(random.Random(key), KEYS[key])
    right = expected(rows)
    for route, save in FILES.items():
        save(rows, route)
    with databases.connect("duckdb") as db:
        db.connection.execute("SET TimeZone = 'America/Lima'")
        # The keys take turns with the notations, each of which a key meets as a route in any case.
        notations = list(NOTATIONS)[list(KEYS).index(key) % 3 :: 3]
        for trained in [*notations, *(name for name in FILES if name not in NOTATIONS), *FRAMES]:
            fit(trained, rows, force=True).save("s.json")
            scaler, results = featscale.load("s.json"), {}
            for route in FILES:
                shutil.rmtree("out", ignore_errors=True)
                output = "out" if route == "dataset" else "out.parquet"
                cli("transform", route, "-ps.json", "-o", output, "--out-of-range", "error")
                results[route] = pq.read_table(output).to_pydict()
            for route, make in FRAMES.items():
                results[route] = scaler.transform(make(rows))
                records = make(rows).to_dict("records")
                results[f"rows of a {route}"] = pd.DataFrame(map(scaler.transform, records))
            results["dict"] = pd.DataFrame(map(scaler.transform, rows))
            query = cli("export", "s.json", "--to", "sql").out
            for kind in (pa.float64(), pa.float32()):
                db.load(arrow(rows, kind))
                results[f"DuckDB {kind}"] = db.query(f"SELECT id, amount, tied FROM ({query})")
            for route, result in results.items():
                tolerance = 1e-5 if "32" in trained + route or route == "DuckDB float" else 1e-12
                assert_allclose(pair(result), right, 0, tolerance, err_msg=f"{trained}, {route}")


CELLS = [
    *[
        "1,2",
        "1.2",
        "1.234",
        "1,234",
        "1.234,5",
        "1,234.5",
        "0,5",
        "007",
        "1e5",
        "1 000",
        "12'000.5",
    ],
    *["", "NA", "-9999.9", "-9999,9", "inf", "u", "é", "a;b", 'say "no"', "two\nlines", "1e400"],
]


@pytest.mark.parametrize(
    ("route", "seed"), list(itertools.product([*NOTATIONS, "float64"], range(2)))
)
def test_untouched_columns_and_rows_left_out_change_no_parameter(blocks, route, seed):
    rng = random.Random(seed)
    train = [row | {"part": "a"} for row in draw(rng, KEYS["float"])]
    blocks(rng.choice([700, 5000, 1 << 22]))
    sidecars = []
    for changed in (False, True, True, True):
        pool = rng.sample(CELLS, 3)
        rows = [row | {name: rng.choice(pool) for name in DISTRACTIONS if changed} for row in train]
        for _ in range(rng.choice([1, 30, 2500]) if changed else 1):
            cells = {name: rng.choice(pool) for name in train[0] if name != "id"}
            if route == "float64":
                cells |= dict.fromkeys(["amount", "tied", "g"], rng.choice([None, 1e30, 0.15]))
            rows.insert(rng.randint(0, len(rows)), {"id": -1} | cells | {"part": "b"})
        FILES[route](rows, route)
        fit(route, rows, where="part=a", jobs=1).save("s.json")
        sidecars.append(json.dumps(read_json("s.json")))
    assert len(set(sidecars)) == 1


@pytest.mark.parametrize(
    ("route", "seed"), list(itertools.product([*NOTATIONS, "float64"], range(2)))
)
def test_untouched_columns_move_no_bit_in_a_file_of_many_blocks(blocks, route, seed):
    rng = random.Random(seed)
    train = [row for _ in range(12) for row in draw(rng, KEYS["float"])]
    blocks(rng.choice([700, 3000, 9000]))
    scale = {"amount": rng.choice(["standard", "yeojohnson"]), "tied": "log+standard"}
    sidecars = []
    for longest in (0, 1, 3, 40, 400):
        pool = [cell * longest for cell in rng.sample(CELLS, 3)] + ["u"]
        rows = [row | {name: rng.choice(pool) for name in DISTRACTIONS} for row in train]
        rows = [row | {"note": "train"} for row in rows] if longest == 3 else rows
        FILES[route](rows, route)
        featscale.fit(route, columns=[], scale=scale, by=["g"][: seed % 2], jobs=1).save("s.json")
        sidecars.append(Path("s.json").read_bytes())
    assert len(set(sidecars)) == 1


@pytest.mark.parametrize("seed", range(20))
def test_automatic_selection_reads_a_column_alike_or_stops(seed):
    """Here another column can turn into numbers, so the run may stop. It may not misread."""
    rng = random.Random(seed)
    for notation in NOTATIONS.values():
        x = [round(rng.uniform(1, 900), 3) for _ in range(5)] + [0.5]
        pool = rng.sample(CELLS, 2)
        save_csv(notation, [{"x": value, "other": rng.choice(pool)} for value in x], "in.csv")
        try:
            scaler = featscale.fit("in.csv", method="minmax")
        except featscale.FeatscaleError as error:
            assert "--" in error.hint
            continue
        scaler.save("s.json")
        if "x" in scaler.methods:
            assert read_json("s.json")["profiles"]["x"]["max"] == max(x)
        else:
            assert "x: written like" in "".join(scaler.notes)
