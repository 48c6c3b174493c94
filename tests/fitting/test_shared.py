"""`--shared`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import METHODS, read_json, table

import featscale
from featscale.sklearn import FeatScaler

POOL = ["open", "high", "low"]


@pytest.fixture
def ticks():
    rng = np.random.default_rng(8)
    frame = pd.DataFrame(rng.lognormal([1, 2, 0, 3], 0.5, (90, 4)), columns=[*POOL, "volume"])
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    return frame.assign(g=rng.choice(list("abc"), 90), day=range(90))


@pytest.mark.parametrize("by", [[], ["g"]])
def test_a_pool_agrees_with_numpy_on_its_values(cli, blocks, ticks, by):
    blocks(1500)
    ticks.to_csv("t.csv", index=False)
    options = ["--shared", "open:low", "--where", "day<70", *(f"--by={g}" for g in by), "-j1"]
    cli("fit-transform", "t.csv", *options, "-s", "low,high,open=log+robust", "-o", "out.csv")
    scaled = pd.read_csv("out.csv")
    for _, rows in ticks.groupby(by or (lambda _: 0)):
        q1, median, q3 = np.nanpercentile(np.log(rows[rows["day"] < 70][POOL]), [25, 50, 75])
        expected = (np.log(rows[POOL]) - median) / (q3 - q1)
        assert_allclose(scaled.loc[rows.index, POOL], expected, atol=1e-12)
    assert abs(scaled["volume"][:70].mean()) < 1e-12
    back = cli("inverse", "out.csv", "-p", "t.scaler.json")
    assert_allclose(back.numbers("high"), ticks["high"], rtol=1e-12)


@pytest.mark.parametrize("by", [(), "g"])
@pytest.mark.parametrize("method", [*METHODS[:-4], "auto", "fill:mean+auto"])
def test_a_pool_gets_the_fit_of_one_long_column(ticks, method, by):
    long = ticks.melt("g", POOL)
    expected = featscale.fit(long, method=method, by=by).transform(long)["value"]
    scaled = featscale.fit(ticks, method=method, shared=POOL, exclude="day", by=by).transform(ticks)
    assert_allclose(scaled[POOL].to_numpy().T.ravel(), expected, atol=1e-6)


@pytest.mark.parametrize("by", [[], ["--by", "g"]])
def test_a_pool_has_one_training_range(cli, by):
    data = table("t.csv", a=[0, 2, None], b=[6, 10, 8], g="xxy")
    assert "minmax, shared: a, b" in cli("fit", data, "-m", "minmax", "--shared", "a,b", *by).err
    new = table("new.csv", a=[9, 11], b=[1, -1], g="xx")
    result = cli("transform", new, "-p", "t.scaler.json", "--out-of-range", "clip")
    assert [list(result.numbers(name)) for name in "ab"] == [[0.9, 1], [0.1, 0]]
    assert read_json("t.scaler.json")["profiles"]["a"]["max"] == 2
    assert "shared: a, b" in cli("inspect", "t.scaler.json").out


def test_two_pools_stay_apart():
    x = np.array([[0.0, 2, 10, 30], [1, 4, 20, 50]])
    scaled = FeatScaler("minmax", shared=[[0, 1], [2, 3]]).fit_transform(x)
    assert scaled.tolist() == [[0, 0.5, 0, 0.5], [0.25, 1, 0.25, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shared", "a,b", "-s", "a=log"], '"a" has log and "b" has standard'),
        (["--shared", "a,b", "-c", "a"], '"b" has none'),
        (["--shared", "a,b", "-t", "b"], '"b" has none'),
        (["--shared", "a,b", "--shared", "b,c"], '"b" is in --shared twice'),
        (["--shared", "a"], "at least two columns"),
        (["--shared", "a,b", "-m", "zca"], "zca already joins its columns"),
    ],
)
def test_a_pool_that_cannot_work_is_refused(cli, options, message):
    assert message in cli("fit", table("t.csv", a=[1.5], b=[2.5], c=[3.5]), *options, code=2).err


def test_columns_in_different_units_are_not_pooled(cli):
    data = table("t.csv", a=["5 km", "7 km"], b=["100 m", "900 m"])
    assert "which is in km" in cli("fit", data, "--shared", "a,b", code=1).err
