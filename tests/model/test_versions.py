"""Sidecars of each version. NAME.json was fitted on train.csv, and made NAME.csv of new.csv.

Add to these files; never change them.
"""

import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formulas import fitted_chain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)
from support import read_json, write

import featscale
from featscale.model.sidecar import VERSION
from featscale.steps.table import METHODS

HERE = Path(__file__).parent
FIRST, SECOND = HERE / "version1", HERE / "version2"
# The steps that came after each version.
NEWER = {1: {"zca"}}


def sidecars(version="*"):
    """Those in a folder called `reading` have a test each."""
    found = sorted(HERE.glob(f"version{version}/**/*.json"))
    return [path for path in found if path.parent.name != "reading"]


def for_each(paths):
    return pytest.mark.parametrize("sidecar", paths, ids=lambda path: str(path.relative_to(HERE)))


def stored_steps(version):
    chains = [chain for path in sidecars(version) for chain in read_json(path)["chains"]]
    return [step for chain in chains for step in chain["steps"]]


@for_each(sidecars())
def test_still_loads_and_gives_the_same_values(cli, sidecar):
    expected = pd.read_csv(sidecar.with_suffix(".csv"))
    featscale.load(sidecar).save("again.json")
    for params in (sidecar, "again.json"):
        cli("transform", sidecar.with_name("new.csv"), "-p", params, "-o", "out.csv")
        pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, rtol=1e-12, atol=1e-14)
    rows = read_json(sidecar)["source"]["rows"]
    assert (f"{rows} rows of train.csv" if rows else "scikit-learn") in cli("inspect", sidecar).out


@for_each(sorted(HERE.glob(f"version{VERSION}/**/*.json")))
def test_the_current_version_is_saved_as_it_was_loaded(sidecar, tmp_path):
    # Side by side, because the path of the training data is relative to the sidecar.
    featscale.load(shutil.copy(sidecar, tmp_path)).save(tmp_path / "again.json")
    assert read_json(tmp_path / "again.json") == read_json(sidecar)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_step_of_a_version_has_a_frozen_sidecar(version):
    assert {read_json(path)["version"] for path in sidecars(version)} == {version}
    frozen = {step["step"] for step in stored_steps(version)}
    assert frozen == set(METHODS) - NEWER.get(version, set())


@pytest.mark.parametrize("name", METHODS)
def test_every_parameter_has_a_frozen_sidecar(name):
    frozen = {key for step in stored_steps(VERSION) if step["step"] == name for key in step}
    assert frozen == {"step", *(field.name.rstrip("_") for field in fields(METHODS[name].step))}


@for_each([path for path in sidecars() if path.stem != "sklearn"])
def test_the_stored_values_follow_the_formulas(sidecar):
    document = read_json(sidecar)
    source, by = document["source"], document.get("groups", {}).get("by")
    train, new = (pd.read_csv(sidecar.with_name(name)) for name in ("train.csv", "new.csv"))
    stored = pd.read_csv(sidecar.with_suffix(".csv"))
    for key, rows in new.groupby(by) if by else [((), new)]:
        own = train.groupby(by).get_group(key) if by else train
        weights = own[source["weight"]].to_numpy() if "weight" in source else np.ones(len(own))
        for chain in document["chains"]:
            columns = chain["columns"]
            values, each = own[columns].to_numpy(float), weights
            if columns in source.get("shared", []):
                values = np.column_stack([values.ravel()] * len(columns))
                each = weights.repeat(len(columns))
            expected = fitted_chain(chain["method"], values, each)(rows[columns].to_numpy(float))
            # SciPy's search for λ stops at about half the digits.
            searched = "boxcox" in chain["method"] or "yeojohnson" in chain["method"]
            tolerance = 1e-6 if searched else 1e-10
            np.testing.assert_allclose(
                stored.loc[rows.index, columns], expected, tolerance, tolerance, err_msg=columns[0]
            )


@pytest.mark.parametrize(
    ("column", "scaler"),
    [
        ("a", make_pipeline(MinMaxScaler(clip=True), StandardScaler())),
        ("b", PowerTransformer("box-cox")),
        ("price", QuantileTransformer(n_quantiles=8, output_distribution="normal")),
    ],
)
def test_the_stored_values_of_a_conversion_are_those_of_scikit_learn(column, scaler):
    train, new, stored = (
        pd.read_csv(SECOND / f"{name}.csv")[[column]] for name in ("train", "new", "sklearn")
    )
    np.testing.assert_allclose(stored, scaler.fit(train).transform(new), rtol=1e-6)


def test_units_marks_and_tokens_of_version_2_mean_what_they_did(cli):
    result = cli("transform", SECOND / "reading/new.csv", "-p", SECOND / "reading/marks.json")
    # `minmax` of 1,000.50 to 3,000.50 €, 10 to 30%, 2 to 6 km, and false to true.
    assert result.out.splitlines() == [
        "cost;share;length;member;year",
        "EUR;of all;m;;",
        "0,25;0,75;;0,0;2024",
        "1,49975;0,125;0,25;1,0;2024",
    ]


def test_marks_and_tokens_of_version_1_mean_what_they_did(cli):
    sidecar = FIRST / "reading/marks.json"
    result = cli("transform", write("new.csv", "x;g\n2.000;a\n-99,90;a\n5,25;b\n"), "-p", sidecar)
    assert result.out == "x;g\n1,0;a\n;a\n0,5;b\n"
    assert featscale.load(sidecar).transform({"x": "5.250", "g": "b"})["x"] == 0.5
    featscale.load(sidecar).save("again.json")
    assert featscale.load("again.json").transform({"x": -99.9, "g": "a"})["x"] is None
    assert "groups are not checked" in cli("check", "new.csv", "-p", "again.json").out


def test_keys_of_version_1_for_periods_and_durations_still_match(cli):
    result = cli("transform", FIRST / "reading/spans.parquet", "-p", FIRST / "reading/spans.json")
    assert result.numbers("x").tolist() == [-1, 1, -1, 1]


def test_other_columns_can_refute_a_thousands_mark_of_version_1(cli):
    """It was fitted on 1,5 and the like, between semicolons."""
    sidecar = FIRST / "reading/unused_thousands.json"
    points = write("a.csv", "x;t\n1.250;0.5\n2.375;0.25\n")
    assert "unclear whether the point" in cli("transform", points, "-p", sidecar, code=1).err
    cli("transform", write("b.csv", "x;t\n1.250;0,5\n"), "-p", sidecar, "-o", "out.csv")
    trained = np.array([1.5, 2.25, 3.5])
    scaled = pd.read_csv("out.csv", sep=";", decimal=",").x[0]
    assert scaled == pytest.approx((1250 - trained.mean()) / trained.std())
