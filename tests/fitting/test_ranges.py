"""`--where` with `<`, `<=`, `>` and `>=`."""

import datetime as dt
import json
import operator
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from support import read_json, table, write

import featscale

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def panel(later=1):
    rng = np.random.default_rng(5)
    days = pd.date_range("2023-11-20", periods=70).date
    frame = pd.DataFrame([(d, s) for d in days for s in "abc"], columns=["date", "store"])
    frame["sales"] = rng.lognormal(3, 1, len(frame))
    frame.loc[frame["date"] >= dt.date(2024, 1, 1), "sales"] *= later
    return frame


def save(frame, route):
    if route == "hive":
        pq.write_to_dataset(
            pa.table(frame),
            route,
            ["date"],
            basename_template="p{i}.parquet",
            existing_data_behavior="delete_matching",
        )
    elif route.endswith("csv"):
        frame.to_csv(route, index=False)
    else:
        frame.to_parquet(route)
    return route


@pytest.mark.parametrize("route", ["panel.csv", "panel.parquet", "hive"])
def test_a_panel_split_by_date_agrees_with_groupby(cli, blocks, route):
    blocks(2000)
    frame, options = panel(), ["--by", "store", "--where", "date<2024-01-01", "-ps.json", "-j1"]
    output = "out" if route == "hive" else "out.parquet"
    cli("fit-transform", save(frame, route), *options, "--format", "parquet", "-o", output)
    past = frame[frame["date"] < dt.date(2024, 1, 1)].groupby("store")["sales"]
    mean, std = (frame["store"].map(each) for each in (past.mean(), past.std(ddof=0)))
    assert_allclose(pd.read_parquet(output)["sales"], (frame["sales"] - mean) / std, 0, 1e-12)

    before = Path("s.json").read_bytes()
    for later in (1e9, np.nan):
        cli("fit", save(panel(later), route), *options)
        assert Path("s.json").read_bytes() == before


def chosen(data, *where, **options):
    """Row i has x = 2^i, so the sum tells which rows were fitted."""
    try:
        featscale.fit(data, columns="x", where=where, **options).save("s.json")
    except featscale.FeatscaleError as error:
        if "no rows" not in error.message:
            raise
        return []
    profile = read_json("s.json")["profiles"]["x"]
    total = round(profile["mean"] * profile["count"])
    return [row for row in range(30) if total >> row & 1]


def routes(cells, kind=None):
    data = pa.table({"x": [2.0**i for i in range(len(cells))], "c": pa.array(cells, kind)})
    pq.write_table(data, "t.parquet")
    frame = data.to_pandas(types_mapper=pd.ArrowDtype)
    return ["t.parquet", frame, table("t.csv", x=data["x"].to_pylist(), c=cells)]


