"""What `auto` makes of columns of each shape."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import featscale

TAIL, SPIKE = "robust+asinh+standard", "standard+asinh+standard"
EVEN = np.linspace(0, 1, 1000)
BELL = stats.norm.ppf(np.linspace(0.0005, 0.9995, 1000))
RAIN = np.r_[np.zeros(900), np.geomspace(0.1, 40, 100)]


def auto(values):
    """The chosen chain, the scaled values, and their inverse."""
    frame = pd.DataFrame({"x": values})
    scaler = featscale.fit(frame, method="auto", columns="x")
    scaled = scaler.transform(frame)
    return scaler.methods["x"], scaled["x"].to_numpy(), scaler.inverse(scaled)["x"].to_numpy()


@pytest.mark.parametrize("unit", [1, -1, 1e-9, 1e9])
@pytest.mark.parametrize(
    ("values", "chain"),
    [
        pytest.param(BELL, "standard", id="bell"),
        pytest.param(np.exp(0.3 * BELL), "standard", id="mild skew"),
        pytest.param(np.exp(BELL), TAIL, id="strong skew"),
        pytest.param(np.r_[EVEN, 50], TAIL, id="one wild value"),
        pytest.param(np.r_[EVEN, [-9, 10] * 6], TAIL, id="over 1% far out on both sides"),
        pytest.param(np.r_[EVEN, [-9, 10] * 4], "standard", id="under 1% far out on both sides"),
        pytest.param(RAIN, SPIKE, id="mostly zero"),
        pytest.param(np.r_[np.zeros(900), BELL[5::10]], "standard", id="mostly the middle value"),
        pytest.param(np.full(10, 7.0), "standard", id="constant"),
    ],
)
def test_shape_decides_the_chain_in_any_unit_and_it_can_be_undone(values, chain, unit):
    chosen, _, back = auto(values * unit)
    assert chosen == chain
    assert_allclose(back / unit, values, rtol=1e-9, atol=1e-12)


def test_very_skewed_column_does_not_stay_far_out():
    lots = np.r_[8000 + 2000 * BELL, np.geomspace(2e4, 6e5, 15)]
    robust = (lots - np.median(lots)) / stats.iqr(lots)
    assert stats.skew(lots) > 12 and robust.max() > 200
    _, scaled, _ = auto(lots)
    assert_allclose(scaled, stats.zscore(np.arcsinh(robust)), atol=1e-12)
    assert scaled.max() < 10


@pytest.mark.parametrize("counts", [(2, 8, 650, 260, 80), (40, 30, 60, 270, 600)])
def test_skewed_rating_keeps_its_even_steps(counts):
    rating = np.repeat([1, 2, 3, 4, 5], counts)
    assert abs(stats.skew(rating)) > 1
    assert auto(rating)[0] == "standard"


def test_quartiles_that_differ_by_rounding_count_as_one_value():
    assert auto(np.r_[[0.3, 0.1 + 0.2] * 450, np.geomspace(1, 40, 100)])[0] == SPIKE
