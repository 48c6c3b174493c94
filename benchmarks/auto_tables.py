"""The real tables on which `auto` is scored.

Each has a natural target, at least 100 rows and at least three numeric features. Text columns,
identifiers and columns that restate the target are left out. The files are not part of the
project: they are read from $FEATSCALE_CORPUS/real, or come with scikit-learn and statsmodels.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn import datasets as sklearn_data
from statsmodels import datasets as statsmodels_data


@dataclass(frozen=True)
class Table:
    features: pd.DataFrame
    target: pd.Series
    classes: bool


def _table(frame, target, drop=(), *, classes):
    frame = frame.dropna(subset=[target]).reset_index(drop=True)
    features = frame.drop(columns=[target, *drop]).select_dtypes("number").astype(float)
    return Table(features.dropna(axis=1, how="all").rename(columns=str), frame[target], classes)


def _classes(frame, target, drop=()):
    return _table(frame, target, drop, classes=True)


def _amounts(frame, target, drop=()):
    return _table(frame, target, drop, classes=False)


def _file(name, **options):
    return pd.read_csv(Path(os.environ["FEATSCALE_CORPUS"], "real", name), **options)


def _spaced(name):
    return _file(name, sep=r"\s+", header=None, na_values="?")


def _sklearn(name, **options):
    return getattr(sklearn_data, f"load_{name}")(as_frame=True, **options).frame


def _statsmodels(name):
    return getattr(statsmodels_data, name).load_pandas().data


def _fair():
    frame = _statsmodels("fair")
    return _classes(frame.assign(affairs=frame["affairs"] > 0), "affairs")


def _star98():
    frame = _statsmodels("star98")
    above = frame["NABOVE"] / (frame["NABOVE"] + frame["NBELOW"])
    return _amounts(frame.assign(above=above), "above", ["NABOVE", "NBELOW"])


TABLES = {
    "adult": lambda: _classes(_file("adult.test", skiprows=1, header=None), 14),
    # The other (GT) columns are readings of the reference analyser that gives the target.
    "air_quality": lambda: _amounts(
        _file("AirQualityUCI.csv", na_values=[-200]),
        "CO(GT)",
        ["NMHC(GT)", "C6H6(GT)", "NOx(GT)", "NO2(GT)"],
    ),
    "anes96": lambda: _classes(_statsmodels("anes96"), "vote", ["PID", "logpopul"]),
    "auto_mpg": lambda: _amounts(_spaced("auto-mpg.data"), 0),
    # A call's duration is known only once its outcome is.
    "bank_marketing": lambda: _classes(_file("bank_marketing.csv"), "y", ["duration"]),
    "breast_cancer": lambda: _classes(_sklearn("breast_cancer"), "target"),
    "credit_default": lambda: _classes(
        _file("credit_default.csv", header=1), "default payment next month", ["ID"]
    ),
    "diabetes": lambda: _amounts(_sklearn("diabetes", scaled=False), "target"),
    "digits": lambda: _classes(_sklearn("digits"), "target"),
    "fair": _fair,
    "grunfeld": lambda: _amounts(_statsmodels("grunfeld"), "invest"),
    # Whether the lesion was surgical, without the hospital number and what was learnt afterwards.
    "horse_colic": lambda: _classes(_spaced("horse-colic.data"), 23, [0, 2, 22, 24, 25, 26, 27]),
    "house_sales": lambda: _amounts(_file("kc_house_data.csv"), "price", ["zipcode"]),
    "iris": lambda: _classes(_sklearn("iris"), "target"),
    "modechoice": lambda: _classes(_statsmodels("modechoice"), "choice", ["individual"]),
    "penguins": lambda: _classes(_file("penguins.csv"), "species"),
    "randhie": lambda: _amounts(_statsmodels("randhie"), "mdvis"),
    "sao_paulo_traffic": lambda: _amounts(
        _file("sao_paulo_traffic.csv", sep=";", decimal=","), "Slowness in traffic (%)"
    ),
    "seoul_bikes": lambda: _amounts(
        _file("SeoulBikeData.csv", encoding="latin-1"), "Rented Bike Count"
    ),
    "sonar": lambda: _classes(_file("sonar.csv", header=None), 60),
    "star98": _star98,
    "telco_churn": lambda: _classes(_file("Telco-Customer-Churn.csv", na_values=" "), "Churn"),
    "wine": lambda: _classes(_file("wine.data", header=None), 0),
    "wine_quality": lambda: _amounts(_file("winequality-red.csv", sep=";"), "quality"),
}

# The alphabet splits them, so that no score has a say in which half a table joins.
HALVES = {"settled": sorted(TABLES)[::2], "held-out": sorted(TABLES)[1::2]}
