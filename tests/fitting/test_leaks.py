"""The guards against leaks."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, read_json, spawn, table, write

import featscale


@pytest.fixture(autouse=True)
def splits(workplace):
    table("train.csv", x=[2, 4, 9], y=[10, 20, 60])
    table("test.csv", x=[100, 200, 600], y=[1, 2, 3])


def source_of(sidecar):
    return read_json(sidecar)["source"]["path"]


@pytest.mark.parametrize("command", ["fit", "fit-transform"])
def test_two_sources_are_refused_with_the_right_commands(cli, command):
    error = cli(command, "test.csv", "train.csv", code=2).err
    assert "featscale fit train.csv -p scaler.json\n" in error
    assert "featscale transform test.csv -p scaler.json\n" in error
    assert sorted(os.listdir()) == ["test.csv", "train.csv"]


@pytest.mark.parametrize(
    "name",
    [
        "test.csv",
        "X_val.csv",
        "valid2.csv",
        "myValidation.csv",
        "HOLDOUT-2024.csv",
        "split=test/part.csv",
        "is_test=true/part.csv",
    ],
)
def test_held_out_source_replaces_a_sidecar_only_by_force(cli, name):
    table(name, x=[5, 7])
    cli("fit", "train.csv", "-p", "s.json")
    error = cli("fit-transform", name, "-p", "s.json", "-o", "out.csv", code=1).err
    assert "held out by name" in error
    assert "--force" in error
    assert source_of("s.json") == "train.csv"
    assert not Path("out.csv").exists()
    cli("fit", name, "-p", "s.json", "--force")
    assert source_of("s.json") == name


@pytest.mark.parametrize("indent", ["as written", None, 2, 4])
def test_held_out_source_does_not_replace_a_grouped_sidecar(cli, indent):
    for name in ("train.csv", "test.csv"):
        table(name, x=[5, 7, 2, 9], g=['\n  "groups": {\n', "\n  },"] * 2)
    cli("fit", "train.csv", "--by", "g", "-p", "s.json")
    if indent != "as written":
        Path("s.json").write_text(json.dumps(read_json("s.json"), indent=indent))
    assert "held out by name" in cli("fit", "test.csv", "-p", "s.json", code=1).err


@pytest.mark.parametrize("name", ["latest.csv", "values.csv", "is_test=false/part.csv"])
def test_any_other_source_replaces_a_sidecar_with_a_note(cli, name):
    table(name, x=[5, 7])
    cli("fit", "train.csv", "-p", "s.json")
    assert "which was fitted on train.csv" in cli("fit", name, "-p", "s.json").err
    assert "replaced" not in cli("fit", f"./{name}", "-p", "s.json").err


def test_held_out_source_on_its_own_is_fitted_with_a_note(cli):
    for _ in range(2):
        assert "named like held-out data" in cli("fit", "test.csv").err


@pytest.mark.parametrize("source", [".", "*.csv"])
def test_held_out_file_is_pooled_only_by_force(cli, source):
    error = cli("fit", source, "-p", "s.json", code=1).err
    assert "test.csv is held out by name, and would be fitted together with train.csv" in error
    cli("fit", source, "-p", "s.json", "--force")
    assert read_json("s.json")["source"]["rows"] == 6


def test_held_out_partition_must_be_left_out(cli):
    table("data/split=train/part.csv", x=[2, 4, 9], g="aab")
    table("data/split=test/part.csv", x=[100, 200], g="ab")
    assert "held out" in cli("fit", "data", code=1).err
    assert "held out" in cli("fit", "data", "--where", "g=a", code=1).err
    cli("fit", "data", "--where", "split!=test")
    assert read_json("data.scaler.json")["source"]["rows"] == 3
    error = cli("fit", "data", "--where", "split=test", code=1).err
    assert "fitted on data where split!=test, and data where split=test is held out" in error


@pytest.mark.parametrize("content", ["a,b\n1,2\n", '{"name": "mine"}', b"\xff\x00"])
def test_file_that_is_no_sidecar_is_never_replaced(cli, content):
    before = Path(write("mine.json", content)).read_bytes()
    assert "not a sidecar" in cli("fit", "train.csv", "-o", "mine.json", "--force", code=1).err
    assert Path("mine.json").read_bytes() == before


def test_data_is_not_written_to_a_sidecars_name(cli):
    assert "-p" in cli("fit-transform", "train.csv", "-o", "s.json", code=2).err


@pytest.mark.parametrize("options", [("--by", "y"), ("-s", "x,y=l2")])
def test_target_cannot_steer_the_features(cli, options):
    assert "target" in cli("fit", "train.csv", "-t", "y", *options, code=2).err


@pytest.mark.parametrize("policy", ["clip", "drop", "error"])
def test_out_of_range_never_acts_on_the_target(cli, policy):
    cli("fit", "train.csv", "-t", "y", "-s", "y=minmax", "-p", "s.json")
    table("new.csv", x=[4], y=[110])
    result = cli("transform", "new.csv", "-p", "s.json", "--out-of-range", policy)
    assert result.numbers("y") == [2]


def test_columns_are_matched_by_name(cli):
    cli("fit", "train.csv", "-m", "minmax", "-p", "s.json")
    table("new.csv", y=[35], extra=["007"], x=[9])
    assert cli("transform", "new.csv", "-p", "s.json").out == "y,extra,x\n0.5,007,1.0\n"


def test_only_the_target_may_be_absent(cli):
    cli("fit", "train.csv", "-m", "minmax", "-t", "y", "-s", "y=log", "-p", "s.json")
    assert cli("transform", table("x.csv", x=[9]), "-p", "s.json").numbers("x") == [1]
    assert "needs: x" in cli("transform", table("y.csv", y=[9]), "-p", "s.json", code=1).err


def test_headerless_sidecar_holds_the_field_count(cli):
    cli("fit", write("bare.csv", "2,10\n4,30\n"), "--no-header", "-m", "minmax", "-p", "s.json")
    assert "3 fields" in cli("transform", write("a.csv", "1,2,3\n"), "-p", "s.json", code=1).err
    named = write("named.csv", "a,b\n3,30\n")
    assert cli("transform", named, "-p", "s.json", "--header", 1).out == "a,b\n0.5,1.0\n"


@pytest.mark.parametrize("output", ["test.csv", "./test.csv", "soft.csv", "hard.csv", "scaler"])
def test_output_that_is_an_input_is_refused(cli, output):
    cli("fit", "train.csv", "-p", "scaler")
    os.symlink("test.csv", "soft.csv")
    os.link("test.csv", "hard.csv")
    before = Path(output).read_bytes()
    assert "also an input" in cli("transform", "test.csv", "-p", "scaler", "-o", output, code=2).err
    assert Path(output).read_bytes() == before


def test_output_that_is_redirected_input_is_refused(cli):
    cli("fit", "train.csv", "-p", "s.json")
    with open("test.csv") as stdin:
        result = spawn("transform", "-", "-p", "s.json", "-o", "test.csv", stdin=stdin, code=2)
    assert "also an input" in result.err


@pytest.mark.parametrize(
    ("params", "output"), [("train.csv", "out"), ("out", "out"), ("-", "-"), ("/dev/stdout", "-")]
)
def test_sidecar_needs_a_place_of_its_own(cli, params, output):
    assert cli("fit-transform", "train.csv", "-p", params, "-o", output, code=2).out == ""


def test_file_in_a_held_out_folder_does_not_replace_a_sidecar(cli):
    for split in ("train", "test"):
        write(f"data/{split}/p.csv", "x\n2\n5\n")
    cli("fit", "data/train/p.csv", "-p", "s.json")
    assert "held out" in cli("fit", "data/test/p.csv", "-p", "s.json", code=1).err


def test_refit_on_other_rows_gets_a_note(cli):
    write("all.csv", "x,s\n2,a\n5,b\n")
    cli("fit", "all.csv", "--where", "s=a")
    assert "fitted on all.csv where s=a" in cli("fit", "all.csv").err


def split_file(kind, labels):
    frame = pd.DataFrame({"x": np.arange(len(labels)) * 1.5, "fold": 1, "part": labels})
    if kind == "categorical":
        frame = frame.astype({"part": "category"})
    if kind != "frame":
        frame.to_csv("all", index=False) if kind == "csv" else frame.to_parquet("all")
    return frame if kind == "frame" else "all"


@pytest.mark.parametrize("kind", ["csv", "parquet", "categorical", "frame"])
@pytest.mark.parametrize(
    ("train", "held"),
    [
        ("train", "test"),
        ("TRAIN", "val"),
        ("Training", "PublicTest"),
        ("train", "dev"),
        ("train", "test_ood"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"columns": "x"}, {"by": "part"}, {"where": "fold=1"}])
def test_a_column_of_splits_must_be_given_to_where(blocks, kind, train, held, options):
    blocks(20_000)
    data = split_file(kind, [train] * 6000 + [held])
    with pytest.raises(featscale.FeatscaleError, match=f"--where part={train}\n"):
        featscale.fit(data, **options)
    assert "6,000 rows" in featscale.fit(data, where=f"part={train}").notes[0]
    assert "6,001 rows" in featscale.fit(data, force=True, **options).notes[0]


@pytest.mark.parametrize(
    "labels",
    [
        ["control", "test"],
        ["train", "bus", "car"],
        ["train station", "test drive"],
        ["train", "test", *"abcdefgh"],
        ["train", "train"],
    ],
)
def test_other_columns_of_words_are_no_splits(cli, labels):
    assert "held" not in cli("fit", split_file("csv", labels), "-p", "s.json").err


def test_training_and_validation_rows_may_be_chosen_together(cli):
    data = split_file("csv", ["train", "val", "test"])
    assert "on 2 rows" in cli("fit", data, "--where", "part!=test", "-p", "s.json").err
    assert "--where part=train" in cli("fit", data, "--where", "part!=val", code=1).err


def test_rows_that_are_flagged_as_test_do_not_replace_a_sidecar(cli):
    command = "fit", table("all.csv", x=[2, 4, 9], is_test=[False, False, True]), "--where"
    cli(*command, "is_test=false")
    assert "held out" in cli(*command, "is_test=true", code=1).err


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("is_test", "false", "true"),
        ("is_test", "no", "yes"),
        ("is_train", 1, 0),
        ("train", "T", "F"),
    ],
)
def test_nor_do_they_under_other_spellings_of_the_flag(cli, name, train, test):
    command = "fit", table("all.csv", x=[2, 4, 9], **{name: [train, train, test]}), "--where"
    cli(*command, f"{name}={train}")
    assert "held out" in cli(*command, f"{name}={test}", code=1).err


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_flag_is_seen_through_gaps_and_letter_case(cli, gap):
    data = table("all.csv", x=[1.5, 2.5, 3.5, 90], is_test=["no", "No", gap, "yes"])
    assert "pass --where is_test=No --where is_test=no\n" in cli("fit", data, code=1).err


@pytest.mark.parametrize(
    "names",
    [
        ("ab_test_train", "ab_test_test"),
        *(
            ("train", held)
            for held in ("testset", "testing", "Xtest", "heldout", "hold_out", "dev", "testdf")
        ),
        ("2024/data", "2024/TEST_DATA"),
        ("train/train", "val/train"),
        ("split=train/mode=train/p", "split=test/mode=train/p"),
        ("train", "test_scaled_by_train"),
    ],
)
def test_more_names_of_held_out_files_are_not_pooled(cli, names):
    for name in names:
        table(f"data/{name}.csv", x=[2, 4])
    assert f"data/{names[1]}.csv is held out" in cli("fit", "data", code=1).err
    cli("fit", "data", "--force")


@pytest.mark.parametrize(
    "names", [("train", "latest", "contest", "values"), ("ab_test_1", "ab_test_2"), ("dev", "ops")]
)
def test_harmless_names_are_pooled(cli, names):
    for name in names:
        table(f"data/{name}.csv", x=[2, 4])
    cli("fit", "data")


@pytest.mark.parametrize(
    "held", ["data/test/2024/p.csv", "data/val_2024/eu/p.csv", "data/dev/p.csv"]
)
def test_a_held_out_folder_further_up_does_not_replace_a_sidecar(cli, held):
    cli("fit", table("data/train/2024/p.csv", x=[2, 4]), "-p", "s.json")
    assert "held out" in cli("fit", table(held, x=[5, 7]), "-p", "s.json", code=1).err
    cli("fit", held, "-p", "s.json", "--force")


@pytest.mark.parametrize("condition", ["part=test", "part!=train"])
def test_held_out_rows_do_not_replace_a_sidecar(cli, condition):
    command = (
        "fit",
        split_file("csv", ["train", "test"] * 2 + ["unlabelled"]),
        "-p",
        "s.json",
        "--where",
    )
    cli(*command, "part=train")
    assert "held out" in cli(*command, condition, code=1).err
    cli(*command, condition, "--force")


def test_the_test_arm_of_an_experiment_replaces_a_sidecar(cli):
    for arm in ("control", "test"):
        cli("fit", split_file("csv", ["control", "test"] * 2), "-ps.json", "--where", f"part={arm}")


@pytest.mark.parametrize("folder", ["test", "test/project"])
def test_a_project_may_lie_below_a_folder_called_test(cli, monkeypatch, folder):
    os.makedirs(folder)
    monkeypatch.chdir(folder)
    for name in ("may.csv", "june.csv", "data/july.csv"):
        assert "held" not in cli("fit", table(name, x=[2, 4]), "-p", "s.json").err


def test_no_guard_objects_to_a_public_file(cli, corpus):
    paths = [path for path in sorted(corpus.rglob("*")) if path.is_file()]
    fitted = 0
    for path in paths:
        result = cli("fit", path, "-p", "s.json", code=None)
        if "--no-header" in result.err:
            result = cli("fit", path, "-p", "s.json", "--no-header", code=None)
        fitted += result.code == 0
        alarms = ("held", "splits", "unclear", "totals", "like a title", "table, whose", "comma (")
        # One of them is a test set, and is called so.
        assert any(alarm in result.err for alarm in alarms) == (path.suffix == ".test"), path
    assert fitted >= 40


@pytest.mark.parametrize(
    ("name", "cells", "condition"),
    [
        ("is_test", [False, False, True], "is_test=false"),
        ("IsTrain", [1, 1, 0], "IsTrain=1"),
        ("is_holdout", [0, 0, 1], "is_holdout=0"),
        ("is_test_", [0, 0, 1], "is_test_=0"),
        ("isTest2", [0, 0, 1], "isTest2=0"),
        ("is_test", ["No", "No", "Yes"], "is_test=No"),
        ("train", [True, True, False], "train=true"),
        ("train", ["T", "T", "F"], "train=T"),
        ("split", [b"train", b"train", b"test"], "split=train"),
    ],
)
def test_splits_as_flags_or_bytes_are_refused(cli, name, cells, condition):
    frame = pd.DataFrame({"x": [1.5, 2.5, 90.0], name: cells})
    with pytest.raises(featscale.FeatscaleError, match="all those splits"):
        featscale.fit(frame)
    frame.to_parquet("all.parquet")
    assert f"--where {condition}\n" in cli("fit", "all.parquet", code=1).err
    cli("fit", "all.parquet", "--where", condition, "-p", "s.json")
    assert read_json("s.json")["profiles"]["x"]["mean"] == 2


def test_a_flag_that_names_no_split_is_fitted_whole(cli):
    cli("fit", table("a.csv", x=[1.5, 2.5], is_valid=[0, 1], is_tested=[0, 1], is_test=[0, 0]))
    cli("fit", table("trips.csv", x=[1.5, 2.5], train=[0, 1], training=["yes", "no"]))
    cli("fit", table("lines.csv", x=[1.5, 2.5, 3.5], train=["A", "F", "T"]))
    assert read_json("a.scaler.json")["source"]["rows"] == 2


def test_splits_in_the_index_of_a_frame_are_refused():
    parts = {"train": pd.DataFrame({"x": [1.5, 2.5]}), "test": pd.DataFrame({"x": [90.0]})}
    both = pd.concat(parts)
    for frame in (both, both.droplevel(1)):
        with pytest.raises(featscale.FeatscaleError, match=r"index .* has train, test"):
            featscale.fit(frame)
    assert featscale.fit(both.loc[["train"]]).transform({"x": 2.0}) == {"x": 0}
    assert featscale.fit(both, force=True).methods == {"x": "standard"}


@pytest.mark.parametrize("name", ["split", "dataSplit", "Data Set"])
def test_a_column_named_for_splits_is_watched_below_unlabelled_rows(cli, name):
    labels = [None] * 20_000 + ["train", "test"]
    table("rows.csv", x=[row / 2 for row in range(len(labels))], **{name: labels})
    assert "=train" in cli("fit", "rows.csv", code=1).err


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("name", "train", "test", "where", "rows"),
    [
        ("is_test", None, 1, [], 40),
        ("is_train", 1, None, [], 40),
        ("split", "train", None, [], 40),
        ("split", None, "test", [], 40),
        ("kfold", np.arange(40) % 10, None, ["--where", "kfold!=0"], 36),
        ("fold_id", np.arange(40), None, ["--where", "fold_id!=0"], 39),
    ],
)
def test_a_split_that_only_one_side_names_must_be_chosen(
    cli, blocks, kind, name, train, test, where, rows
):
    blocks(200)
    sides = pd.DataFrame({"x": np.arange(40) / 2}), pd.DataFrame({"x": np.arange(9) / 2})
    named = (
        s if v is None else s.assign(**{name: v}) for s, v in zip(sides, (train, test), strict=True)
    )
    getattr(pd.concat(named), f"to_{kind}")(f"all.{kind}", index=False)
    refusal = cli("fit", f"all.{kind}", *where, code=1).err
    advice = shlex.split(refusal.partition("pass ")[2])[:2]
    assert f"on {rows} rows" in cli("fit", f"all.{kind}", *where, *advice).err


def test_rows_without_a_fold_that_are_left_out_anyway_are_no_leak(cli):
    table("all.csv", x=[0.5, 1.5, 2.5, 9], fold=[0, 1, 2, None], split=["train"] * 3 + ["test"])
    assert "on 2 rows" in cli("fit", "all.csv", "--where", "fold!=0", "--where", "split=train").err


@pytest.mark.parametrize("name", ["body_part", "usage", "mode"])
def test_gaps_in_an_ordinary_column_pass_a_condition(cli, name):
    table("all.csv", x=[0.5, 1.5, 2.5, 9], **{name: ["head", "arm", "None", None]})
    assert "on 3 rows" in cli("fit", "all.csv", "--where", f"{name}!=head").err


def test_a_sidecar_that_appears_during_a_run_is_guarded_too(cli):
    table("test.csv", x=range(50_000))
    os.mkfifo("slow")
    command = [*COMMAND, "fit-transform", "test.csv", "-c", "x", "-p", "s.json", "-o", "slow"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run, open("slow") as pipe:
        cli("fit", "train.csv", "-p", "s.json")  # The pipe is full, so the other run waits.
        pipe.read()
        assert b"held out by name" in run.stderr.read()
    assert source_of("s.json") == "train.csv"


def test_rows_that_are_all_labelled_as_held_out_count_as_held_out(cli):
    days = ["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"]
    data = table("all.csv", split=["train", "train", "test", "test"], day=days, x=[2, 4, 7, 9])
    assert "held-out" not in cli("fit", data, "--where", "day<2024-03-01").err
    assert "held out" in cli("fit", data, "--where", "day>=2024-03-01", code=1).err


@pytest.mark.parametrize("label", [{"is_test": True}, {"is_train": 0}, {"subset": ["val", "dev"]}])
def test_a_table_labelled_as_held_out_replaces_no_sidecar(cli, label):
    pd.DataFrame({"x": [2.5, 4], **label}).to_csv("b.csv", index=False)
    cli("fit", "train.csv", "-p", "s.json")
    assert "held out" in cli("fit", "b.csv", "-p", "s.json", code=1).err


def test_a_held_out_label_counts_under_where_too_but_dev_alone_does_not(cli):
    cli("fit", "train.csv", "-p", "s.json")
    data = table("b.csv", x=[2.5, 4], split=["test"] * 2)
    assert "held out" in cli("fit", data, "-p", "s.json", "--where", "split=test", code=1).err
    assert "replaced" in cli("fit", table("c.csv", x=[2.5, 4], dataset=["dev"] * 2), "-ps.json").err


@pytest.mark.parametrize(
    ("held", "other"), [("holdout.csv", "data.csv"), ("pretrained_test.csv", "train.csv")]
)
def test_the_advice_for_two_sources_never_fits_the_held_out_one(cli, held, other):
    assert f"featscale fit {other} " in cli("fit", held, other, code=2).err
