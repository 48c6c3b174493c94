"""Agreement with scikit-learn and SciPy, wherever they have the method and are right."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import preprocessing as sk
from sklearn.impute import SimpleImputer

import featscale

LINEAR = {
    "standard": sk.StandardScaler,
    "minmax": sk.MinMaxScaler,
    "robust": sk.RobustScaler,
    "maxabs": sk.MaxAbsScaler,
}
REAL = {
    "penguins.csv": ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "year"],
    "Telco-Customer-Churn.csv": ["tenure", "MonthlyCharges", "TotalCharges"],
}


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("method", LINEAR)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_real_files(cli, corpus, name, method, kind):
    header, *lines = (corpus / "real" / name).read_text().splitlines(keepends=True)
    frames = {}
    for split, rows in (("train", lines[::3] + lines[1::3]), ("test", lines[2::3])):
        Path(f"{split}.csv").write_text(header + "".join(rows))
        frames[split] = pd.read_csv(f"{split}.csv", na_values=[" "])
        frames[split].to_parquet(f"{split}.parquet")
    cli("fit", f"train.{kind}", "-m", method)
    cli("transform", f"test.{kind}", "-p", "train.scaler.json", "-o", f"out.{kind}")

    columns = REAL[name]
    result = pd.read_csv("out.csv") if kind == "csv" else pd.read_parquet("out.parquet")
    expected = LINEAR[method]().fit(frames["train"][columns]).transform(frames["test"][columns])
    assert_allclose(result[columns], expected, rtol=0, atol=1e-12)
    if kind == "parquet":
        pd.testing.assert_frame_equal(
            result.drop(columns=columns), frames["test"].drop(columns=columns)
        )
    else:
        before, after = (
            [
                {key: cell for key, cell in row.items() if key not in columns}
                for row in csv.DictReader(Path(path).read_text().splitlines())
            ]
            for path in ("test.csv", "out.csv")
        )
        assert before == after


def draw(seed, rows, positive=False):
    rng = np.random.default_rng(seed)
    columns = {
        "lognormal": rng.lognormal(1, 1, rows),
        "left": 20 - rng.gamma(2, 1, rows),
        "uniform": rng.random(rows) + 0.01,
    }
    signed = {"mixed": rng.gamma(2, 3, rows) - 4, "negative": -rng.lognormal(0, 0.7, rows)}
    return pd.DataFrame(columns if positive else columns | signed)


@pytest.mark.parametrize(
    ("method", "peer", "tolerance"),
    [
        *((method, peer(), 1e-12) for method, peer in LINEAR.items()),
        ("minmax:-2:5", sk.MinMaxScaler((-2, 5)), 1e-12),
        ("robust:5:80", sk.RobustScaler(quantile_range=(5, 80)), 1e-12),
        ("divstd", sk.StandardScaler(with_mean=False), 1e-12),
        ("l1", sk.Normalizer("l1"), 1e-12),
        ("l2", sk.Normalizer("l2"), 1e-12),
        ("linf", sk.Normalizer("max"), 1e-12),
        ("yeojohnson", sk.PowerTransformer("yeo-johnson"), 1e-6),
        ("boxcox", sk.PowerTransformer("box-cox"), 1e-6),
        ("quantile", sk.QuantileTransformer(subsample=None), 1e-12),
        (
            "quantile:normal",
            sk.QuantileTransformer(subsample=None, output_distribution="normal"),
            1e-9,
        ),
    ],
)
@pytest.mark.parametrize("rows", [1500, 40_000])
def test_scikit_learn(method, peer, tolerance, rows, blocks):
    blocks(200_000)
    train, test = (draw(seed, n, method == "boxcox") for seed, n in ((0, rows), (1, 300)))
    result = featscale.fit(train, method=method).transform(test)
    peer.fit(train)
    if isinstance(peer, sk.QuantileTransformer):
        # From version 1.10, scikit-learn no longer interpolates its knots as NumPy does.
        peer.quantiles_ = np.quantile(train, peer.references_, axis=0)
    assert_allclose(result, peer.transform(test), rtol=0, atol=tolerance)


@pytest.mark.parametrize("sign", [1, -1])
def test_yeojohnson_beyond_zero_from_one_signed_training_data(sign):
    train = pd.DataFrame({"x": sign * np.random.default_rng(0).gamma(3, 2, 200)})
    test = pd.DataFrame({"x": [-4.0, -0.5, 0.0, 0.5, 4.0]})
    scaler = featscale.fit(train, method="yeojohnson")
    assert_allclose(
        scaler.transform(test), sk.PowerTransformer().fit(train).transform(test), rtol=1e-6
    )
    assert_allclose(scaler.inverse(scaler.transform(test)), test, atol=1e-12)


def test_power_transform_with_an_outlier_that_the_sample_lacks():
    pytest.importorskip("scipy", "1.12", "its own search for λ overflows")
    x = np.r_[np.random.default_rng(0).normal(100, 0.01, 60_000), 1e7]
    result = featscale.fit(pd.DataFrame({"x": x}), method="boxcox").transform(
        pd.DataFrame({"x": x})
    )
    # Dividing by the bulk's mean changes no λ, and keeps SciPy's own powers finite.
    power = stats.boxcox_normmax(x / 100, brack=(-6000, -1000), method="mle")
    assert_allclose(result["x"], stats.zscore(stats.boxcox(x / 100, power)), atol=1e-3)


@pytest.mark.parametrize("strategy", ["mean", "median"])
def test_fill(strategy):
    train = draw(0, 200).mask(np.random.default_rng(0).random((200, 5)) < 0.3)
    result = featscale.fit(train, method=f"fill:{strategy}").transform(train)
    assert_allclose(result, SimpleImputer(strategy=strategy).fit_transform(train), atol=1e-12)


def test_ties_get_their_average_rank():
    x = np.r_[0, np.random.default_rng(0).integers(1, 9, 500), 10].astype(float)
    frame = pd.DataFrame({"x": x})
    result = featscale.fit(frame, method="quantile").transform(frame)["x"]
    assert_allclose(result, (stats.rankdata(x) - 1) / (len(x) - 1), atol=1e-15)


def test_sample_standard_score_and_winsorize():
    frame = draw(0, 300)
    scaled = featscale.fit(frame, method="standard:sample").transform(frame)
    assert_allclose(scaled, stats.zscore(frame, ddof=1), atol=1e-12)
    clipped = frame.clip(frame.quantile(0.01), frame.quantile(0.99), axis=1)
    assert_allclose(featscale.fit(frame, method="winsorize").transform(frame), clipped, atol=1e-12)
