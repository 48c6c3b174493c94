"""What every step in the method table must do."""

import math
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import METHODS, read_json

import featscale
from featscale import FeatscaleError
from featscale.model.sidecar import SCHEMA

pytestmark = pytest.mark.parametrize("method", METHODS)

NORMS = ("l1", "l2", "linf")


def is_lossy(method):
    return method.startswith(("winsorize", "fill"))


@pytest.fixture
def frame(method):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "skewed": rng.lognormal(2, 1, 300),
            "tied": rng.integers(2, 7, 300).astype(float),
            "group": rng.choice(list("abc"), 300),
        }
    )
    frame.loc[(rng.random(300) < 0.1) & (method != "zca"), "skewed"] = np.nan
    return frame


def values(frame):
    return frame[["skewed", "tied"]].to_numpy()


@pytest.mark.parametrize("by", [(), "group"])
def test_sidecar_round_trip(method, frame, by):
    scaler = featscale.fit(frame, method=method, by=by)
    scaler.save("first.json")
    jsonschema.validate(read_json("first.json"), read_json(SCHEMA))
    loaded = featscale.load("first.json")
    assert_array_equal(values(loaded.transform(frame)), values(scaler.transform(frame)))
    loaded.save("second.json")
    assert Path("first.json").read_bytes() == Path("second.json").read_bytes()


@pytest.mark.parametrize("by", [(), "group"])
def test_inverse_round_trip(method, frame, by):
    scaler = featscale.fit(frame, method=method, by=by)
    scaled = scaler.transform(frame)
    if method in NORMS:
        with pytest.raises(FeatscaleError, match="no inverse"):
            scaler.inverse(scaled)
    else:
        expected = scaled if is_lossy(method) else frame
        assert_allclose(values(scaler.inverse(scaled)), values(expected), rtol=1e-9)


def test_missing_values_are_ignored_and_stay_missing(method, frame):
    present = frame.dropna()
    options = {"method": method, "columns": "skewed"}
    scaled = featscale.fit(frame, **options).transform(frame)["skewed"]
    expected = featscale.fit(present, **options).transform(present)["skewed"]
    assert_allclose(scaled[present.index], expected, atol=1e-7)
    assert scaled.isna().sum() == (0 if method.startswith("fill") else len(frame) - len(present))


def on_constant(method, c):
    """What the manual's formula gives for a column that is all `c`, where a spread of 0 is 1."""
    name = method.partition(":")[0]
    if method in ("minmax:-1:3", "bounds:0:200", "quantile:normal"):
        return {"minmax": -1, "bounds": c / 200, "quantile": 0}[name]
    results = {
        0: "standard minmax robust meannorm squash yeojohnson boxcox zca",
        0.5: "tanh logistic quantile",
        1: "maxabs l1 l2 linf",
    }
    known = {step: value for value, steps in results.items() for step in steps.split()}
    known |= dict.fromkeys(["divstd", "divrange", "winsorize", "fill"], c)
    known |= {step: getattr(math, step)(c) for step in ("log", "log1p", "sqrt", "cbrt", "asinh")}
    return (known | {"decimal": c / 10.0 ** max(0, math.floor(math.log10(c)) + 1)})[name]


@pytest.mark.parametrize("constant", [0.1, 7e-200, 3e200])
def test_constant_column(method, constant):
    frame = pd.DataFrame({"x": [constant] * 7})
    scaler = featscale.fit(frame, method=method, columns="x")
    scaled = scaler.transform(frame)["x"]
    assert_allclose(scaled, on_constant(method, constant), rtol=1e-14)
    assert "constant" in "\n".join(scaler.notes)


def test_block_size_and_row_order_do_not_matter(method, frame, blocks):
    expected = featscale.fit(frame, method=method).transform(frame)
    blocks(300)
    shuffled = featscale.fit(frame.sample(frac=1, random_state=0), method=method)
    tolerance = 1e-7 if method in ("yeojohnson", "boxcox") else 1e-13
    assert_allclose(values(shuffled.transform(frame)), values(expected), rtol=0, atol=tolerance)


def test_each_group_gets_the_fit_of_its_own_rows(method, frame, blocks):
    alone = [
        featscale.fit(rows, method=method).transform(rows) for _, rows in frame.groupby("group")
    ]
    blocks(600)
    grouped = featscale.fit(frame, method=method, by="group").transform(frame)
    tolerance = 1e-7 if method in ("yeojohnson", "boxcox") else 1e-13
    assert_allclose(values(grouped), values(pd.concat(alone).sort_index()), rtol=0, atol=tolerance)


def test_command_frame_and_row_agree(method, frame, cli):
    frame.to_csv("train.csv", index=False)
    result = cli("fit-transform", "train.csv", "-m", method)
    expected = np.column_stack([result.numbers("skewed"), result.numbers("tied")])
    scaler = featscale.fit(frame, method=method)
    assert_allclose(values(scaler.transform(frame)), expected, rtol=0, atol=1e-12)
    rows = [scaler.transform(row) for row in frame[:12].to_dict("records")]
    assert_allclose(values(pd.DataFrame(rows)).astype(float), expected[:12], rtol=0, atol=1e-12)


# The steps whose results do not depend on the unit of measurement.
UNITLESS = ("standard", "minmax", "robust", "maxabs", "meannorm", "div", "tanh", "logistic")
UNITLESS += ("squash", "boxcox", "quantile", "zca", *NORMS)


@settings(max_examples=12)
@given(
    st.lists(st.integers(1, 1000), min_size=3, max_size=12, unique=True),
    st.one_of(st.integers(-996, 986), st.sampled_from([-996, 986])),
)
def test_any_magnitude(method, integers, exponent):
    """From 1e-300 to 1e300: finite, in order, undone by inverse, and where it should be, alike."""
    plain = pd.DataFrame({"x": np.sort(integers).astype(float)})
    frame = plain * 2.0**exponent
    scaler = featscale.fit(frame, method=method, columns="x")
    scaled = scaler.transform(frame)
    assert np.isfinite(scaled["x"]).all()
    assert scaled["x"].is_monotonic_increasing
    if method.startswith(UNITLESS) and method != "log1p":
        expected = featscale.fit(plain, method=method, columns="x").transform(plain)
        assert_allclose(scaled, expected, atol=1e-6 if method == "boxcox" else 1e-12)
    if method not in NORMS and not is_lossy(method):
        assert_allclose(scaler.inverse(scaled), frame, rtol=1e-8)


@settings(max_examples=12)
@given(
    st.lists(st.floats(-300, 300).map(lambda e: 10.0**e), min_size=2, max_size=10), st.booleans()
)
def test_mixed_magnitudes_never_give_a_silent_nan(method, numbers, signed):
    if signed and not method.startswith(("log", "sqrt", "boxcox")):
        numbers = [number * (-1) ** i for i, number in enumerate(numbers)]
    frame = pd.DataFrame({"x": sorted(numbers)})
    try:
        scaled = featscale.fit(frame, method=method, columns="x").transform(frame)["x"]
    except FeatscaleError as error:
        # An outlier 1e308 IQRs away is past float64, and says so.
        assert method.startswith(("robust", "squash")) and "no finite result" in str(error)
    else:
        assert np.isfinite(scaled).all()
        assert (np.diff(scaled) >= -1e-12).all()
