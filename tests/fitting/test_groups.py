import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import read_json, table, write

import featscale
from featscale.apply import files
from featscale.fitting import learn, survey
from featscale.steps import quantile


@pytest.fixture
def apply(cli):
    cli(
        "fit",
        table("t.csv", x=[0, 10, 100, 200], g=["a", "a", "b", "b"]),
        "-m",
        "minmax",
        "--by",
        "g",
    )

    def run(x, g, *options, command="transform", code=0):
        return cli(command, table("new.csv", g=g, x=x), "-p", "t.scaler.json", *options, code=code)

    return run


def test_unseen_group_is_an_error_or_gets_the_ungrouped_fit(apply):
    error = apply([5, 50], ["a", "c"], code=1).err
    assert "line 3" in error and 'g = "c"' in error and "--unseen global" in error
    assert apply([5, 50], ["a", "c"], "--unseen", "global").cells("x") == ["0.5", "0.25"]
    undone = apply([0.5, 0.25], ["a", "c"], "--unseen", "global", command="inverse")
    assert undone.cells("x") == ["5.0", "50.0"]


def test_the_training_range_is_the_groups_own(apply):
    options = ["--unseen", "global", "--out-of-range"]
    assert apply([50] * 3, list("abc"), *options, "clip").cells("x") == ["1.0", "0.0", "0.25"]
    assert apply([50] * 3, list("abc"), *options, "drop").cells("g") == ["c"]


def test_the_group_column_is_required(cli, apply):
    result = cli("transform", table("new.csv", x=[1]), "-p", "t.scaler.json", code=1)
    assert "lacks 1 column that the sidecar needs: g" in result.err


def test_keys_match_across_formats(cli):
    frame = pd.DataFrame(
        {"x": [2.0, 4, 8, 16], "n": [1, 1, None, 2], "b": [True, False, True, True]}
    )
    frame.to_parquet("t.parquet")
    cli("fit", "t.parquet", "--by", "n,b", "-m", "maxabs")
    write("new.csv", "x,n,b\n1,1.0,TRUE\n1, 1,false\n1,,True\n1,2,true\n")
    result = cli("transform", "new.csv", "-p", "t.scaler.json")
    assert list(result.numbers("x")) == [1 / 2, 1 / 4, 1 / 8, 1 / 16]


def test_keys_that_differ_as_text_stay_apart(cli):
    keys = ["1.1", "1.10", "01", "1", "NA", "", "a", "A"]
    cli("fit", table("t.csv", x=range(2, 10), g=keys), "--by", "g")
    assert read_json("t.scaler.json")["groups"]["keys"] == [[key] for key in sorted(keys)]


@pytest.mark.parametrize("method", ["minmax", "quantile", "fill:median+minmax"])
def test_group_without_values_in_a_column_uses_the_ungrouped_fit(cli, method):
    write("t.csv", "x,y,g\n0,2,a\n10,3,a\n20,4,c\n30,4,c\n,5,b\n,,\n")
    result = cli("fit-transform", "t.csv", "--by", "g", "-m", method)
    assert "x in 1 group: no values" in result.err
    assert read_json("t.scaler.json")["groups"]["keys"] == [["a"], ["b"], ["c"]]
    assert len(result.cells("x")) == 6
    result = cli("transform", table("new.csv", x=[15], y=[5], g=["b"]), "-p", "t.scaler.json")
    assert_allclose(result.numbers("x"), [0.5])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_groups_that_settle_at_different_passes_match_their_own_fits(cli, blocks, name):
    rng = np.random.default_rng(3)
    g = rng.integers(12, size=600)
    frame = pd.DataFrame({"g": g, "x": rng.lognormal(0, 0.1 + g / 4), "y": rng.normal(size=600)})
    frame.to_csv(name, index=False) if name.endswith("csv") else frame.to_parquet(name)
    expected = pd.concat(
        featscale.fit(rows, method="yeojohnson", exclude="g").transform(rows)
        for _, rows in frame.groupby("g")
    )
    blocks(3000)
    cli("fit-transform", name, "--by", "g", "-m", "yeojohnson", "-o", "out.parquet")
    assert_allclose(pd.read_parquet("out.parquet"), expected.sort_index(), atol=1e-6)


@pytest.mark.parametrize("too_many_to_copy", [100, 100_000])
def test_many_groups_in_many_blocks(cli, blocks, monkeypatch, too_many_to_copy):
    monkeypatch.setattr(files, "_LARGE_MODEL", too_many_to_copy)
    blocks(20_000)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=6000), "g": rng.integers(0, 400, 6000)})
    frame.to_csv("t.csv", index=False)
    groups = frame.groupby("g")["x"]
    expected = (frame["x"] - groups.transform("mean")) / groups.transform("std", ddof=0)
    assert_allclose(cli("fit-transform", "t.csv", "--by", "g").numbers("x"), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("module", "limit", "words"),
    [
        (survey, "MOST_GROUPS", "more than 5 groups"),
        (learn, "MOST_SERIES", "10 groups × columns, and the limit is 5"),
        (quantile, "MOST_GROUP_KNOTS", "30 groups × columns × knots, and the limit is 5"),
    ],
)
def test_limits(cli, monkeypatch, module, limit, words):
    monkeypatch.setattr(module, limit, 5)
    data = table("t.csv", x=range(30), g=list(range(10)) * 3)
    assert words in cli("fit", data, "--by", "g", "-m", "quantile", code=1).err


