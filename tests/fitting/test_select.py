"""Automatic selection."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import table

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
        ("price", ["$12", "$1,300.50", "$7"], 'not plain numbers, such as "$12"'),
        ("price", ["R$ 12", "R$ 13", "R$ 7"], "not plain numbers"),
        ("price", ["12,5 €", "13 €", "7 €"], "not plain numbers"),
        ("share", ["45%", "5%", "0.5%"], "not plain numbers"),
        ("mass", ["12 kg", "13 kg", "7 kg"], "not plain numbers"),
        ("bmi", ["22 kg/m2", "23 kg/m2", "27 kg/m2"], "not plain numbers"),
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
