"""`export --to onnx`: the graph, run in onnxruntime, gives what `transform` gives."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import featscale

REFUSED = ("quantile:normal", "log+standard+quantile", "l1+quantile")


@pytest.fixture
def export(cli):
    """Export p.json, and return a function that runs the graph on a frame."""

    def run(*options):
        cli("export", "p.json", "-o", "scale.onnx", *options)
        onnx.checker.check_model("scale.onnx", full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession("scale.onnx", settings, ["CPUExecutionProvider"])
        names = json.loads(session.get_modelmeta().custom_metadata_map["columns"])

        def scale(data):
            (y,) = session.run(["y"], {"x": pd.DataFrame(data)[names].to_numpy(float)})
            assert y.dtype == np.float64
            return pd.DataFrame(y, columns=names)

        return scale

    return run


def fit(data, **options):
    featscale.fit(pd.DataFrame(data), **{"columns": "*"} | options).save("p.json")
    return featscale.load("p.json")


def test_every_step_agrees_with_transform(every_step, export):
    case, scale = every_step(without=REFUSED), export()
    found = scale(case.rows)
    assert list(found) == case.columns
    case.assert_close(found, case.scaler.transform(case.rows))
    assert scale(case.rows[:0]).shape == (0, len(case.columns))


def test_every_inverse_agrees_and_brings_the_values_back(every_step, export):
    case = every_step(without=(*REFUSED, "l1", "l2", "linf"))
    scaled = export()(case.rows)
    back = export("--inverse")(scaled)
    case.assert_close(back, case.scaler.inverse(scaled))
    case.assert_close(back[:60], case.train, case.reversible)


@pytest.mark.parametrize(
    "method",
    ["log1p", "asinh", "cbrt", "tanh", "logistic", "squash", "yeojohnson", "boxcox", "quantile"],
)
def test_extreme_values_agree_or_stop_both(export, method):
    scaler = fit({"x": [1990.0, 2012, 2015, 2018, 2019, 2020]}, method=method)
    sizes = [0, 1e-300, 1e-17, 1e-5, 0.3, 1, 2.9, 3, 30, 709, 720, 1e10, 1e300, np.inf, np.nan]
    for ours, theirs in [(export(), scaler.transform), (export("--inverse"), scaler.inverse)]:
        for x in [*sizes, *np.negative(sizes)]:
            try:
                expected = np.array([theirs({"x": x})["x"]], float)
            except featscale.FeatscaleError:
                with pytest.raises(Exception, match=f"a value .* {method}"):
                    ours({"x": [x]})
            else:
                near_zero = 1e-12 * (method in ("tanh", "yeojohnson"))
                assert_allclose(ours({"x": [x]})["x"], expected, 1e-9, near_zero, err_msg=str(x))


@pytest.mark.parametrize(
    ("method", "x"),
    [("maxabs", [0.5, 1 + 2e-8]), ("standard", [1e-60, 3e-60]), ("standard+zca", [0.1, 0.7, 1.9])],
)
def test_no_parameter_is_taken_for_its_float32(export, method, x):
    scaler, data = fit({"x": x}, method=method), pd.DataFrame({"x": x})
    scaled = export()(data)
    assert_allclose(scaled, scaler.transform(data), 1e-13)
    assert_allclose(export("--inverse")(scaled), data, 1e-13)


def test_a_thousand_knots_agree(export):
    random = np.random.default_rng(3)
    scaler = fit({"x": random.normal(size=3000).round(2)}, method="quantile")
    new = pd.DataFrame({"x": [*random.normal(size=200).round(2), *random.normal(size=200) * 2]})
    assert_allclose(export()(new), scaler.transform(new), 1e-9)


def test_na_numbers_are_missing_in_raw_data_only(export):
    fit({"x": [10, -999.9, 30, 0]}, na=["-999.9", "0"])
    found = export()({"x": [-999.9, float(np.float32(-999.9)), 0, 20]})
    assert_allclose(found["x"], [np.nan, np.nan, np.nan, 0])
    assert export("--inverse")({"x": [0]})["x"][0] == 20


@pytest.mark.parametrize("kinds", [("float64", "float32"), ("float32", "float64")])
def test_ties_are_found_in_the_other_precision(export, kinds):
    x = np.array([0.1, 0.2, 0.2, 0.2, 0.7])
    fit({"y": np.arange(5) / 3, "x": x.astype(kinds[0])}, method="standard+quantile")
    assert export()({"y": x, "x": x.astype(kinds[1])})["x"][1] == 0.5


def test_names_are_in_the_metadata_and_the_target_may_be_left_out(export):
    data = {'a,"b"\n': [1.0, 3], "y": [2.0, 6], "年齢\0": [4.0, 8]}
    fit(data, columns=None, target="y", scale={"y": "minmax"})
    assert export("-x", "y")(data).to_dict("list") == {'a,"b"\n': [-1, 1], "年齢\0": [-1, 1]}


def test_zca_stops_at_a_missing_cell(export):
    fit({"a": [1.5, 2, 4], "b": [2.5, 1, 7]}, method="zca")
    with pytest.raises(Exception, match="a value in every cell"):
        export()({"a": [1.0], "b": [np.nan]})


@pytest.mark.parametrize(
    ("options", "flags", "message"),
    [
        ({"method": "quantile:normal"}, [], "quantile:normal cannot be written in ONNX"),
        ({"method": "quantile:normal"}, ["--inverse"], "the inverse of quantile:normal cannot"),
        ({"method": "log+quantile"}, [], "quantile cannot be written in ONNX"),
        ({"by": "g"}, [], "--by cannot be written in ONNX"),
    ],
)
def test_what_onnx_cannot_express_is_refused_by_name(cli, options, flags, message):
    fit({"x": [1, 2, 2, 9], "g": list("aabb")}, columns="x", **options)
    assert message in cli("export", "p.json", "-o", "scale.onnx", *flags, code=1).err
    assert not Path("scale.onnx").exists()


def test_missing_extra_is_named(cli, monkeypatch):
    fit({"x": [1, 2, 9]})
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "needs the onnx extra" in cli("export", "p.json", "-o", "scale.onnx", code=1).err