@pytest.mark.parametrize(
    "times", [["2020-01-01", "2020-01-02"], ["2020-01-01 08:00:00.5", "2020-01-02"]]
)
@pytest.mark.parametrize("zone", [None, "UTC"])
def test_timestamps_are_one_key_in_every_format(cli, times, zone):
    days = pd.to_datetime(times * 2, format="mixed").tz_localize(zone)
    frame = pd.DataFrame({"x": [2.0, 100, 4, 900], "day": days})
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv", index=False)
    cli("fit", "t.parquet", "--by", "day")
    assert list(cli("transform", "t.csv", "-p", "t.scaler.json").numbers("x")) == [-1, -1, 1, 1]
    assert featscale.load("t.scaler.json").transform(frame.iloc[0].to_dict())["x"] == -1
    assert featscale.fit(frame, where="day!=2020-01-02").transform({"x": 4}) == {"x": 1}


@pytest.mark.parametrize(
    "keys",
    [
        pd.period_range("2024", periods=2, freq="M"),
        pd.to_timedelta([1, 2], "D"),
        pd.cut([1, 9], 2),
        pd.array([1, None], "Int64"),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_a_row_of_the_training_frame_finds_its_group(keys):
    frame = pd.DataFrame({"x": [2.0, 8.0], "g": keys})
    scaler = featscale.fit(frame, method="maxabs", by="g")
    assert [scaler.transform(row)["x"] for row in frame.to_dict("records")] == [1, 1]


@pytest.mark.parametrize("keys", [["1.50", "2.25"], ["1", "NA"], ["1", "2"]])
def test_keys_survive_the_way_from_csv_to_parquet(cli, keys):
    cli(
        "fit-transform",
        table("t.csv", x=[1, 50, 3, 70], g=keys * 2),
        "--by",
        "g",
        "-o",
        "s.parquet",
    )
    assert list(cli("inverse", "s.parquet", "-p", "t.scaler.json").numbers("x")) == [1, 50, 3, 70]


def test_fill_does_not_hide_an_unseen_group(cli):
    cli("fit", table("t.csv", x=[2, 4], g=["a", "a"]), "--by", "g", "-m", "fill:mean")
    data = table("new.csv", x=[None], g=["typo"])
    assert 'g = "typo"' in cli("transform", data, "-p", "t.scaler.json", code=1).err


def test_knots_lent_to_an_empty_group_count_towards_the_limit(cli, monkeypatch):
    monkeypatch.setattr(quantile, "MOST_GROUP_KNOTS", 30)
    data = table("t.csv", x=[None, *range(2, 21)], g=range(20))
    assert (
        "38 groups × columns × knots" in cli("fit", data, "--by", "g", "-m", "quantile", code=1).err
    )


def test_a_key_that_pandas_has_emptied_is_named_as_the_cause():
    table("train.csv", country=["US", "US", "NA", "NA"], x=[100, 200, 1, 3])
    scaler = featscale.fit("train.csv", by="country")
    with pytest.raises(featscale.FeatscaleError, match='Training had "NA", which pandas'):
        scaler.transform(pd.read_csv("train.csv"))
    found = scaler.transform(pd.read_csv("train.csv", keep_default_na=False))
    assert found.x.tolist() == [-1, 1, -1, 1]


@pytest.fixture
def lacking():
    """Group b, which sorts last, has no x."""
    x, y = [1.5, 2.5, 4.5, 7.5, None, None, None], [10.5, 30.5, 35.5, 80.5, 11.5, 12.5, 14.5]
    return pd.DataFrame({"g": list("aaaabbb"), "x": np.array(x, float), "y": y})


@pytest.mark.parametrize(("fill", "value"), [("0", 0), ("median", 3.5), ("mean", 4)])
@pytest.mark.parametrize("before", ["", "standard+"])
def test_whitening_a_group_that_lacks_a_column_has_an_inverse(lacking, fill, value, before):
    scaler = featscale.fit(lacking, by="g", method=f"fill:{fill}+{before}zca")
    scaled = scaler.transform(lacking)
    assert scaled.y[4:].std(ddof=0) == pytest.approx(1)
    np.testing.assert_allclose(scaler.inverse(scaled).x[4:], value, atol=1e-12)
    row = {"g": "b", "x": 6.5, "y": 12.5}
    assert scaler.inverse(scaler.transform(row)) == pytest.approx(row)


def test_the_fit_sees_a_group_filled_as_the_transform_does(lacking):
    scaler = featscale.fit(lacking, by="g", method="fill:median+l2+standard")
    scaled = scaler.transform(lacking)[["x", "y"]][4:]
    np.testing.assert_allclose([scaled.mean(), scaled.std(ddof=0)], [[0, 0], [1, 1]], atol=1e-12)


@pytest.mark.parametrize("first", ["quantile", "yeojohnson", "fill:median", "winsorize", "robust"])
@pytest.mark.parametrize("second", ["standard", "quantile:normal", "fill:0.5", "squash"])
def test_a_group_without_values_gets_the_whole_ungrouped_chain(lacking, first, second):
    grouped = featscale.fit(lacking, by="g", method=f"{first}+{second}")
    plain = featscale.fit(lacking, method=f"{first}+{second}")
    new = lacking.assign(g="b")
    np.testing.assert_allclose(grouped.transform(new).x, plain.transform(new).x, atol=1e-12)
