"""Small inputs whose results come from the formula or from exact arithmetic."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from support import read_json, table, write

import featscale

THIRDS = [-1.224744871391589, 0, 1.224744871391589]


def step(name="train.scaler.json"):
    return read_json(name)["chains"][0]["steps"][-1]


@pytest.fixture
def scaled(cli):
    def run(method, values):
        return cli("fit-transform", table("train.csv", x=values), "-c", "x", "-m", method)

    return run


@pytest.fixture
def apply(cli):
    def run(command, values, *options, code=0):
        data = table("new.csv", x=values)
        return cli(command, data, "-p", "train.scaler.json", *options, code=code)

    return run


@pytest.mark.parametrize(
    ("method", "values", "expected", "tolerance"),
    [
        ("minmax", [1, 6], [0, 1], 0),
        ("minmax", [1e-18, 2e-18, 3e-18], [0, 0.5, 1], 1e-15),
        ("minmax:0.2:0.9", [3, 11], [0.2, 0.9], 0),
        ("minmax:-1:1", [0, 5, 20], [-1, -0.5, 1], 0),
        ("bounds:0:200", [50, 100], [0.25, 0.5], 0),
        ("standard", [2, 4, 9], [-1.01904933, -0.33968311, 1.35873244], 1e-8),
        ("zscore", [2, 4, 9], [-1.01904933, -0.33968311, 1.35873244], 1e-8),
        ("standard:sample", [2, 4, 9], [-0.83205029, -0.27735010, 1.10940039], 1e-8),
        ("standard", [0.1, 0.1, 0.1], [0, 0, 0], 0),
        ("standard", [1700000001, 1700000002, 1700000003], THIRDS, 1e-15),
        ("standard", [1e200, 2e200, 3e200], THIRDS, 1e-15),
        ("standard", [1e-200, 2e-200, 3e-200], THIRDS, 1e-15),
        ("robust", [0, 0, 0, 0, 50], [0, 0, 0, 0, 50], 0),
        ("robust:0:100", [1, 2, 5], [-0.25, 0, 0.75], 0),
        ("maxabs", [-8, 2], [-1, 0.25], 0),
        ("meannorm", [2, 4, 12], [-0.4, -0.2, 0.6], 0),
        ("divstd", [2, 6], [1, 3], 0),
        ("divrange", [2, 6], [0.5, 1.5], 0),
        ("decimal", [-10, 201, -401, 701], [-0.01, 0.201, -0.401, 0.701], 0),
        ("decimal", [5, 1000], [0.0005, 0.1], 0),
        ("decimal", [0.002, 0.5], [0.002, 0.5], 0),
        ("tanh", [2, 6], [0.49500016666, 0.50499983334], 1e-11),
        ("logistic", [2, 6], [0.26894142137, 0.73105857863], 1e-11),
        (
            "squash",
            [0, 1, 2, 3, 10],
            [-0.94868329805, -0.49319696192, 0, 0.49319696192, 2.4],
            1e-11,
        ),
        ("squash", [0, 0, 0, 0, 50], [0, 0, 0, 0, 1.66410058868], 1e-11),
        ("log", [1, 10], [0, 2.302585092994046], 1e-15),
        ("log1p", [0, 1e-20, 9], [0, 1e-20, 2.302585092994046], 1e-15),
        ("sqrt", [0, 9], [0, 3], 0),
        ("cbrt", [-8, 27], [-2, 3], 1e-15),
        ("asinh", [-0.75, 0], [-0.6931471805599453, 0], 1e-15),
        ("quantile", [1, 2, 2, 2, 9], [0, 0.5, 0.5, 0.5, 1], 0),
        ("quantile", [1, 1, 1, 2, 9, 9], [0, 0, 0, 0.6, 1, 1], 0),
        ("quantile:normal", [1, 2, 9], [-5.1993375826, 0, 5.1993375826], 0),
        ("winsorize:25:75", [0, 1, 2, 3, 99], [1, 1, 2, 3, 3], 0),
        ("fill:mean", [1, None, 2, 9], [1, 4, 2, 9], 0),
        ("fill:median", [1, None, 2, 9], [1, 2, 2, 9], 0),
        ("fill:-1e+3+maxabs", [1, None], [0.001, -1], 0),
        ("log1p+minmax", [0, 9, 99], [0, 0.5, 1], 1e-15),
    ],
)
def test_result(scaled, method, values, expected, tolerance):
    assert_allclose(scaled(method, values).numbers("x"), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("keep", [0.72, -0.25, 1.5]), ("clip", [0.72, 0, 1]), ("drop", [0.72])],
)
def test_values_outside_the_training_range(scaled, apply, policy, expected):
    scaled("minmax", [-10, 30])
    result = apply("transform", [18.8, -20, 50], "--out-of-range", policy)
    assert_allclose(result.numbers("x"), expected, rtol=1e-15)
    assert "2 " in result.err


def test_rounding_noise_is_not_spread(scaled, apply):
    assert "constant" in scaled("standard", [0.1, 0.1, 0.1]).err
    assert apply("transform", [0.2]).cells("x") == ["0.1"]


def test_zero_iqr_is_reported(scaled):
    assert "x: the IQR is 0" in scaled("robust", [0, 0, 0, 0, 50]).err


def test_narrow_floats_are_summed_in_float64(cli):
    pq.write_table(pa.table({"x": np.float32([16777216, 1, 1, 1, 1])}), "train.parquet")
    cli("fit", "train.parquet")
    assert step()["mean"] == {"x": 3355444}
    pq.write_table(pa.table({"x": np.float16([32000, 40000, 48000])}), "train.parquet")
    assert_allclose(cli("fit-transform", "train.parquet").numbers("x"), THIRDS, atol=1e-15)


def test_first_block_may_be_all_missing(scaled, blocks):
    blocks(16)
    result = scaled("standard", ["NA"] * 40 + [2, 4, 9]).numbers("x")
    assert_allclose(result, [np.nan] * 40 + [-1.01904933, -0.33968311, 1.35873244], atol=1e-8)


@pytest.mark.parametrize("size", [256, 1 << 22])
def test_nist_certified_values(cli, corpus, blocks, size):
    blocks(size)
    certified = json.loads((corpus / "nist/certified.json").read_text())
    assert len(certified) == 9
    for name, right in certified.items():
        cli("fit", corpus / f"nist/{name}.csv", "-m", "standard:sample", "-p", "s.json", "-j", 1)
        fitted = step("s.json")
        tolerance = {"NumAcc3": 4e-10, "NumAcc4": 6e-9}.get(name, 1e-13)
        assert fitted["mean"]["y"] == pytest.approx(float(right["mean"]), rel=1e-14, abs=0)
        assert fitted["std"]["y"] == pytest.approx(float(right["sample_std"]), rel=tolerance, abs=0)


def test_knots_of_a_million_rows_are_exact_in_any_order(tmp_path):
    rng = np.random.default_rng(1)
    values = rng.lognormal(size=1_000_000)
    knots = []
    for x in (values, values, rng.permutation(values)):
        pq.write_table(pa.table({"x": x}), "train.parquet", row_group_size=300_000)
        featscale.fit("train.parquet", method="quantile").save("train.scaler.json")
        knots.append(step()["knots"]["x"])
    assert knots[0] == knots[1] == knots[2]
    assert_allclose(knots[0], np.quantile(values, np.linspace(0, 1, 1000)), rtol=1e-10)


@pytest.mark.parametrize(
    ("values", "power", "expected"),
    [
        (
            [1990, 2012, 2015, 2018, 2019, 2020],
            220.6276,
            [-1.795397, -0.629903, -0.132538, 0.557080, 0.841715, 1.159044],
        ),
        (
            [700, 705, 710, 720, 790],
            -25.6712,
            [-1.177039, -0.671340, -0.252692, 0.382411, 1.718660],
        ),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_extreme_lambda(scaled, apply, values, power, expected, sign):
    """Yeo-Johnson of −x with 2 − λ is the mirror image."""
    result = scaled("yeojohnson", [sign * value for value in values])
    assert step()["lambda"]["x"] == pytest.approx(power if sign > 0 else 2 - power, abs=5e-5)
    assert_allclose(sign * result.numbers("x"), expected, atol=5e-7)
    assert_allclose(sign * apply("inverse", result.cells("x")).numbers("x"), values, atol=1e-9)


@pytest.mark.parametrize(
    ("method", "value"),
    [("yeojohnson", 10), ("logistic", 1.5), ("tanh", 1), ("squash", 3), ("log", 800)],
)
def test_inverse_of_an_impossible_value_names_the_cell(scaled, apply, method, value):
    scaled(method, [700, 705, 710, 720, 790])
    assert f'line 3, column "x": "{value}"' in apply("inverse", [0.5, value], code=1).err


def test_boxcox_of_zero_is_an_error_unless_clipped(scaled, apply):
    lowest = scaled("boxcox", [1, 2, 9]).cells("x")[0]
    assert 'new.csv, line 3, column "x": "0" is outside' in apply("transform", [3, 0], code=1).err
    assert apply("transform", [0], "--out-of-range", "clip").cells("x") == [lowest]


@pytest.mark.parametrize("method", ["log", "log1p", "sqrt", "boxcox", "log+robust", "standard+log"])
def test_fit_names_the_cell_outside_the_domain(cli, blocks, method):
    blocks(64)
    values = [500] * 90 + [-1e9] + [700] * 9
    error = cli("fit", table("train.csv", x=values), "-m", method, "-j", 1, code=1).err
    assert 'line 92, column "x": "-1000000000.0" is' in error
    assert "outside the domain" in error


@pytest.mark.parametrize(
    ("method", "first"), [("l2", [0.6, -0.8]), ("l1", [3 / 7, -4 / 7]), ("linf", [0.75, -1])]
)
@pytest.mark.parametrize("size", [1, 2.0**900, 2.0**-1000])
def test_row_norms(cli, method, first, size):
    data = table("train.csv", a=[3 * size, 0, None], b=[-4 * size, 0, 5])
    result = cli("fit-transform", data, "-m", method, "-c", "a,b")
    assert_allclose(result.numbers("a"), [first[0], 0, np.nan], rtol=0)
    assert_allclose(result.numbers("b"), [first[1], 0, 1], rtol=0)


def test_named_column_without_values_is_an_error(cli):
    data = table("train.csv", a=[1, 5], empty=[None, "NA"])
    assert 'column "empty" has no values' in cli("fit", data, "-c", "empty", code=1).err


@pytest.mark.parametrize("method", ["minmax", "meannorm", "divrange", "decimal", "quantile"])
def test_parameters_that_overflow_are_an_error(cli, method):
    data = table("train.csv", x=[-1.7e308, 1.7e308])
    assert 'column "x"' in cli("fit", data, "-m", method, code=1).err


def test_result_that_overflows_is_an_error(scaled, apply):
    scaled("standard+winsorize", [1e-300, 3e-300])
    assert 'line 2, column "x": "1e+300"' in apply("transform", [1e300], code=1).err


def test_inverse_of_a_negative_root_is_zero(scaled, apply):
    scaled("sqrt", [4, 9])
    assert apply("inverse", [-3, 3]).cells("x") == ["0.0", "9.0"]


def test_values_that_a_power_transform_merges_are_reported_and_not_inverted(scaled, apply):
    result = scaled("yeojohnson", [0] * 970 + list(range(10, 310, 10)))
    assert "farthest values merge" in result.err
    apply("inverse", result.cells("x")[-10:-9], code=1)


@pytest.mark.parametrize("spread", [0.5, 1, 2, 2.5, 4])
@pytest.mark.parametrize("unit", [1e-6, 1e-4, 1e-2, -1e-3, 1, 1e4])
def test_auto_picks_a_step_that_can_be_undone(spread, unit):
    frame = pd.DataFrame({"x": np.random.default_rng(0).lognormal(0, spread, 5000) * unit})
    scaler = featscale.fit(frame, method="auto")
    assert_allclose(scaler.inverse(scaler.transform(frame)), frame, rtol=1e-6)


@pytest.mark.parametrize("method", ["fill:mean+standard", "fill:0+minmax"])
def test_row_of_separators_below_the_table_changes_no_parameter(cli, method):
    chains = []
    for empty in ("", ",\n"):
        result = cli("fit-transform", write("t.csv", f"x,y\n1,2\n2,3\n6,5\n{empty}"), "-m", method)
        assert len(result.cells("x")) == 3 + bool(empty)
        chains.append(read_json("t.scaler.json")["chains"])
    assert chains[0] == chains[1]


@pytest.mark.parametrize(
    "method",
    [
        "zca+standard",
        "standard+fill:0+standard",
        "robust+fill:median+auto",
        "standard+winsorize+minmax",
    ],
)
def test_the_rounding_in_a_constant_column_stays_small_through_a_chain(method):
    frame = pd.DataFrame({"a": [0.3, 0.1 + 0.2, 0.3, 0.3]})
    assert featscale.fit(frame, method=method).transform(frame).a.abs().max() < 1e-15


def test_a_fill_can_give_a_constant_column_a_spread():
    frame = pd.DataFrame({"a": [0.3, 0.1 + 0.2, np.nan, np.nan]})
    scaled = featscale.fit(frame, method="fill:5+standard").transform(frame)
    assert scaled.a.tolist() == pytest.approx([-1, -1, 1, 1])


def test_a_row_filled_with_the_means_of_centred_columns_has_no_direction():
    frame = pd.DataFrame({"a": [0.1, 0.2, 0.45, np.nan], "b": [1.3, 2, 3.1, np.nan]})
    scaled = featscale.fit(frame, method="standard+fill:mean+l2").transform(frame)
    assert scaled.iloc[-1].tolist() == [0, 0]


def test_bounds_at_the_ends_of_an_earlier_step_keep_every_training_row():
    values = np.random.default_rng(0).integers(-99, 99, (4, 200)) / 10
    scaler = featscale.fit(values, method="minmax+bounds:0:1", columns="*")
    assert len(scaler.transform(values, out_of_range="drop")) == 4
