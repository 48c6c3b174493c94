"""A value is the same in float32 and float64, and rounding noise is no spread."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import table

import featscale

SHARES = [10, 60, 20, 10]


@pytest.mark.parametrize("by", [(), "g"])
@pytest.mark.parametrize("trained", ["float64", "float32"])
@pytest.mark.parametrize("method", ["quantile", "fill:mean+quantile", "log+standard+quantile"])
@pytest.mark.parametrize("values", [[0.1, 0.2, 0.3, 0.7], [1 / 7, 1 / 3, 2 / 3, 6 / 7]])
def test_ties_have_one_rank_in_either_precision(values, method, trained, by):
    frame = pd.DataFrame(
        {"x": np.tile(np.repeat(values, SHARES), 2), "g": ["a"] * 100 + ["b"] * 100}
    )
    scaler = featscale.fit(frame.astype({"x": trained}), method=method, by=by)
    # The ends of the range are ranked 0 and 1, and other ties by the middle of their run.
    expected = np.tile(np.repeat([0, 0.4, 0.8, 1], SHARES), 2)
    for kind in ("float64", "float32"):
        new = frame.astype({"x": kind})
        assert_allclose(scaler.transform(new)["x"], expected, atol=0.005)
        rows = new[::10].to_dict("records")
        assert_allclose([scaler.transform(row)["x"] for row in rows], expected[::10], atol=0.005)


def test_a_value_next_to_a_tie_is_not_on_it():
    scaler = featscale.fit(
        pd.DataFrame({"x": np.repeat([0.1, 0.2, 0.5, 0.7], SHARES)}), method="quantile"
    )
    near = scaler.transform(pd.DataFrame({"x": [0.2 + 1e-12, 0.5 - 1e-12]}))["x"]
    assert_allclose(near, [69 / 99, 70 / 99])


@pytest.mark.parametrize("kinds", [("float64", "float32"), ("float32", "float64")])
@pytest.mark.parametrize(
    "values", [[0.1, 0.2, 0.7], [1 / 3, 0.5, 2 / 3], [25000001, 3e7, 123456789]]
)
def test_no_training_row_is_out_of_range_in_the_other_precision(values, kinds):
    train, new = (pd.DataFrame({"x": values}, dtype=kind) for kind in kinds)
    scaler = featscale.fit(train, method="minmax")
    assert len(scaler.transform(new, out_of_range="drop")) == 3
    assert scaler.transform(new, out_of_range="clip")["x"].between(0, 1).all()
    assert len(scaler.transform(new * 1.000001, out_of_range="drop")) == 2


def test_float64_data_keeps_an_exact_range():
    scaler = featscale.fit(pd.DataFrame({"x": [0.1, 0.5]}))
    new = pd.DataFrame({"x": np.nextafter([0.1, 0.5], [0, 1])})
    assert scaler.transform(new, out_of_range="drop").empty


NOISY = [0.3, 0.30000000000000004, 0.3, 0.3]
CENTRED = ["standard", "minmax", "robust", "meannorm", "yeojohnson", "boxcox", "standard+standard"]


@pytest.mark.parametrize("method", CENTRED)
def test_rounding_noise_is_no_spread(method):
    scaler = featscale.fit(pd.DataFrame({"x": NOISY}), method=method)
    scaled = scaler.transform(pd.DataFrame({"x": [*NOISY, 0.31]}))["x"]
    assert_allclose(scaled, [0, 0, 0, 0, 0.01], atol=1e-15)
    assert "x: constant, so the divisor is 1" in "".join(scaler.notes)


def test_rounding_noise_has_one_rank():
    frame = pd.DataFrame({"x": NOISY})
    assert_allclose(featscale.fit(frame, method="quantile").transform(frame)["x"], 0.5, atol=1e-7)


def test_rounding_noise_between_the_quartiles_is_no_spread():
    frame = pd.DataFrame({"x": [0.1, *NOISY[:2] * 5, 1.3]})
    assert featscale.fit(frame, method="robust").transform({"x": 1.3})["x"] == pytest.approx(1)


def test_large_whole_numbers_are_exact():
    frame = pd.DataFrame({"x": [1e15, 1e15 + 2]})
    assert featscale.fit(frame).transform(frame)["x"].tolist() == [-1, 1]


def test_a_divisor_is_reported_as_1_only_where_it_is(cli):
    result = cli("fit-transform", table("in.csv", x=[5, 5]), "-m", "maxabs")
    assert result.cells("x") == ["1.0", "1.0"]
    assert "note: x: constant\n" in result.err


PAY = pd.DataFrame({"x": [30e3, 40e3, 70e3, 90e3, 50e3], "g": list("aaaab")})


@pytest.mark.parametrize(
    "method",
    [
        "standard",
        "minmax",
        "robust",
        "meannorm",
        "yeojohnson",
        "boxcox",
        "log+standard",
        "divstd+robust",
    ],
)
def test_a_constant_group_keeps_its_centre_and_borrows_the_spread(method):
    new = pd.DataFrame({"x": [50e3, 52e3], "g": "b"})
    ungrouped = featscale.fit(PAY, method=method).transform(new)["x"]
    scaler = featscale.fit(PAY, method=method, by="g")
    scaled = scaler.transform(new)
    assert_allclose(scaled["x"], ungrouped - ungrouped[0], atol=1e-12)
    assert_allclose(scaler.inverse(scaled)["x"], new["x"])
    assert "x in 1 group: constant, so the ungrouped spread is used" in "".join(scaler.notes)
    if method == "standard":
        assert scaled["x"][1] == pytest.approx(2000 / np.std(PAY["x"].to_numpy()))


def test_a_group_without_an_iqr_borrows_one():
    frame = pd.DataFrame({"x": [10e3, 20e3, 70e3, 90e3, 95e3, *[50e3] * 5, 51e3]})
    frame["g"] = list("aaaaabbbbbb")
    low, high = np.percentile(frame["x"], [25, 75])
    scaled = featscale.fit(frame, method="robust", by="g").transform({"x": 52e3, "g": "b"})
    assert scaled["x"] == pytest.approx(2000 / (high - low))
