import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from support import COMMAND, read_json, spawn, table, write

from featscale.jobs.compare import rows as compare_rows
from featscale.jobs.compare.problem import Problem, pose
from featscale.jobs.compare.scores import (
    CANDIDATES,
    Ranking,
    Score,
    cross_validate,
)
from featscale.jobs.session import Session
from featscale.listener import Listener
from featscale.options import Reading, Recipe, Running


def features(rows=60):
    """The signal is in the small column, and the large one is noise."""
    rng = np.random.default_rng(1)
    return pd.DataFrame({"small": rng.normal(size=rows), "large": rng.normal(size=rows) * 1000})


def labelled(labels, name="d.csv"):
    return table(name, **features(len(labels)), y=labels)


def report(cli, *args):
    return json.loads(cli("compare", *args, "--json").out)


def target_and_columns(name):
    saved = read_json(name)
    return saved["target"], saved["chains"][0]["columns"]


def read(name, most=2000, jobs=1, task=None):
    with Session(Running(jobs)) as session:
        scan = session.open(name, Reading(), decodes=True)
        return compare_rows.read(scan, Recipe(target="y"), task, most)


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_scores_match_scikit_learns_own_cross_validation(cli, task):
    x = features()
    y = np.where(x.small > 0, "yes", "no") if task == "classify" else 3 * x.small
    x.loc[::7, "small"] = np.nan
    found = report(cli, table("d.csv", **x, y=y), "--target", "y")
    assert (found["task"], found["rows_used"]) == (task, 60)
    model, splitter = {
        "classify": (KNeighborsClassifier(), StratifiedKFold),
        "regress": (KNeighborsRegressor(), KFold),
    }[task]
    peers = {"standard": StandardScaler(), "minmax": MinMaxScaler(), "robust": RobustScaler()}
    for method, peer in {"raw": "passthrough", **peers}.items():
        pipeline = make_pipeline(peer, SimpleImputer(strategy="median"), model)
        folds = cross_val_score(pipeline, x, y, cv=splitter(5, shuffle=True, random_state=0))
        score = found["scores"]["knn"][method]
        assert_allclose(score["folds"], folds)
        assert_allclose([score["mean"], score["spread"]], [folds.mean(), folds.std(ddof=1)])
    each = [found["scores"][model]["robust"]["folds"] for model in ("knn", "svm", "linear")]
    assert_allclose(found["scores"]["overall"]["robust"]["folds"], np.mean(each, axis=0))
    assert found["models"]["knn"]["against_raw"] == "better"


def test_on_wine_neighbours_gain_and_the_tree_does_not(cli, corpus):
    found = report(cli, corpus / "real/wine.data", "--no-header", "--target", "c1")
    knn, tree = (found["scores"][model] for model in ("knn", "tree"))
    assert knn["standard"]["mean"] > knn["raw"]["mean"] + 0.2
    assert np.ptp([score["mean"] for score in tree.values()]) < 0.02
    assert found["models"]["tree"]["against_raw"] == "tied"


def test_compares_the_columns_that_fit_scales(cli, samples):
    options = ["train.parquet", "-t", "defaulted", "-x", "price"]
    found = report(cli, *options, "--max-rows", 100)
    cli("fit", *options)
    assert found["columns"] == read_json("train.scaler.json")["chains"][0]["columns"]
    assert (found["rows"], found["rows_used"]) == (400, 100)
    assert "A seeded sample of 100 of 400 rows (--max-rows)." in found["notes"]


def test_last_line_is_a_fit_command_that_a_shell_can_run(cli):
    frame = features().set_axis(["weight[kg]", "$x_$"], axis=1)
    frame["-z"], frame["it's\x1b[2J y"] = 2.5, np.where(frame["weight[kg]"] > 0, "a", "b")
    frame.loc[3, "$x_$"] = -999
    write("-my $data.txt", "title\n" + frame.to_csv(sep="\t", decimal=",", index=False))
    options = ["-t", frame.columns[-1], "--exclude=-z", "--na=-999", "--header", 2]
    out = cli(
        "compare", *options, "--delimiter", "tab", "--decimal", ",", "--", "-my $data.txt"
    ).out
    assert "weight[kg], $x_$" in out
    assert "\x1b" not in out
    command = out.splitlines()[-1]
    assert command.endswith("--delimiter tab --decimal , --header 2 --na=-999")
    script = f'featscale() {{ {shlex.join(COMMAND)} "$@"; }}; {command}'
    subprocess.run(["bash", "-c", script], check=True, capture_output=True)
    saved = target_and_columns("-my $data.scaler.json")
    assert saved == (frame.columns[-1], ["weight[kg]", "$x_$"])


