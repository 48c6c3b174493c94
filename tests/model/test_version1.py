"""Version 1 sidecars, with what they made of new.csv. Add to these files; never change them."""

from pathlib import Path

import pandas as pd
import pytest
from support import read_json, write

import featscale
from featscale.steps.table import METHODS

FOLDER = Path(__file__).with_name("version1")
NEWER = {"zca"}
SIDECARS = sorted(FOLDER.glob("*.json"))


@pytest.mark.parametrize("sidecar", SIDECARS, ids=lambda path: path.stem)
def test_still_loads_and_gives_the_same_values(cli, sidecar):
    cli("transform", FOLDER / "new.csv", "-p", sidecar, "-o", "out.csv")
    expected = pd.read_csv(sidecar.with_suffix(".csv"))
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, rtol=1e-12, atol=1e-14)
    assert "6 rows of train.csv" in cli("inspect", sidecar).out


def test_every_step_of_that_version_has_a_frozen_sidecar():
    chains = [chain for path in SIDECARS for chain in read_json(path)["chains"]]
    assert {step["step"] for chain in chains for step in chain["steps"]} == set(METHODS) - NEWER


def test_its_marks_and_tokens_mean_what_they_did(cli):
    sidecar = FOLDER / "reading/marks.json"
    result = cli("transform", write("new.csv", "x;g\n2.000;a\n-99,90;a\n5,25;b\n"), "-p", sidecar)
    assert result.out == "x;g\n1,0;a\n;a\n0,5;b\n"
    assert featscale.load(sidecar).transform({"x": "5.250", "g": "b"})["x"] == 0.5
    featscale.load(sidecar).save("again.json")
    assert featscale.load("again.json").transform({"x": -99.9, "g": "a"})["x"] is None
    assert "groups are not checked" in cli("check", "new.csv", "-p", "again.json").out


def test_its_keys_for_periods_and_durations_still_match(cli):
    result = cli("transform", FOLDER / "reading/spans.parquet", "-p", FOLDER / "reading/spans.json")
    assert result.numbers("x").tolist() == [-1, 1, -1, 1]
