"""A key that is spelt in another way finds its group, and one that only looks alike does not."""

import numpy as np
import pandas as pd
import pytest
from support import read_json, table, write

import featscale


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_a_small_float_is_one_key(cli, kind):
    cli("fit", table("t.csv", x=[2, 8], lr=["1e-05", "0.001"]), "--by", "lr", "-m", "maxabs")
    frame = pd.DataFrame({"x": [1.0, 1.0], "lr": np.array([1e-5, 1e-3], kind)})
    frame.to_parquet("new.parquet")
    assert cli("transform", "new.parquet", "-pt.scaler.json").cells("x") == ["0.5", "0.125"]
    scaler = featscale.load("t.scaler.json")
    assert scaler.transform(frame)["x"].tolist() == [0.5, 0.125]
    for row in (frame.to_dict("records")[0], {"x": 1, "lr": frame["lr"][0]}):
        assert scaler.transform(row)["x"] == 0.5
    assert featscale.fit("new.parquet", where="lr=1e-05", columns="x").notes[0].endswith("1 row")


def test_a_padded_hive_key_is_the_integer_that_pandas_reads(cli):
    for month, top in (("01", 2.0), ("02", 8.0)):
        write(f"data/month={month}/.keep", "")
        pd.DataFrame({"x": [top]}).to_parquet(f"data/month={month}/p.parquet")
    frame = pd.read_parquet("data")
    assert frame["month"].tolist() == [1, 2]
    assert featscale.fit("data", by="month", method="maxabs").transform(frame)["x"].tolist() == [
        1,
        1,
    ]
    featscale.fit(frame, by="month", method="maxabs").save("s.json")
    cli("transform", "data", "-p", "s.json", "-o", "out")
    assert pd.read_parquet("out")["x"].tolist() == [1, 1]
    for condition in ("month=1", "month=01", "month!=2"):
        cli("fit", "data", "--where", condition)
        assert read_json("data.scaler.json")["profiles"]["x"]["max"] == 2


@pytest.mark.parametrize(
    ("trained", "met"),
    [("1.1", "1.10"), ("1.10", "1.1"), ("7", "007"), ("12000", "12E3"), ("NA", "")],
)
def test_codes_in_text_do_not_pass_for_each_other(cli, trained, met):
    cli("fit", table("t.csv", x=[2, 8], g=[trained, "other"]), "--by", "g")
    result = cli("transform", table("new.csv", x=[1], g=[met]), "-p", "t.scaler.json", code=1)
    assert "group that training lacked" in result.err


def test_a_number_that_two_keys_could_mean_finds_neither():
    scaler = featscale.fit(table("t.csv", x=[2, 8], g=["01", "001"]), by="g")
    with pytest.raises(featscale.FeatscaleError, match="training lacked"):
        scaler.transform({"x": 1, "g": 1})


def test_long_integers_are_not_rounded_into_one_key():
    scaler = featscale.fit(pd.DataFrame({"x": [2, 8], "g": [2**60, 5]}), by="g")
    with pytest.raises(featscale.FeatscaleError, match="training lacked"):
        scaler.transform({"x": 1, "g": 2**60 + 1})


@pytest.mark.parametrize(
    "keys", [["1e-05", "0.00001"], ["2024-01-05T01:00:00+01:00", "2024-01-05T00:00:00Z"]]
)
def test_two_spellings_in_training_are_one_group(cli, keys):
    data = table("t.csv", x=[1, 3, 10, 30], g=[*keys, "u", "u"])
    assert cli("fit-transform", data, "--by", "g").numbers("x").tolist() == [-1, 1, -1, 1]


def test_padded_and_plain_hive_keys_are_one_group(cli):
    for month, x in (("01", 1), ("1", 3)):
        table(f"data/month={month}/p.csv", x=[x])
    assert "in 1 group" in cli("fit", "data", "--by", "month").err


def test_keys_can_show_a_decimal_comma_of_their_own():
    scaler = featscale.fit(write("t.csv", "lr;x\n1,125;1\n1,125;3\n0,5;10\n0,5;30\n"), by="lr")
    assert scaler.transform({"lr": 1.125, "x": 3})["x"] == 1


@pytest.mark.parametrize("spelling", ["2024-01-01T09:00:00+00:00", "2024-01-01 09:00:00 UTC"])
def test_a_time_from_bigquery_is_in_utc(cli, spelling):
    cli("fit", table("t.csv", x=[2, 8], at=["2024-01-01 09:00:00 UTC"] * 2), "--by", "at")
    later = table("new.csv", x=[8], at=[spelling])
    assert cli("transform", later, "-pt.scaler.json").cells("x") == ["1.0"]