def test_reads_a_pipe_and_names_a_sidecar_for_it(cli):
    text = features().assign(y=lambda frame: frame.small > 0).to_csv(index=False).encode()
    command = json.loads(spawn("compare", "-", "-t", "y", "--json", input=text).out)["command"]
    spawn(*shlex.split(command)[1:], input=text)
    assert target_and_columns("scaler.json") == ("y", ["small", "large"])


def test_target_can_be_a_partition_key():
    for label in "ab":
        table(f"set/y={label}/part.csv", **features(10))
    assert list(read("set").y) == ["a"] * 10 + ["b"] * 10


@pytest.mark.parametrize(("kind", "pair"), [("category", "ba"), ("boolean", [True, False])])
def test_typed_parquet_target_is_classes(cli, kind, pair):
    y = pd.Series([*pair, None] * 5, dtype=kind)
    features(15).assign(y=y).to_parquet("d.parquet")
    problem = pose(read("d.parquet"), None)
    assert (problem.classes, list(problem.y)) == (2, [1, 0] * 5)
    refused = cli("compare", "d.parquet", "-t", "y", "--task", "regress", code=1)
    assert "cannot be the target of a regression" in refused.err


def test_sample_keeps_rows_with_their_labels_whatever_the_jobs(blocks):
    blocks(500)
    n = np.arange(1000)
    table("d.csv", x=n + 0.5, y=[f"k{i % 37}" if i % 10 else "" for i in n])
    data = read("d.csv", most=100)
    rows = data.x[:, 0].astype(int)
    assert (len(set(rows)), data.rows, data.unlabelled) == (100, 1000, 100)
    assert list(data.y) == [f"k{row % 37}" for row in rows]
    assert np.histogram(rows, 4, (0, 1000))[0].min() >= 10
    assert_array_equal(read("d.csv", most=100, jobs=2).x, data.x)


@pytest.mark.parametrize(
    ("labels", "asked", "task", "classes", "note"),
    [
        ([True, False] * 10, None, "classify", 2, None),
        ([0.5, 1.5] * 10, None, "classify", 2, None),
        (["01", "001", "1"] * 5, None, "classify", 3, None),
        (["None", "Mild", "NA", ""] * 5, None, "classify", 2, "10 rows without a label"),
        ([1, 2, 3] * 5, None, "classify", 3, "--task regress"),
        ([1, 2, 3] * 5, "regress", "regress", None, None),
        (list(range(11)) * 5, None, "regress", None, "--task classify"),
        (list(range(11)) * 5, "classify", "classify", 11, None),
        ([*range(20), None], None, "regress", None, "1 row without a label"),
        (["a", "b"] * 5 + ["c"] * 4, None, "classify", 2, "4 rows in classes of fewer than 5: c"),
    ],
)
def test_task_follows_the_target(labels, asked, task, classes, note):
    problem = pose(read(labelled(labels), task=asked), asked)
    assert (problem.task, problem.classes) == (task, classes)
    assert [note in text for text in problem.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("labels", "options", "code", "message"),
    [
        (["a", "b"] * 10, ["--task", "regress"], 1, 'line 2, column "y": "a" is not a number'),
        ([*range(20), "12k"], [], 1, 'line 22, column "y": "12k" is not a number'),
        ([*range(20), "inf"], [], 1, '"inf" is not a finite number'),
        ([7] * 20, [], 1, 'has one value, "7"'),
        ([None] * 20, [], 1, 'column "y" has no values'),
        (["a", "b"] * 3, [], 1, "need at least 10"),
        (list(range(20)), ["--task", "classify"], 1, "pass --task regress"),
        (["a"] * 20 + ["b"], [], 1, "fewer than 5: b"),
        (["a", "b"] * 10, ["-x", "small,large"], 1, "nothing to scale"),
        (["a", "b"] * 10, ["-c", "y"], 2, "names the target"),
        (["a", "b"] * 10, ["-c", "smal"], 2, 'Did you mean "small"'),
    ],
)
def test_unusable_input_is_explained(cli, labels, options, code, message):
    result = cli("compare", labelled(labels), "-t", "y", *options, code=code)
    assert message in result.err
    assert not result.out


def test_held_out_files_are_not_pooled(cli):
    for name in ("train", "test"):
        labelled(["a", "b"] * 10, f"set/{name}.csv")
    assert "held out by name" in cli("compare", "set", "-t", "y", code=1).err


