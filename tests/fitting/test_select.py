"""Automatic selection."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import table, write

import featscale

OTHER = [2.5, 4, 9]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("flag", ["0", "1", ""], "only 0 and 1"),
        ("flag", ["0.0", "1.0", "1.0"], "only 0 and 1"),
        ("flag", ["True", "FALSE", ""], "boolean"),
        ("", ["0", "1", "2"], "an index"),
        ("Unnamed: 0", ["0", "1", "2"], "an index"),
        ("id", ["3", "4", "5"], "an identifier"),
        ("user_id", ["3", "4", "5"], "an identifier"),
        ("PassengerId", ["3", "4", "5"], "an identifier"),
        ("zip", ["12345", "23456", "02134"], "codes with leading zeros"),
        ("key", ["3", "4", "9007199254740993"], "integers beyond 2^53"),
        ("void", ["", "NA", "?"], "no values"),
        ("city", ["Oslo", "Rome", "7"], "text"),
        ("RowNumber", ["1", "2", "3"], "row numbers"),
        ("No", ["3", "1", "2"], "row numbers"),
        ("#", ["0", "1", "2"], "row numbers"),
        ("SK_ID_CURR", ["1", "2", "3"], "row numbers"),
        ("column0", ["0", "1", "2"], "row numbers"),
        ("day", ["20240229", "", "19991231"], "dates written as YYYYMMDD"),
        ("zipcode", ["98178", "98125", "98028"], "postal codes or phone numbers"),
        ("postal_code", ["1010", "8001", "3000"], "postal codes"),
        ("HomePhone", ["5550101", "5550102", "5550199"], "postal codes or phone numbers"),
        ("price", ["$12", "€13", "$7"], "not plain numbers, such as"),
        ("share", ["45%", "5%", "0.5"], "not plain numbers"),
        (
            "mass",
            ["12 kg", "13 kg", "7 kg"],
            'written like "12 kg" (-c reads them as numbers in kg)',
        ),
        ("bmi", ["22 kg/m2", "23 kg/m2", "27 kg/m2"], "written like"),
        ("count", ["1 234", "2 345", "7"], 'written like "1 234" (pass --thousands space)'),
        ("score", ["3", "4", "absent"], 'numbers mixed with text, such as "absent"'),
    ],
)
def test_left_alone_with_the_reason(cli, blocks, name, cells, reason):
    blocks(8)
    result = cli("fit-transform", table("in.csv", **{name: cells}, other=OTHER), "-j", 1)
    assert result.cells(name) == cells
    assert f"{name or chr(34) * 2}: {reason}" in result.err


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("paid", ["2", "6", "3"]),
        ("NO", ["2", "6", "3"]),
        ("phone_calls", ["2", "6", "3"]),
        ("homes_per_zip", ["2", "6", "3"]),
        ("Unnamed: 2", ["2", "6", "3"]),
        ("amount", ["20230227", "20230231", "20230228"]),
        ("humid", ["2", "6", "3"]),
        ("id", ["0.5", "4.5", "1.5"]),
        ("share", ["0", "1", "0.25"]),
        ("sign", ["-1", "3", "0"]),
        ("padded", ["00.5", "04.5", "01.5"]),
        ("mass", ["0", "4e30", "1e30"]),
        ("edge", ["0", str(2**53), str(2**51)]),
    ],
)
def test_scaled(cli, name, cells):
    result = cli("fit-transform", table("in.csv", **{name: cells}), "-m", "minmax")
    assert result.numbers(name).tolist() == [0, 1, 0.25]


@pytest.mark.parametrize(
    ("name", "cells"), [("id", [3, 4]), ("zip", ["01", "02"]), ("flag", ["false", "TRUE"])]
)
def test_naming_a_column_scales_it_anyway(cli, name, cells):
    table("in.csv", **{name: cells})
    assert cli("fit-transform", "in.csv", "-c", name).numbers(name).tolist() == [-1, 1]
    assert cli("transform", "in.csv", "-p", "in.scaler.json").numbers(name).tolist() == [-1, 1]


def test_only_a_name_makes_counting_a_row_number(cli):
    kept = [n for n in range(1, 60) if n % 5]
    notes = cli("fit", table("in.csv", x=range(1, 49), row_no=kept, item_no=[1, 2, 4] * 16)).err
    assert "standard: x, item_no\n" in notes
    assert "row_no: row numbers" in notes


def test_excluding_a_repeated_name_leaves_every_such_column(cli):
    result = cli("fit-transform", write("in.csv", "a,b,a\n2,3,4\n6,7,8\n"), "-x", "a")
    assert result.out == "a,b,a\n2,-1.0,4\n6,1.0,8\n"


def test_unnamed_columns_have_the_names_that_pandas_gives(cli):
    cli("fit", write("in.csv", "a,,\n2,3,4\n6,7,8\n"))
    scaled = featscale.load("in.scaler.json").transform(pd.read_csv("in.csv"))
    assert scaled.to_numpy().tolist() == [[-1] * 3, [1] * 3]
    cli("fit-transform", "in.csv", "-o", "out.tsv")
    assert Path("out.tsv").read_text().startswith("a\t\t\n")


@pytest.mark.parametrize(
    ("code", "others"),
    [(-200, (7, 600)), (9999, (-40, 45)), (-1, (3, 5)), (-999.9, (-20, 30)), (123456, (0, 9))],
)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_code_for_missing_is_pointed_out_with_its_option(cli, code, others, kind):
    x = np.random.default_rng(0).uniform(*others, 200).round(1)
    frame = pd.DataFrame({"x": np.append(x, [code] * 5)}, dtype="float32")
    getattr(frame, f"to_{kind}")(data := f"in.{kind}", index=False)
    assert f"--na={code})" in " ".join(cli("inspect", data).out.split())
    assert f"note: x: {code} is repeated far" in cli("fit", data).err
    result = cli("fit-transform", data, f"--na={code}")
    assert "is repeated" not in result.err
    np.testing.assert_allclose(result.numbers("x")[:200], (x - x.mean()) / x.std(), atol=1e-5)


def test_ordinary_extremes_are_not_taken_for_codes(cli):
    rng = np.random.default_rng(0)
    columns = {
        "score": rng.integers(0, 100, 2000),
        "tail": rng.lognormal(0, 2, 2000).round(),
        "sparse": rng.normal(500, 5, 2000).round() * (rng.random(2000) < 0.1),
        "status": rng.integers(-2, 9, 2000),
        "once": [*range(1999), -9999],
    }
    assert "is repeated" not in cli("fit", table("in.csv", **columns)).err


def test_nine_numbers_in_ten_make_the_rest_an_error(cli):
    message = cli("fit", table("in.csv", x=[*range(9), "lost"]), code=1).err
    assert 'line 11, column "x": "lost"' in message
    assert "--na lost" in message
    assert "-x" in message
    fewer = cli("fit", table("in.csv", x=[*range(8), "lost"], y=range(9))).err
    assert "x: numbers mixed with text" in fewer


def test_a_stated_decimal_point_leaves_grouped_numbers_with_advice(cli):
    table("in.csv", x=["1,234", "2,345", "7"], other=OTHER)
    assert "(pass --thousands , or --decimal ,)" in cli("fit", "in.csv", "--decimal", ".").err


def test_only_training_rows_decide(cli):
    table("in.csv", x=[2, 6, "lost"], flag=[0, 1, 7], split=["train", "train", "test"])
    notes = cli("fit", "in.csv", "--where", "split=train").err
    assert "standard: x\n" in notes
    assert "flag: only 0 and 1" in notes


def test_columns_with_a_role_are_left_alone(cli):
    table("in.csv", x=[2, 6], y=[3, 7], site=[5, 5], fold=[4, 4])
    result = cli("fit-transform", "in.csv", "-t", "y", "--by", "site", "--where", "fold=4")
    assert result.out == "x,y,site,fold\n-1.0,3,5,4\n1.0,7,5,4\n"


def test_parquet_types_decide(cli):
    columns = {"flag": [True, False], "kind": pa.array(["3", "4"]).dictionary_encode()}
    pq.write_table(pa.table(columns | {"key": [3, 2**53 + 1], "x": [2, 6]}), "in.parquet")
    notes = cli("fit", "in.parquet").err
    for line in ("standard: x\n", "flag: boolean", "kind: categorical", "key: integers beyond"):
        assert line in notes


def test_few_distinct_integers_are_pointed_out(cli):
    notes = cli("fit", table("in.csv", grade=[3, 4, 5] * 10, x=range(30))).err
    assert "note: grade: integers with at most ten values" in notes


def test_nothing_to_scale_is_an_error(cli):
    assert "nothing to scale" in cli("fit", table("in.csv", id=[3, 4], a=["u", "v"]), code=1).err


def test_a_named_column_with_no_value_is_an_error(cli):
    table("in.csv", x=[2, 6], void=[None, None])
    assert '"void" has no values' in cli("fit", "in.csv", "-c", "void", code=1).err


@pytest.mark.parametrize("cell", ["word", "12-a", "2024-01-05 10:00"])
def test_a_long_column_of_text_is_left_alone_and_still_counted_by_inspect(cli, blocks, cell):
    blocks(20_000)
    data = table("in.csv", a=[cell, cell, None] * 2000, x=range(6000))
    assert "\n  a: " in cli("fit", data).err
    assert json.loads(cli("inspect", data, "--json").out)["columns"][0]["missing"] == 2000


def test_numbers_below_a_long_run_of_text_stop_the_fit(cli, blocks):
    blocks(10_000)
    data = table("in.csv", a=["pending"] * 1000 + list(range(20_000)))
    assert 'line 2, column "a": "pending" is not a number' in cli("fit", data, code=1).err


def test_every_level_of_an_index_that_pandas_wrote_is_left_alone(cli):
    part = pd.DataFrame({"a": [0.5, 2.5, 4.0]})
    pd.concat({"s1": part, "s2": part}).to_csv("in.csv")
    for data in ("in.csv", pd.read_csv("in.csv")):
        assert list(featscale.fit(data).methods) == ["a"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",,y\n0,0.5,2\n1,2.5,6\n", []),
        (",,y\nrow,rooms,price\n0,2,2\n1,6,6\n", ["--header-rows", 2]),
    ],
)
def test_an_unnamed_column_of_quantities_is_no_level_of_an_index(cli, text, options):
    assert "standard: Unnamed: 1, y" in cli("fit", write("in.csv", text), *options).err


def test_the_advice_for_a_bad_cell_fits_how_its_column_was_chosen(cli):
    data = table("in.csv", a=[*range(20), "lost"], b=range(21))
    assert "alone with -x" in cli("fit", data, code=1).err
    assert "do not name the column" in cli("fit", data, "-c", "a", code=1).err
