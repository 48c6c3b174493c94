import importlib
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import featscale
from featscale.sklearn import FeatScaler


@pytest.fixture
def x():
    return np.random.default_rng(0).lognormal(size=(60, 3)) * [1, 100, 10_000]


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "id": [1, 2, 3, 4],
            "weight[kg]": [10.0, 20.0, None, 50.0],
            "city": ["a", "a", "b", "b"],
            "flag": [0, 1, 1, 0],
            "age": [20, 30, 40, 60],
        },
        index=list("wxyz"),
    )


@estimator_checks.parametrize_with_checks([FeatScaler()])
def test_meets_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_meets_the_checks_on_names_and_output(check):
    getattr(estimator_checks, check)("FeatScaler", FeatScaler())


@pytest.mark.parametrize(
    ("method", "peer"),
    [
        ("standard", preprocessing.StandardScaler),
        ("minmax", preprocessing.MinMaxScaler),
        ("robust", preprocessing.RobustScaler),
        ("maxabs", preprocessing.MaxAbsScaler),
    ],
)
def test_array_is_scaled_as_scikit_learn_would(x, method, peer):
    x[:, 0] = x[:, 0] > 1
    x[3, 1] = np.nan
    scaler = FeatScaler(method).fit(x[:40])
    scaled = scaler.transform(x[40:])
    assert_allclose(scaled, peer().fit(x[:40]).transform(x[40:]), atol=1e-12)
    assert_allclose(scaler.inverse_transform(scaled), x[40:], atol=1e-12)


def test_frame_keeps_its_index_and_what_fit_leaves_alone(frame):
    scaler = FeatScaler("minmax")
    scaled = scaler.fit_transform(frame)
    expected = frame.assign(**{"weight[kg]": [0, 0.25, np.nan, 1], "age": [0, 0.25, 0.5, 1]})
    assert_frame_equal(scaled, expected)
    assert list(scaler.get_feature_names_out()) == list(frame)
    assert_frame_equal(scaler.inverse_transform(scaled), frame, check_dtype=False)


def test_frame_with_integer_labels_keeps_them():
    data = pd.DataFrame({7: [1.0, 3.0], 0: [2.0, 6.0]})
    scaled = FeatScaler(columns=0).fit_transform(data)
    assert_frame_equal(scaled, pd.DataFrame({7: [-1.0, 1.0], 0: [2.0, 6.0]}))


def test_options_take_names_and_positions(x, frame):
    scaled = FeatScaler("maxabs", exclude=-1, scale={0: "log"}).fit_transform(x)
    assert_allclose(scaled.T, [np.log(x[:, 0]), x[:, 1] / x[:, 1].max(), x[:, 2]])
    assert list(FeatScaler(columns="age", by="city").fit_transform(frame)["age"]) == [-1, 1, -1, 1]


def test_clips_to_the_training_range():
    scaler = FeatScaler("minmax", out_of_range="clip").fit([[-10], [30]])
    assert_allclose(scaler.transform([[18.8], [-20], [50]]), [[0.72], [0], [1]])


@pytest.mark.parametrize(
    ("train", "later"),
    [
        (pd.DataFrame({"n": [0, 1], "s": ["a", "b"]}), pd.DataFrame({"n": [7], "s": ["c"]})),
        (np.full((3, 2), np.nan), np.array([[1.0, 2.0]])),
    ],
)
def test_fold_with_nothing_to_scale_passes_through(train, later):
    scaler = FeatScaler().fit(train)
    assert scaler.scaler_ is None
    assert_array_equal(scaler.transform(later), later)
    assert_array_equal(scaler.inverse_transform(later), later)


def test_column_that_is_empty_in_a_fold_passes_through():
    scaler = FeatScaler().fit([[1, np.nan], [3, np.nan]])
    assert_array_equal(scaler.transform([[4, 9]]), [[2, 9]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out_of_range": "drop"}, "cannot drop rows"),
        ({"method": "normalize"}, "minmax"),
        ({"columns": "agee"}, 'Did you mean "age"'),
        ({"columns": [5]}, "no column at position 5"),
        ({"columns": [True, False]}, "not by a mask"),
    ],
)
def test_bad_parameters_fail_the_fit_and_leave_it_unfitted(frame, options, message):
    scaler = FeatScaler().fit(frame).set_params(**options)
    with pytest.raises(featscale.FeatscaleError, match=message):
        scaler.fit(frame)
    with pytest.raises(NotFittedError):
        scaler.transform(frame)