ZONE = dt.timezone(dt.timedelta(hours=9))
KINDS = {
    "integers": (lambda n: n - 3, None),
    "beyond floats": (lambda n: 2**60 + n, None),
    "float32": (lambda n: n / 10, pa.float32()),
    "dates": (lambda n: dt.date(2023, 12, 28) + dt.timedelta(n), None),
    "seconds": (lambda n: dt.datetime(1969, 12, 31, 23, 59, 55) + dt.timedelta(0, n), None),
    "nanoseconds": (lambda n: dt.datetime(2024, 1, 1, microsecond=n), pa.timestamp("ns")),
    "zoned": (lambda n: dt.datetime(2024, 1, 1, 2 * n, tzinfo=ZONE), None),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_route_compares_as_python_does(kind):
    rng, (make, stored) = random.Random(kind), KINDS[kind]
    cells = [*(make(rng.randrange(10)) for _ in range(12)), None]
    for data in routes(cells, stored):
        for _ in range(6):
            bounds = [(rng.choice(list(SIGNS)), make(rng.randrange(10))) for _ in range(2)]
            spelt = [bound for _, bound in bounds]
            if kind == "zoned":  # On the column's own clock, and in UTC.
                spelt = [spelt[0].replace(tzinfo=None), spelt[1].astimezone(dt.UTC)]
            expected = [
                row
                for row, cell in enumerate(cells)
                if cell is not None and all(SIGNS[sign](cell, bound) for sign, bound in bounds)
            ]
            where = (f"c{sign}{text}" for (sign, _), text in zip(bounds, spelt, strict=True))
            assert chosen(data, *where) == expected, (data, bounds)


@pytest.mark.parametrize(
    ("cells", "where", "form", "rows"),
    [
        (["9", "10", "NA", "100"], "c<=10", None, [0, 1]),
        (["01/02/2024", "02/01/2024", "31/12/2023"], "c<2024-01-15", "%d/%m/%Y", [1, 2]),
        (["01/02/2024", "02/01/2024", ""], "c<2024-01-15", "%m/%d/%Y", [0]),
        (["31/12/9999", "01/01/1500", "01/01/2024"], "c>1400-01-01", "%d/%m/%Y", [0, 1, 2]),
        (["31/12/9999", "01/01/1500", "01/01/2024"], "c<2024-01-02", "%d/%m/%Y", [1, 2]),
        (["1", "2", "18446744073709551617"], "c<18446744073709551617", None, [0, 1]),
        (["20231231", "20240101"], "c<2024-01-01", None, [0]),
        (["2023-12", "2024-01"], "c>=2024-01", None, [1]),
        (["2024-01-01T00:00:00Z", "2024-01-01 00:00:01"], "c<=2024-01-01", None, [0]),
        (
            ["1.1.24 08:00 +0900", "1.1.24 08:00 +0000"],
            "c<2024-01-01T00:00Z",
            "%d.%m.%y %H:%M %z",
            [0],
        ),
        (["$5", "$60.1", "$7"], "c<60.1", None, [0, 2]),
        (["2023-12-31 23:00:00 UTC", "2024-01-01 01:00:00 UTC"], "c<2024-01-01", None, [0]),
        (["0,5", "1,5", "2,25"], "c>1.25", None, [1, 2]),
    ],
)
def test_text_is_compared_as_what_it_means(cells, where, form, rows):
    for data in routes(cells):
        assert chosen(data, where, date_format=form) == rows


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("01/02/2024", ["c<2024-01-15"], '"01/02/2024" is not an ISO 8601 date\n  Say how'),
        ("2024-02-30", ["c<2024-01-15"], '"2024-02-30" is not an ISO 8601 date'),
        ("31/02/2024", ["c<2024-01-15", "--date-format=%d/%m/%Y"], '"31/02/2024" does not match'),
        ("2024-02-01", ["c<2024"], '"2024-02-01" is a date\n  Give --where a date'),
        ("today", ["c<2024-01-15", "--date-format=%d/%m/%Y"], '"today" does not match'),
        ("soon", ["c<5"], '"soon" is not a number'),
    ],
)
def test_a_cell_that_cannot_be_compared_is_named(cli, cell, options, message):
    result = cli("fit", table("t.csv", x=[1.5, 2.5], c=["", cell]), "--where", *options, code=1)
    assert f't.csv, line 3, column "c": {message}' in result.err


def test_a_partition_key_that_cannot_be_compared_is_named(cli):
    write("data/day=soon/p.csv", "x\n1.5\n")
    result = cli("fit", "data", "--where", "day<2024-01-01", code=1)
    assert 'day=soon/p.csv, column "day": "soon" is not an ISO 8601 date' in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--where", "c<01/02/2024"], "neither a number nor an ISO 8601 date"),
        (["--where", "c<1,5"], "neither a number nor an ISO 8601 date"),
        (["--where", "c<5", "--where", "c>2024-01-01"], "both a number and a date"),
        (["--where", "c<5", "--date-format", "%Y"], "has no condition to work on"),
        (["--where", "c<2024-01-01", "--date-format", "dd/mm/yyyy"], "It needs a year"),
        (["--where", "c<2024-01-01", "--date-format", "%d/%d/%Y"], "each of these once"),
        (["--where", "c"], "put a condition with < or > in quotes"),
    ],
)
def test_a_bad_condition_is_wrong_usage(cli, options, message):
    assert message in cli("fit", table("t.csv", x=[1.5], c=[1]), *options, code=2).err


