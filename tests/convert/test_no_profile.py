"""A converted sidecar knows little about the training data, and makes nothing up."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from sklearn import preprocessing as sk
from sklearn.compose import make_column_transformer
from support import read_json, table, write

import featscale
from featscale import FeatscaleError
from featscale.model.sidecar import SCHEMA

TRAIN = pd.DataFrame({"id": list("pqr"), "a": [1.0, 2, 3], "b": [10.0, 20, 50]})


@pytest.fixture(autouse=True)
def scaler(workplace):
    both = make_column_transformer((sk.MinMaxScaler(), ["b"]), (sk.StandardScaler(), ["a"]))
    table("new.csv", id=["s", "t"], a=[2, 9], b=[30, 90])
    scaler = featscale.from_sklearn(both.fit(TRAIN))
    scaler.save("s.json")
    return scaler


def test_the_sidecar_holds_only_what_the_original_kept():
    document = read_json("s.json")
    jsonschema.validate(document, read_json(SCHEMA))
    assert document["source"]["rows"] is None and "profiles" not in document
    assert document["ranges"] == {"b": [10, 50]}
    assert document["chains"][0]["steps"] == [
        {"step": "minmax", "min": {"b": 10}, "range": {"b": 40}, "lo": 0, "hi": 1}
    ]


def test_notes_say_how_the_table_differs_from_the_originals(scaler):
    dropped, order = scaler.notes
    assert dropped.endswith("left as they are: id") and order.endswith("scikit-learn's is b, a")


def test_check_says_that_there_is_no_profile(cli):
    assert "has no profile" in cli("check", "new.csv", "-p", "s.json", code=1).err


def test_inspect_shows_what_is_known(cli):
    shown = cli("inspect", "s.json").out
    assert "converted from scikit-learn" in shown and shown.count("unknown") == 2
    b, a = json.loads(cli("inspect", "s.json", "--json").out)["columns"]
    assert (b["profile"], b["range"], a["range"]) == (None, [10, 50], None)
    a, b = json.loads(cli("inspect", "new.csv", "-p", "s.json", "--json").out)["columns"]
    assert (a["above_range"], b["above_range"]) == (None, 1)


def test_a_plot_needs_data(cli):
    assert "inspect DATA -p" in cli("inspect", "s.json", "--plot", "p.svg", code=1).err
    assert "unknown" in cli("inspect", "new.csv", "-p", "s.json", "--plot", "p.svg").out
    assert "→ standard" in Path("p.svg").read_text()


@pytest.mark.parametrize("policy", ["clip", "drop", "error"])
def test_out_of_range_is_refused_where_the_range_is_unknown(cli, scaler, policy):
    result = cli("transform", "new.csv", "-p", "s.json", "--out-of-range", policy, code=2)
    assert "did not keep for a\n" in result.err
    with pytest.raises(FeatscaleError, match="needs the training range"):
        scaler.transform({"a": 1, "b": 1}, out_of_range=policy)


def test_out_of_range_works_where_the_range_is_known(cli):
    featscale.from_sklearn(sk.MinMaxScaler().fit(TRAIN[["b"]])).save("s.json")
    result = cli("transform", "new.csv", "-p", "s.json", "--out-of-range", "clip")
    assert result.numbers("b").tolist() == [0.5, 1]


@pytest.mark.parametrize(("subsample", "ranges"), [(None, {"b": [10, 50]}), (2, {})])
def test_the_ends_of_a_subsample_are_not_the_training_range(subsample, ranges):
    original = sk.QuantileTransformer(n_quantiles=2, subsample=subsample).fit(TRAIN[["b"]])
    featscale.from_sklearn(original).save("s.json")
    assert read_json("s.json")["ranges"] == ranges


@pytest.mark.parametrize(
    "change",
    [{"ranges": {"b": [2, 1]}}, {"ranges": {"id": [1, 2]}}, {"ranges": None}, {"profiles": {}}],
)
def test_damage_is_refused(change):
    document = {k: v for k, v in (read_json("s.json") | change).items() if k != "ranges" or v}
    with pytest.raises(FeatscaleError, match="is damaged"):
        featscale.load(write("bad.json", json.dumps(document)))


@pytest.mark.parametrize("added", [{"factor": {"b": 1}}, {"factor": {"b": 0}, "offset": {"b": 0}}])
def test_a_damaged_factor_is_refused(added):
    document = read_json("s.json")
    document["chains"][0]["steps"][0] |= added
    with pytest.raises(FeatscaleError, match=r"is damaged.*factor"):
        featscale.load(write("bad.json", json.dumps(document)))


def test_using_the_sidecar_does_not_import_scikit_learn():
    program = (
        "import sys, featscale; featscale.load('s.json').transform({'a': 1.0, 'b': 1.0});"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