def test_says_how_to_install_scikit_learn(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert "[sklearn]" in cli("compare", "d.csv", "-t", "y", code=1).err


def test_values_too_large_for_a_model_cost_only_the_raw_score(cli):
    x = features(30)
    lonely = [5.5] + [None] * 29  # One training fold has none of it.
    found = report(cli, table("d.csv", huge=x.small * 1e200, lonely=lonely, y=x.small), "-t", "y")
    assert found["scores"]["tree"]["raw"] is None
    assert found["scores"]["linear"]["standard"]["mean"] > 0.9
    assert found["notes"] == [
        "n/a for raw: the values are too extreme for a model, or a prediction does not suit r2."
    ]


def test_progress_rises_through_the_run():
    class Recorder(Listener):
        def progress(self, label, share):
            shares.append(share)

    shares = []
    x = features(10).to_numpy()
    cross_validate(Problem("regress", x, x[:, 0], None, []), ["standard"], None, Recorder())
    assert_allclose(shares, np.arange(10) / 10)


def test_own_candidates_and_metric(cli):
    x = features(100)
    y = (x.small + np.random.default_rng(0).normal(size=100) > 1).astype(int)
    options = ["-m", "ZScore", "-m", "asinh+auto", "-m", "standard", "-m", "log"]
    found = report(cli, table("d.csv", **x, y=y), "-t", "y", *options, "--metric", "roc_auc")
    assert list(found["scores"]["knn"]) == ["raw", "standard", "asinh+auto", "log"]
    assert (found["scores"]["knn"]["log"], found["guessing"]["mean"]) == (None, 0.5)
    assert found["notes"] == ["n/a for log: log needs x > 0."]
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    splits = StratifiedKFold(5, shuffle=True, random_state=0)
    folds = cross_val_score(model, x, y, cv=splits, scoring="roc_auc")
    assert_allclose(found["scores"]["knn"]["standard"]["folds"], folds)


@pytest.mark.parametrize("metric", ["accuracy", "neg_log_loss", "roc_auc_ovr", "f1_macro"])
def test_guessing_is_scored_on_the_same_folds(cli, metric):
    y = ["a", "b", "c", "c"] * 15
    found = report(cli, labelled(y), "-t", "y", "-m", "standard", "--metric", metric)
    splits = StratifiedKFold(5, shuffle=True, random_state=0)
    folds = cross_val_score(DummyClassifier(), features(), y, cv=splits, scoring=metric)
    assert_allclose(found["guessing"]["folds"], folds)
    assert all(by["standard"] for by in found["scores"].values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "auc"], "Did you mean roc_auc,"),
        (["--metric", "f1"], "there is f1_macro"),
        (["--metric", "r2"], "r2 scores a quantity, and the target was taken as classes"),
        (["-m", "robst"], "Did you mean robust?"),
        (["-m", "none"], "raw data is always among the candidates"),
    ],
)
def test_a_wrong_metric_or_candidate_is_explained(cli, options, message):
    assert message in cli("compare", labelled(list("abc") * 10), "-t", "y", *options, code=2).err


def test_nothing_is_recommended_for_data_that_is_on_one_scale_already(cli):
    x = features(100) / [1, 1000]
    found = report(cli, table("d.csv", **x, y=x.small + x.large > 0), "-t", "y")
    assert list(found["scores"]["overall"]) == ["raw", *CANDIDATES]
    assert (found["against_raw"], found["recommended"], found["command"]) == ("tied", None, None)
    assert cli("compare", "d.csv", "-t", "y", "-m", "auto").out.endswith("none is recommended.\n")


@pytest.mark.parametrize(
    ("raw", "against", "recommended"),
    [(0.6, "better", "b"), (0.79, "tied", None), (0.81, "tied", None), (0.9, "worse", None)],
)
def test_only_a_lead_beyond_the_spread_is_a_win(raw, against, recommended):
    means = {"raw": raw, "a": 0.7, "b": 0.8, "c": 0.785}
    ranking = Ranking.of({method: Score((), mean, 0.02) for method, mean in means.items()})
    assert (ranking, ranking.recommended) == (Ranking("b", ("c",), against), recommended)


@pytest.mark.parametrize("labels", [("2", "10"), ("no", "Yes"), ("-1", "1")])
def test_the_positive_class_is_the_larger_number_or_the_later_word(labels):
    y = np.array([labels[0]] * 20 + [labels[1]] * 5, object)
    rows = compare_rows.Labelled("y", ("x",), np.zeros((25, 1)), y, 25, 0)
    assert pose(rows, None).y.tolist() == [0] * 20 + [1] * 5


def test_classes_that_are_one_float_stay_apart(cli):
    table("a.csv", x=np.arange(60) / 7, y=["3.1", "3.10", "3.9"] * 20)
    options = "-t", "y", "--task", "classify", "-m", "standard", "--json"
    assert json.loads(cli("compare", "a.csv", *options).out)["classes"] == 3
