import copy
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import read_json, table, write

import featscale
from featscale import FeatscaleError
from featscale.jobs.sidecar_file import MOST_SIDECAR_BYTES


@pytest.fixture
def document(cli):
    data = table("data/t.csv", a=[2, 4, 9, None], b=[1, 5, 6, 8], c=[1, 2, 3, 5], g=list("xxyy"))
    cli("fit", data, "-s", "b=quantile", "-s", "c=boxcox+minmax", "--by", "g", "-p", "s.json")
    return read_json("s.json")


def test_a_person_can_redo_the_arithmetic(document):
    (step,) = document["chains"][0]["steps"]
    assert step == {
        "step": "standard",
        "mean": {"a": 5},
        "std": {"a": pytest.approx((26 / 3) ** 0.5)},
    }
    assert document["groups"]["chains"][0]["steps"][0]["mean"] == {"a": [3, 9]}
    assert document["source"]["path"] == "data/t.csv"
    assert document["profiles"]["a"]["missing"] == 1
    assert os.getcwd() not in Path("s.json").read_text()


DAMAGE = {
    "newer": (["version"], 3, "version 3 sidecar"),
    "foreign": (["format"], "other", "not a featscale sidecar"),
    "no chains": (["chains"], [], "chains"),
    "unknown step": (["chains", 0, "method"], "os.system", 'unknown step "os.system"'),
    "other step": (["chains", 0, "steps", 0, "step"], "robust", 'steps are not "standard"'),
    "half a character": (["target"], "\ud800", "surrogates"),
    "zero divisor": (["chains", 0, "steps", 0, "std", "a"], 0, "std is not positive"),
    "text": (["chains", 0, "steps", 0, "std", "a"], "1", "std.a must be"),
    "NaN": (["chains", 0, "steps", 0, "std", "a"], float("nan"), "damaged"),
    "column lost": (["chains", 0, "steps", 0, "mean"], {}, "a value for each column"),
    "knots": (["chains", 1, "steps", 0, "knots", "b"], [3, 1], "not a rising list"),
    "arguments": (["chains", 2, "steps", 1, "hi"], 0, "limits of minmax do not match"),
    "group lost": (["groups", "chains", 0, "steps", 0, "mean", "a"], [3], "each group"),
    "key repeated": (["groups", "keys", 1], ["x"], "key is repeated"),
    "profile": (["profiles", "a", "percentiles", 50], None, "percentiles"),
}


def changed(document, path, value):
    document = place = copy.deepcopy(document)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return write("bad.json", json.dumps(document))


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_refused_by_name(cli, document, kind):
    path, value, words = DAMAGE[kind]
    result = cli("transform", "data/t.csv", "-p", changed(document, path, value), code=1)
    assert "error: bad.json" in result.err and words in result.err
    assert result.out == ""


@pytest.mark.parametrize(
    "text", ["", "a,b\n1,2\n", "[" * 5000, '{"format": "featscale", "ver', "\xff"]
)
def test_what_is_not_json_is_refused(cli, document, text):
    assert "bad.json" in cli("transform", "data/t.csv", "-p", write("bad.json", text), code=1).err


@pytest.mark.parametrize("number", ["1e999", "1" + "0" * 400])
@pytest.mark.parametrize(
    "path", [["chains", 0, "steps", 0, "mean", "a"], ["chains", 2, "steps", 1, "hi"]]
)
def test_numbers_beyond_float64_are_refused(cli, document, path, number):
    text = Path(changed(document, path, "HERE")).read_text().replace('"HERE"', number)
    assert "damaged" in cli("inspect", write("bad.json", text), code=1).err


def test_a_sidecar_past_the_size_limit_is_not_read(cli, document):
    os.truncate("s.json", MOST_SIDECAR_BYTES + 1)
    assert "512 MB limit" in cli("inspect", "s.json", code=1).err


def test_a_reformatted_sidecar_still_loads(cli, document):
    expected = cli("transform", "data/t.csv", "-p", "s.json").out
    write("sorted.json", "\ufeff" + json.dumps(document, sort_keys=True, indent=1))
    assert cli("transform", "data/t.csv", "-p", "sorted.json").out == expected


VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    2**64 - 1,
    "",
    "a",
    [],
    [[]],
    [1],
    [[1], [2, 3]],
    {},
    {"a": [None]},
]


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(st.data(), st.sampled_from(VALUES))
def test_any_change_is_refused_or_gives_finite_numbers(document, data, value):
    path, place = [], document
    while isinstance(place, dict | list) and place and (not path or data.draw(st.integers(0, 5))):
        path.append(
            data.draw(
                st.sampled_from(list(place if isinstance(place, dict) else range(len(place))))
            )
        )
        place = place[path[-1]]
    frame = pd.DataFrame({"a": [3], "b": [2], "c": [2], "g": ["x"]})
    try:
        result = featscale.load(changed(document, path, value)).transform(frame, unseen="global")
    except FeatscaleError:
        return
    assert np.isfinite(result[["a", "b", "c"]]).all(axis=None)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_path_that_is_not_utf8(cli, samples, kind):
    name = os.fsdecode(b"caf\xe9")
    os.rename(f"train.{kind}", f"{name}.{kind}")
    cli("fit", f"{name}.{kind}", "--na", name)
    assert read_json(f"{name}.scaler.json")["source"]["path"] == f"caf\ufffd.{kind}"
    assert json.loads(cli("inspect", f"{name}.{kind}", "--json").out)["rows"] == 400