@pytest.mark.parametrize("route", ["panel.csv", "panel.parquet"])
def test_reports_look_only_at_the_chosen_rows(cli, route):
    frame = panel(later=1000).assign(y=lambda f: np.log(f["sales"]))
    past = frame[frame["date"] < dt.date(2024, 1, 1)].reset_index(drop=True)
    save(frame, route)
    alone, where = save(past, f"past-{route}"), ["--where", "date<2024-01-01"]
    cli("fit", alone, "-c", "sales", "-p", "s.json")

    def report(*args, code=0):
        return json.loads(cli(*args, "--json", code=code).out)

    assert report("check", route, "-ps.json", *where)["rows"] == len(past)
    assert not report("check", route, "-ps.json", "--where", "date>=2024-01-01", code=3)["ok"]
    assert "no row has" in cli("check", route, "-ps.json", "--where", "store!=d", code=2).err
    for options in (["-x", "date"], ["-ps.json"]):
        part, whole = report("inspect", route, *where, *options), report("inspect", alone, *options)
        assert (part["rows"], part["columns"]) == (whole["rows"], whole["columns"])
    compared = report("compare", route, "-t", "y", *where)
    assert compared["scores"] == report("compare", alone, "-t", "y")["scores"]
    assert "--where 'date<2024-01-01'" in compared["command"]


@pytest.mark.parametrize("option", [["--where", "k<2500"], ["--weight", "k"]])
def test_a_doubtful_number_is_not_read_otherwise_than_the_scaled_ones(cli, option):
    data = write("t.csv", 'k,x\n1.500,"1.000,5"\n2.000,"2,5"\n3.000,"4,5"\n900,"7,5"\n')
    assert "--thousands" in cli("fit", data, "-c", "x", *option, code=1).err
    rows = 3 if option[0] == "--where" else 4
    assert f"on {rows} rows" in cli("fit", data, "-c", "x", *option, "--thousands", ".").err


@pytest.mark.parametrize("form", ["%d/%M/%Y", "%Y-%m-%d %H:%M %p", "%Y-%m-%d %I:%M", "%Y %m %M"])
def test_a_format_that_would_misplace_dates_is_refused(cli, form):
    refused = cli("fit", "d.csv", "--where", "day<2024-06-01", "--date-format", form, code=2)
    assert "--date-format has %" in refused.err


@pytest.mark.parametrize("form", [(), ("--date-format", "%Y%m%d")])
def test_dates_that_pandas_wrote_as_floats_are_dates(cli, form):
    data = table("t.csv", d=[20231230.0, 20231231.0, None, 20240101.0], x=[1.5, 2.5, 3.5, 9])
    cli("fit", data, "--where", "d<2024-01-01", *form)
    assert read_json("t.scaler.json")["source"]["rows"] == 2


def test_a_format_with_a_point_keeps_the_zero_after_it(cli):
    data = table("t.csv", d=["20231230.0", "20231231.5", "20240101.0"], x=[1.5, 2.5, 9])
    cli("fit", data, "--where", "d<2024-01-01", "--date-format", "%Y%m%d.%H")
    assert read_json("t.scaler.json")["source"]["rows"] == 2


def test_a_bound_with_a_vast_exponent_is_a_usage_error(cli):
    data = table("t.csv", d=[1, 2], x=[1.5, 2.5])
    assert "neither a number" in cli("fit", data, "--where", "d<1e" + "9" * 20, code=2).err