def test_inverse_refuses_another_width(x):
    with pytest.raises(ValueError, match="expecting 3"):
        FeatScaler().fit(x).inverse_transform(x[:, :2])


def test_survives_clone_pickle_and_a_sidecar(frame):
    scaler = FeatScaler("quantile", scale={"age": "log+standard"})
    expected = scaler.fit_transform(frame)
    assert_frame_equal(clone(scaler).fit_transform(frame), expected)
    assert_frame_equal(pickle.loads(pickle.dumps(scaler)).transform(frame), expected)
    scaler.scaler_.save("scaler.json")
    assert_frame_equal(featscale.load("scaler.json").transform(frame), expected)


def test_works_in_a_column_transformer(frame):
    steps = [("n", FeatScaler("minmax"), ["age"]), ("f", FeatScaler(), ["flag"])]
    scaled = ColumnTransformer(steps).set_output(transform="pandas").fit_transform(frame)
    assert scaled.to_dict("list") == {"n__age": [0, 0.25, 0.5, 1], "f__flag": [0, 1, 1, 0]}


def test_grid_search_scores_match_scikit_learns_scalers(x):
    def search(grid):
        pipeline = make_pipeline(FeatScaler(), KNeighborsRegressor())
        found = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(x, x[:, 0])
        return found.cv_results_["mean_test_score"]

    peers = [preprocessing.StandardScaler(), preprocessing.RobustScaler()]
    assert_allclose(
        search({"featscaler__method": ["standard", "robust"]}), search({"featscaler": peers})
    )


def test_scales_a_regression_target(x):
    model = TransformedTargetRegressor(LinearRegression(), transformer=FeatScaler("log"))
    assert_allclose(model.fit(np.log(x), x[:, 1]).predict(np.log(x)), x[:, 1])


def test_import_without_scikit_learn_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "featscale.sklearn")
    with pytest.raises(featscale.FeatscaleError, match=r"pip install .*\[sklearn\]"):
        importlib.import_module("featscale.sklearn")


VALUES = np.array([[1, 10, 100], [2, 30, 500], [4, 20, 900.0]])


def test_a_loaded_scaler_matches_integer_labels_by_name():
    frame = pd.DataFrame(VALUES)
    featscale.fit(frame[[2, 1, 0]], method="maxabs").save("s.json")
    assert_allclose(FeatScaler.load("s.json").transform(frame), VALUES / [4, 30, 900])


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_an_empty_list_of_columns_chooses_none(kind):
    assert_allclose(FeatScaler(columns=[]).fit_transform(kind(VALUES)), VALUES)
    scaler = FeatScaler(columns=[], scale={0: "maxabs"})
    assert_allclose(scaler.fit_transform(kind(VALUES)), VALUES / [4, 1, 1])


def test_large_integer_keys_in_an_array_stay_apart():
    x = np.array([[2**53, 1], [2**53, 3], [2**53 + 1, 100], [2**53 + 1, 300]])
    assert_allclose(FeatScaler(by=0).fit_transform(x)[:, 1], [-1, 1, -1, 1])


def test_sample_weights_are_no_column_of_the_sidecar():
    FeatScaler().fit(VALUES, sample_weight=[1, 2, 3]).scaler_.save("s.json")
    right = StandardScaler().fit(VALUES, sample_weight=[1, 2, 3]).transform(VALUES)
    assert_allclose(FeatScaler.load("s.json").transform(VALUES), right)


def test_weights_leave_large_integer_keys_apart():
    X = np.array([[2**53, 1], [2**53, 3], [2**53 + 1, 100], [2**53 + 1, 300]])
    scaled = FeatScaler(columns=1, by=0).fit(X, sample_weight=np.ones(4)).transform(X)
    assert scaled[:, 1].tolist() == [-1, 1, -1, 1]


def test_integer_labels_in_another_order_are_refused(x):
    years = pd.DataFrame(x, columns=[2020, 2021, 2022])
    scaler = FeatScaler().fit(years)
    for call in (scaler.transform, scaler.inverse_transform):
        with pytest.raises(ValueError, match="another order"):
            call(years[[2021, 2020, 2022]])
    assert_array_equal(scaler.transform(x), scaler.transform(years))


def test_a_lazy_frame_is_told_to_be_collected():
    with pytest.raises(featscale.FeatscaleError, match=r"collect\(\)"):
        FeatScaler().fit(pl.LazyFrame({"x": [0.5, 1.5]}))
