from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import read_json, table

import featscale


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    "options", ["-m standard", "-m auto", "-m quantile --by g", "-m fill:mean+yeojohnson --by g"]
)
def test_rows_that_are_left_out_change_no_byte_of_the_sidecar(cli, blocks, kind, options):
    blocks(150_000)
    rng = np.random.default_rng(0)
    rows = 20_000  # More than the profile's sample.
    train = pd.DataFrame(
        {
            "x": rng.lognormal(size=rows),
            "flag": rng.integers(0, 2, rows),
            "g": rng.choice(list("ab"), rows),
            "split": "train",
        }
    )
    sidecars = []
    for others in (3, 9000):
        held = pd.DataFrame({"x": rng.normal(1e9, 1e8, others), "flag": 7, "g": "z", "split": "no"})
        held.index = rng.uniform(0, rows, others)
        mixed = pd.concat([train, held]).sort_index()
        getattr(mixed, f"to_{kind}")(f"all.{kind}", index=False)
        cli("fit", f"all.{kind}", "--where", "split=train", *options.split())
        sidecars.append(Path("all.scaler.json").read_bytes())
    assert sidecars[0] == sidecars[1]
    assert read_json("all.scaler.json")["profiles"]["x"]["max"] == train["x"].max()


@pytest.mark.parametrize(
    ("conditions", "top"),
    [(["fold=2"], 20), (["FOLD!=3"], 20), (["fold=1", "fold=3"], 40), (["fold!=3", "s=a"], 10)],
)
def test_every_row_is_written_but_only_the_chosen_are_fitted(cli, conditions, top):
    data = table("t.csv", x=[10, 20, 40], fold=["1", "2.0", " 3"], s=["a", "b", "a"])
    options = [word for condition in conditions for word in ("--where", condition)]
    result = cli("fit-transform", data, "-m", "maxabs", *options)
    assert list(result.numbers("x")) == [10 / top, 20 / top, 40 / top]
    assert result.cells("fold") == ["1", "2.0", " 3"]


def test_text_in_a_row_that_is_left_out_stops_only_its_transform(cli):
    data = table("t.csv", x=[10, 20, "oops"], s=["a", "a", "b"])
    cli("fit", data, "--where", "s=a")
    assert 'line 4, column "x": "oops"' in cli("fit-transform", data, "--where", "s=a", code=1).err


def test_error_in_a_later_pass_names_the_line_among_all_rows(cli, blocks):
    blocks(64)
    x, split = [5] * 200, ["a", "b"] * 100
    x[101], x[150] = -1, -2
    data = table("t.csv", x=x, s=split, g=["p", "p", "q", "q"] * 50)
    result = cli("fit", data, "--where", "s=a", "--by", "g", "-m", "log", "-j", 1, code=1)
    assert 'line 152, column "x": "-2"' in result.err


def test_a_misspelt_value_is_an_error_that_lists_the_real_ones(cli):
    data = table("t.csv", x=[10, 20, 40], split=["train", "train", "test"])
    assert "test, train" in cli("fit", data, "--where", "split=Train", code=1).err
    for value in ("tset", "val,test"):
        assert "test, train" in cli("fit", data, "--where", f"split!={value}", code=2).err
    with pytest.raises(featscale.FeatscaleError, match="leaves out nothing"):
        featscale.fit(data, where="split!=holdout")


def test_rows_are_left_out_in_any_letter_case(cli):
    data = table("t.csv", x=[*range(12), 50, 90], s=[*"abcdefghijkl", "test", "Test"])
    cli("fit", data, "--where", "s!=TEST")
    assert read_json("t.scaler.json")["profiles"]["x"]["max"] == 11
    assert featscale.fit(data, where={"s": ["b", "c"]}).transform({"x": 2}) == {"x": 1}


def test_one_misspelt_value_among_several_is_an_error(cli):
    data = table("t.csv", x=[10, 20, 40], s=["train", "dev", "test"])
    error = cli("fit", data, "--where", "s=train", "--where", "s=dve", code=2).err
    assert '"dve"' in error and "dev, test, train" in error


def test_an_empty_list_of_values_is_an_error():
    with pytest.raises(featscale.FeatscaleError, match='"s" is empty'):
        featscale.fit(table("t.csv", x=[10, 20], s=["a", "b"]), where={"s": []})


@pytest.mark.parametrize("size", [40, 1 << 20])
def test_times_from_several_zones_need_a_bound_with_an_offset(cli, blocks, size):
    blocks(size)
    times = ["2023-12-31T10:00Z"] * 20 + ["2023-12-31T23:30-08:00", "2024-01-01T00:30+09:00"]
    table("a.csv", t=times, x=[1.5] * 20 + [100, 22.5])
    assert "several zones" in cli("fit", "a.csv", "--where", "t<2024-01-01", code=2).err
    scaler = featscale.fit("a.csv", where="t<2024-01-01T00:00Z")
    assert scaler.params["x"][0]["mean"] == pytest.approx(2.5)


def test_summer_time_is_one_zone():
    times = ["2023-07-01T10:00+02:00", "2023-12-31T23:30+01:00", "2024-01-01T00:30+01:00"]
    table("a.csv", t=times, x=[1.5, 2.5, 100])
    assert featscale.fit("a.csv", where="t<2024-01-01").params["x"][0]["mean"] == 2
