"""A converted scaler gives the original's results on new data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import preprocessing as sk
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline, make_pipeline

import featscale

pytestmark = pytest.mark.filterwarnings("ignore:n_quantiles", "ignore:The format of the columns")


def assert_agree(result, expected):
    assert_allclose(np.asarray(result, float), np.asarray(expected, float), rtol=1e-9, atol=1e-9)


def draw(rng, rows, spread=1.0):
    frame = pd.DataFrame(
        {
            "skewed": rng.lognormal(1, spread, rows),
            "signed": rng.normal(0, 50 * spread, rows),
            "counts": rng.poisson(2 * spread, rows) + 1.0,
            "tenths": rng.integers(1, 8 * spread, rows) / 10,
            "capped": np.clip(rng.normal(5, 3, rows), 3 / spread, 7 * spread),
            "tiny": rng.gamma(1, 1e-6 * spread, rows),
        }
    )
    constant = 2.5 + (spread - 1) * rng.uniform(-1, 1, rows)
    return frame.mask(rng.random(frame.shape) < 0.1).assign(constant=constant)


def splits(rng):
    """The new rows reach beyond the training range, and lie on its values and just beside them."""
    train = draw(rng, rng.choice([40, 300]))
    beside = [train * (1 + 1e-8), train.astype(np.float32).astype(float)]
    return train, pd.concat([draw(rng, 60, 2), train, *beside], ignore_index=True)


def flags(rng, *names):
    return {name: bool(rng.integers(2)) for name in names}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


LINEAR = {
    "standard": lambda rng: sk.StandardScaler(**flags(rng, "with_mean", "with_std")),
    "minmax": lambda rng: sk.MinMaxScaler(
        pick(rng, (0, 1), (-1, 1), (0.1, 255)), **flags(rng, "clip")
    ),
    "robust": lambda rng: sk.RobustScaler(
        quantile_range=pick(rng, (25, 75), (2.5, 90)),
        **flags(rng, "with_centering", "with_scaling", "unit_variance"),
    ),
    "maxabs": lambda rng: sk.MaxAbsScaler(
        **flags(rng, *{"clip"} & set(sk.MaxAbsScaler().get_params()))
    ),
}
CURVED = {
    "yeo-johnson": lambda rng: sk.PowerTransformer(**flags(rng, "standardize")),
    "quantile": lambda rng: sk.QuantileTransformer(
        n_quantiles=pick(rng, 2, 11, 100),
        output_distribution=pick(rng, "uniform", "normal"),
        subsample=pick(rng, None, 100),
        random_state=0,
    ),
}


def some(rng, makers):
    return pick(rng, *makers.values())(rng)


def box_cox(rng):
    scaler = sk.PowerTransformer("box-cox", **flags(rng, "standardize"))
    return ColumnTransformer([("positive", scaler, ["skewed", "counts", "tenths", "tiny"])])


def pipeline(rng):
    return make_pipeline(some(rng, LINEAR), some(rng, CURVED), some(rng, LINEAR))


def nested(rng):
    inner = ColumnTransformer([("last", some(rng, CURVED), [-1])], remainder="passthrough")
    columns = ColumnTransformer(
        [
            ("named", make_pipeline(some(rng, LINEAR), inner), ["counts", "skewed"]),
            ("selected", some(rng, CURVED), make_column_selector("^t")),
            ("masked", "passthrough", [False, True, *[False] * 5]),
            ("sliced", pick(rng, "drop", some(rng, LINEAR)), slice("capped", "capped")),
            ("empty", sk.OneHotEncoder(), []),
        ],
        remainder=pick(rng, "drop", "passthrough", some(rng, LINEAR)),
    )
    steps = [("idle", "passthrough"), ("columns", columns), ("all", some(rng, LINEAR))]
    return Pipeline(steps).set_output(transform=pick(rng, "default", "pandas"))


MAKERS = LINEAR | CURVED | {"box-cox": box_cox, "pipeline": pipeline, "nested": nested}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", MAKERS)
def test_results_agree_in_memory_after_loading_and_from_the_command(cli, kind, seed):
    rng = np.random.default_rng(seed)
    original, (train, new) = MAKERS[kind](rng), splits(rng)
    expected = original.fit(train).transform(new)
    order = [name.split("__")[-1] for name in original.get_feature_names_out(train.columns)]
    scaler = featscale.from_sklearn(original)
    scaler.save("s.json")
    new.to_csv("new.csv", index=False)
    cli("transform", "new.csv", "-p", "s.json", "-o", "out.csv")
    written = pd.read_csv("out.csv", engine="pyarrow")
    for result in (scaler.transform(new), featscale.load("s.json").transform(new), written):
        assert_agree(result[order], expected)
        pd.testing.assert_frame_equal(result.drop(columns=order), new.drop(columns=order))
    featscale.load("s.json").save("again.json")
    assert Path("again.json").read_bytes() == Path("s.json").read_bytes()


@pytest.mark.parametrize("kind", LINEAR | CURVED)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_an_array_has_numbered_columns_and_an_inverse(kind, dtype):
    rng = np.random.default_rng(1)
    train, new = (draw(rng, 200)[["skewed", "signed"]].to_numpy() for _ in range(2))
    original = MAKERS[kind](rng).fit(train.astype(dtype))
    if kind == "yeo-johnson":  # As the refusal of a float32 λ advises.
        original.lambdas_ = original.lambdas_.astype(float)
    scaler = featscale.from_sklearn(original)
    scaled = scaler.transform(pd.DataFrame(new, columns=["x0", "x1"]))
    assert_agree(scaled, original.transform(new))
    assert_allclose(scaler.inverse(scaled), original.inverse_transform(scaled.to_numpy()), 1e-5)


def test_minmax_rounds_as_the_original_does_far_from_zero():
    seconds = pd.DataFrame({"t": 1.7e9 + np.random.default_rng(0).uniform(0, 7, 50)})
    original = sk.MinMaxScaler().fit(seconds[:20])
    featscale.from_sklearn(original).save("s.json")
    assert_agree(featscale.load("s.json").transform(seconds), original.transform(seconds))


def test_more_knots_than_fit_would_make():
    train, new = (draw(np.random.default_rng(n), n)[["signed"]] for n in (3000, 50))
    original = sk.QuantileTransformer(n_quantiles=2500).fit(train)
    featscale.from_sklearn(original).save("s.json")
    assert_agree(featscale.load("s.json").transform(new), original.transform(new))


@pytest.mark.parametrize("kind", [*LINEAR, "yeo-johnson", "box-cox", "quantile"])
def test_exported_sql_agrees(cli, kind):
    import duckdb

    rng = np.random.default_rng(0)
    original, (train, new) = MAKERS[kind](rng), splits(rng)
    if kind == "quantile":
        original = make_pipeline(sk.MinMaxScaler(clip=True), sk.QuantileTransformer())
    featscale.from_sklearn(original.fit(train)).save("s.json")
    order = [name.split("__")[-1] for name in original.get_feature_names_out()]
    with duckdb.connect() as database:
        database.register("new", new)
        result = database.sql(cli("export", "s.json", "--to", "sql", "--table", "new").out).df()
    assert_agree(result[order], original.transform(new))
