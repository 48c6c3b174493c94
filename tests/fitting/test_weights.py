"""`--weight`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler
from support import METHODS, read_json, table

import featscale
from featscale.sklearn import FeatScaler

WEIGHABLE = ["standard", "divstd", "tanh", "logistic", "fill:mean", "fill:2.5", "bounds:0:200"]
WEIGHABLE += ["log", "log1p", "sqrt", "cbrt", "asinh", "l1", "l2", "linf", "zca"]


@pytest.fixture
def survey():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(rng.lognormal(size=(150, 2)), columns=["a", "b"])
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    return frame.assign(w=rng.integers(0, 4, 150), g=rng.choice(list("xy"), 150))


@pytest.mark.parametrize("route", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("unit", [0.37, 1e-300, 1e300])
def test_weights_agree_with_scikit_learn(cli, blocks, survey, route, unit):
    blocks(900)
    survey.loc[:40, "w"] = 0
    stored = survey.assign(w=survey["w"] * unit)
    stored.to_csv(route, index=False) if route.endswith("csv") else stored.to_parquet(route)
    result = cli("fit-transform", route, "--weight", "w", "-j1")
    x = survey[["a", "b"]]
    expected = StandardScaler().fit(x, sample_weight=survey["w"]).transform(x)
    assert_allclose(np.transpose([result.numbers(name) for name in "ab"]), expected, atol=1e-12)
    assert_allclose(result.numbers("w"), stored["w"], rtol=1e-15)
    assert_allclose(FeatScaler().fit_transform(x, sample_weight=stored["w"]), expected, atol=1e-12)


@pytest.mark.parametrize("options", [{}, {"by": "g"}, {"where": "g=x"}])
@pytest.mark.parametrize("method", [*WEIGHABLE, "shared"])
def test_a_whole_weight_repeats_its_row(survey, method, options):
    if method == "shared":
        method, options = "standard", options | {"shared": "a,b"}
    options = options | {"method": f"fill:mean+{method}+standard", "columns": "a,b"}
    repeated = survey.loc[survey.index.repeat(survey["w"])]
    expected = featscale.fit(repeated, **options).transform(survey)[["a", "b"]]
    scaled = featscale.fit(survey, weight="w", **options).transform(survey)[["a", "b"]]
    assert_allclose(scaled, expected, atol=1e-9)


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(1e-9, 1e9)), min_size=1, max_size=9))
def test_the_mean_is_numpys_average(rows):
    frame = pd.DataFrame([*rows, (np.nan, 1.0)], columns=["x", "w"])
    filled = featscale.fit(frame, method="fill:mean", columns="x", weight="w").transform(frame)
    expected = np.average(frame["x"][:-1], weights=frame["w"][:-1])
    assert_allclose(filled["x"].iloc[-1], expected, atol=1e-9)


def test_a_row_of_weight_0_counts_for_nothing(cli):
    data = table("t.csv", x=[1, 3, 900, "junk"], g="aabb", w=[1, 1, 0, 0])
    assert "2 rows in 1 group, weighted by w" in cli("fit", data, "--weight=w", "--by=g").err
    assert read_json("t.scaler.json")["profiles"]["x"]["max"] == 3
    assert cli("transform", table("n.csv", x=[4], g="a"), "-pt.scaler.json").cells("x") == ["2.0"]


@pytest.mark.parametrize("cell", ["-1", "", "true", "inf"])
def test_a_bad_weight_is_named_unless_its_row_is_left_out(cli, cell):
    data = table("t.csv", x=[1.5, 2.5], w=[1, cell], s="ab")
    assert (
        f'line 3, column "w": "{cell}" cannot be a weight'
        in cli("fit", data, "--weight=w", code=1).err
    )
    cli("fit", data, "--weight=w", "--where", "s=a")


@pytest.mark.parametrize("method", [m for m in [*METHODS, "auto"] if m not in WEIGHABLE])
def test_any_other_step_is_refused_before_the_data_is_opened(cli, method):
    result = cli("fit", "absent.csv", "--weight", "w", "-m", f"log+{method}", code=2)
    assert f"error: {method} cannot be fitted with --weight" in result.err


def test_the_weight_is_never_scaled(cli):
    data = table("t.csv", x=[1.5, 2.5], w=[1.5, 2])
    assert "is the weight" in cli("fit", data, "--weight=w", "-c", "x,w", code=2).err
    assert "w: used by --weight" in cli("fit", data, "--weight=w", "-c", "*").err


def test_a_row_group_of_a_wide_file_may_have_no_weight(cli):
    x = np.random.default_rng(0).normal(size=(12, 300))
    frame = pd.DataFrame(x).add_prefix("x").assign(w=[0] * 6 + [1] * 6, g="a")
    Path("data").mkdir()
    frame[:6].to_parquet("data/a.parquet")
    frame[6:].to_parquet("data/b.parquet")
    cli("fit", "data", "--weight", "w", "--by", "g")
    means = read_json("data.scaler.json")["chains"][0]["steps"][0]["mean"]
    assert_allclose(list(means.values()), x[6:].mean(axis=0))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_marker_is_no_weight_in_any_precision(dtype):
    frame = pd.DataFrame({"a": [1.5, 2.5, 4.0], "w": np.array([1, 999.9, 2], dtype)})
    with pytest.raises(featscale.FeatscaleError, match="cannot be a weight"):
        featscale.fit(frame, weight="w", na="999.9")
