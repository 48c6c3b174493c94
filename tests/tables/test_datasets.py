"""A directory or glob is one input, and its output is a directory of the same shape."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import read_json, spawn, table, write

from featscale.tables.location import Location
from featscale.tables.staging import StagedDirectory, commit

FRAME = pd.DataFrame({"x": np.random.default_rng(2).normal(5, 3, 600), "k": list("abc") * 200})


def standard(x, by=None):
    by = x if by is None else by
    return (x - np.mean(by)) / np.std(by)


def tree(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def data_files(folder):
    return sorted(name for name in tree(folder) if not name.startswith("_featscale"))


@pytest.fixture
def hive():
    FRAME.to_parquet("data", partition_cols=["k"], basename_template="part-{i}.parquet")
    return FRAME.sort_values("k", kind="stable")


@pytest.fixture
def parts():
    table("data/a.csv", x=[2, 4])
    table("data/b.csv", x=[10])


@pytest.mark.parametrize("source", ["data", "data/", "data/*", "data/k=?/*.parquet", "data/**/p*"])
def test_files_are_fitted_as_one(cli, hive, source):
    cli("fit-transform", source, "-p", "s.json", "-o", "out")
    assert data_files("out") == data_files("data")
    np.testing.assert_allclose(pd.read_parquet("out").x, standard(hive.x), atol=1e-12)


@pytest.mark.parametrize(
    ("source", "sidecar"),
    [
        ("data/", "data.scaler.json"),
        ("data/*.csv", "data.scaler.json"),
        ("data/a*.csv", "data/a.scaler.json"),
    ],
)
def test_default_sidecar(cli, parts, source, sidecar):
    cli("fit", source)
    assert list(Path().rglob("*.json")) == [Path(sidecar)]


def test_glob_in_the_current_folder_keeps_its_sidecar_there(cli, parts, monkeypatch):
    monkeypatch.chdir("data")
    cli("fit", "*.csv")
    assert read_json("data.scaler.json")["source"]["rows"] == 3


def test_partition_key_in_where(cli, hive):
    cli("fit-transform", "data", "--where", "k=b", "-o", "out")
    expected = standard(hive.x, hive.x[hive.k == "b"])
    np.testing.assert_allclose(pd.read_parquet("out").x, expected, atol=1e-12)


def test_partition_key_in_by_matches_a_column_elsewhere(cli, hive):
    cli("fit-transform", "data", "--by", "k", "-o", "out")
    expected = hive.groupby("k").x.transform(standard)
    np.testing.assert_allclose(pd.read_parquet("out").x, expected, atol=1e-12)
    hive.to_csv("flat.csv", index=False)
    flat = cli("transform", "flat.csv", "-p", "data.scaler.json")
    np.testing.assert_allclose(flat.numbers("x"), expected, atol=1e-12)


def test_escaped_partition_value(cli):
    table("data/city=New%20York/part.csv", x=[2, 4])
    table("data/city=__HIVE_DEFAULT_PARTITION__/part.csv", x=[5, 6, 7])
    cli("fit", "data", "--where", "city=New York")
    assert read_json("data.scaler.json")["source"]["rows"] == 2


def test_marker_files_are_skipped(cli, parts):
    for name in ("_SUCCESS", ".a.csv.crc", "a.csv.crc", "_temporary/0/c.csv", "README.md"):
        write(f"data/{name}", "x\n1000\n")
    write("data/part-00002.csv", "")
    cli("fit-transform", "data", "-m", "minmax", "-o", "out")
    assert data_files("out") == ["a.csv", "b.csv"]
    assert tree("out")["b.csv"] == b"x\n1.0\n"


@pytest.mark.parametrize("name", ["empty.csv", "empty.parquet"])
def test_file_without_rows_keeps_its_place(cli, name):
    os.mkdir("data")
    typed = FRAME.astype({"k": "string"})  # An empty column of objects would have no type.
    for frame, path in ((typed[:0], f"data/{name}"), (typed, f"data/full-{name}")):
        frame.to_csv(path, index=False) if name.endswith("csv") else frame.to_parquet(path)
    cli("fit-transform", "data", "-o", "out", "--format", "parquet")
    assert pd.read_parquet("out/empty.parquet").shape == (0, 2)
    np.testing.assert_allclose(pd.read_parquet("out").x, standard(FRAME.x), atol=1e-12)


def test_disagreeing_columns_name_both_files(cli, parts):
    table("data/c.csv", x=[1], z=[2])
    error = cli("fit", "data", code=1).err
    assert "data/a.csv and data/c.csv have different columns: only one has z" in error


def test_mixed_formats_name_both_files(cli, parts):
    FRAME[["x"]].to_parquet("data/c.parquet")
    assert "data/a.csv and data/c.parquet" in cli("fit", "data", code=1).err


def test_delta_table_is_refused(cli, hive):
    write("data/_delta_log/00000000000000000000.json", "{}")
    assert "Delta table" in cli("fit", "data", code=1).err


@pytest.mark.parametrize("source", ["data", "data/*.parquet", "absent/*.csv"])
def test_nothing_to_read(cli, source):
    write("data/_SUCCESS", "")
    assert f"{source} has no data files" in cli("fit", source, code=1).err


def test_integers_in_one_file_and_floats_in_another(cli):
    os.mkdir("data")
    pd.DataFrame({"x": [2, 4]}).to_parquet("data/a.parquet")
    pd.DataFrame({"x": [2.5]}).to_parquet("data/b.parquet")
    cli("fit-transform", "data", "-m", "minmax", "-o", "out")
    assert pd.read_parquet("out").x.tolist() == [0, 1, 0.25]


def test_each_file_keeps_its_column_order(cli):
    table("data/a.csv", x=[2, 4], y=[10, 20])
    table("data/b.csv", y=[50], x=[10])
    cli("fit-transform", "data", "-m", "minmax", "-o", "out")
    assert tree("out")["a.csv"] == b"x,y\n0.0,0.0\n0.25,0.25\n"
    assert tree("out")["b.csv"] == b"y,x\n1.0,1.0\n"


def test_types_are_found_in_files_whose_columns_are_in_another_order(cli):
    table("data/a.csv", x=[2, 4], count=[7, 8], word=["u, v", "v"], flag=["true", "false"])
    table("data/b.csv", flag=["false"], word=["w, z"], count=[9], x=[10])
    cli("fit-transform", "data", "-c", "x", "-o", "out", "--format", "parquet")
    found = pd.read_parquet("out/b.parquet").drop(columns="x")
    assert found.to_dict("records") == [{"flag": False, "word": "w, z", "count": 9}]


@pytest.mark.parametrize("key", ["store", "split"])
@pytest.mark.parametrize("command", ["fit-transform", "transform"])
def test_a_key_that_is_in_both_the_folder_and_the_file(cli, key, command):
    names = ["train", "test"] if key == "split" else ["a", "b"]
    frame = pl.DataFrame({key: np.repeat(names, 2), "x": [1.5, 2.5, 4.5, 9.5]})
    frame.write_parquet("data", partition_by=key)
    options = ["--where", "split=train"] if key == "split" else ["--by", "store"]
    cli("fit", "data", "-ps.json", *options)
    cli(command, "data", "-ps.json", "-o", "out", *options * (command != "transform"))
    found = pl.read_parquet("out/**/*.parquet").sort(key, descending=key == "split")
    assert found[key].to_list() == frame[key].to_list()
    assert found["x"].to_list() == ([-1, 1, 5, 15] if key == "split" else [-1, 1, -1, 1])


def test_splits_that_are_in_both_the_folder_and_the_file_are_not_pooled(cli):
    frame = pl.DataFrame({"split": ["train", "train", "test"], "x": [1.5, 2.5, 4.5]})
    frame.write_parquet("data", partition_by="split")
    assert "is held out by name" in cli("fit", "data", code=1).err


def test_an_index_that_only_some_files_store_is_named_as_the_cause(cli):
    frame = pd.DataFrame({"x": np.arange(6) / 2})
    os.mkdir("data")
    frame[:3].to_parquet("data/a.parquet")
    frame.iloc[[3, 5, 4]].to_parquet("data/b.parquet")
    assert "index=False" in cli("fit", "data", code=1).err


def test_converted_files_share_one_schema(cli):
    table("data/a.csv.gz", x=[2, 4], code=["7", "8"])
    table("data/b.csv", x=[10], code=["007"])
    cli("fit-transform", "data", "-o", "out", "--format", "parquet")
    assert data_files("out") == ["a.parquet", "b.parquet"]
    assert pl.read_parquet("out")["code"].to_list() == ["7", "8", "007"]


def test_output_opens_in_other_tools(cli, hive):
    cli("fit-transform", "data", "-o", "out")
    cli("fit-transform", "data", "-o", "text", "--format", "csv")
    for x in (
        pd.read_parquet("out").x,
        pl.read_parquet("out")["x"],
        pl.scan_csv("text").collect()["x"],
        duckdb.sql("FROM 'out/**/*.parquet'").df().x,
        duckdb.sql("FROM 'text/**/*.csv'").df().x,
    ):
        np.testing.assert_allclose(np.sort(x), np.sort(standard(hive.x)), atol=1e-12)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_any_number_of_jobs_gives_the_same_directory(cli, blocks, form):
    FRAME.assign(k=list("abcd") * 150).to_parquet("data", partition_cols=["k"])
    blocks(600)
    for jobs in (1, 2, 3):  # Two workers get whole files; three share each file's blocks.
        cli("fit-transform", "data", "-o", f"out{jobs}", "--format", form, "-j", jobs)
    assert tree("out1") == tree("out2") == tree("out3")


def test_own_directory_is_replaced_whole(cli, parts):
    cli("fit-transform", "data", "-o", "out")
    os.rename("data/b.csv", "data/c.csv")
    cli("fit-transform", "data", "-o", "out")
    assert data_files("out") == ["a.csv", "c.csv"]
    os.remove("out/a.csv")
    cli("fit-transform", "data", "-o", "out")
    assert data_files("out") == ["a.csv", "c.csv"]
    assert sorted(os.listdir()) == ["data", "data.scaler.json", "out"]


@pytest.mark.parametrize("ours", [True, False])
def test_directory_with_other_files_is_refused(cli, parts, ours):
    if ours:
        cli("fit-transform", "data", "-o", "out")
        write("out/notes.txt", "mine")
    else:
        shutil.copytree("data", "out")
    before = tree(".")
    assert "did not write" in cli("fit-transform", "data", "-o", "out", code=1).err
    assert tree(".") == before


def test_failed_run_keeps_the_earlier_directory(cli, parts):
    cli("fit-transform", "data", "-o", "out")
    table("data/c.csv", x=["12k"])
    before = tree(".")
    error = cli("transform", "data", "-p", "data.scaler.json", "-o", "out", code=1).err
    assert 'data/c.csv, line 2, column "x"' in error
    assert tree(".") == before
    assert sorted(os.listdir()) == ["data", "data.scaler.json", "out"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "Name it with -o"),
        (("-o", "data"), "overlaps"),
        (("-o", "data/scaled"), "overlaps"),
        (("-o", "out", "-p", "out/s.json"), "beside the directory"),
    ],
)
def test_output_needs_a_directory_of_its_own(cli, parts, options, message):
    assert message in cli("fit-transform", "data", *options, code=2).err
    assert os.listdir() == ["data"]


def test_symlink_to_the_output_survives(cli, parts):
    os.mkdir("real")
    os.symlink("real", "out")
    cli("fit-transform", "data", "-o", "out")
    assert Path("out").is_symlink()
    assert data_files("real") == ["a.csv", "b.csv"]


def test_runs_at_once_leave_one_whole_directory():
    names = ["k=1/a.csv", "k=2/a.csv"]

    def run(_):
        with StagedDirectory(Location.of("out"), names) as staged:
            for name in names:
                write(staged.child(name).path, name)
            commit(staged)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, range(150)))
    assert os.listdir() == ["out"]
    assert data_files("out") == names


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_many_small_files_give_the_same_bytes_for_any_jobs(cli, blocks, kind):
    blocks(4000)
    Path("many").mkdir()
    for number in range(70):
        frame = pd.DataFrame({"x": [number * 0.37 + i * i for i in range(40)]})
        getattr(frame, f"to_{kind}")(f"many/part-{number:02}.{kind}", index=False)
    outputs = []
    for jobs in (1, 2):
        cli("fit-transform", "many", "-m", "robust", "-o", "out", "-j", jobs)
        files = [Path("many.scaler.json"), *sorted(Path("out").iterdir())]
        outputs.append([path.read_bytes() for path in files])
    assert outputs[0] == outputs[1]
    assert len(outputs[0]) == 72


def test_an_empty_hive_file_is_skipped_and_a_hidden_table_is_noted(cli, parts):
    write("data/000001_0", "")
    write("data/_SUCCESS", "")
    write("data/_temporary/_c.csv", "x\n1\n")
    before = cli("fit", "data").err
    assert "skipped" not in before
    table("data/_other.csv", x=[1e9])
    note, *rest = cli("fit", "data").err.splitlines(keepends=True)
    assert "skipped _other.csv in data" in note
    assert "".join(rest) == before


def test_a_named_pipe_in_a_dataset_is_refused(parts):
    os.mkfifo("data/c.csv")
    assert "data/c.csv is a pipe" in spawn("fit", "data", code=1).err


@pytest.fixture
def scaled(cli):
    """The dataset raw, its sidecar p.json, and its output out."""
    for name in "ab":
        table(f"raw/k={name}/part.csv", x=[0.5, 2.5])
    cli("fit-transform", "raw", "-p", "p.json", "-o", "out")


@pytest.mark.parametrize("data", ["raw", "raw/**/*.csv"])
def test_an_output_among_the_raw_files_is_not_pooled_with_them(cli, scaled, data):
    os.rename("out", "raw/out")
    assert "featscale wrote raw/out" in cli("fit", data, "-p", "q.json", code=1).err
    cli("inverse", "raw/out", "-p", "p.json", "-o", "back")


def test_a_private_output_stays_private(cli, scaled):
    modes = {"out": 0o700, "out/k=a": 0o750, "out/k=b/part.csv": 0o600}
    for path, mode in modes.items():
        os.chmod(path, mode)
    cli("transform", "raw", "-p", "p.json", "-o", "out")
    assert {path: os.stat(path).st_mode & 0o777 for path in modes} == modes


def test_an_output_may_not_replace_the_files_that_the_input_links_to(cli, scaled):
    os.mkdir("view")
    os.symlink("../out/k=a/part.csv", "view/part.csv")
    assert "overlaps" in cli("inverse", "view", "-p", "p.json", "-o", "out", code=2).err


def test_an_export_may_not_replace_data(cli, scaled):
    assert "like data" in cli("export", "p.json", "-o", "raw/k=a/part.csv", code=2).err


def test_a_link_to_a_scaled_file_is_not_pooled_with_raw_ones(cli, scaled):
    os.symlink("../../out/k=a/part.csv", "raw/k=a/link.csv")
    assert "featscale wrote" in cli("fit", "raw", "-p", "q.json", code=1).err


@pytest.mark.parametrize(("target", "link"), [("v2", "latest"), ("v2/a.csv", "b.csv")])
def test_a_link_does_not_have_rows_counted_twice(cli, target, link):
    table("data/v1/a.csv", x=[2, 4])
    table("data/v2/a.csv", x=[5, 9])
    os.symlink(target, f"data/{link}")
    assert "are the same file" in cli("fit", "data", code=1).err
    cli("fit", "data/v*", "-p", "s.json")
    assert read_json("s.json")["source"]["rows"] == 4


def test_two_links_to_one_folder_elsewhere_are_refused(cli):
    table("store/v2/a.csv", x=[5, 9])
    os.mkdir("data")
    os.symlink("../store/v2", "data/v2")
    os.symlink("v2", "data/latest")
    assert "are the same file" in cli("fit", "data", code=1).err


def test_equal_files_may_be_links_into_one_cache(cli):
    cached = os.path.abspath(table("data/.cache/9f", x=[2, 4]))
    for folder in ("data/k=a", "data/k=b"):
        os.makedirs(folder)
        os.symlink(cached, f"{folder}/part.csv")
    cli("fit", "data")
    assert read_json("data.scaler.json")["source"]["rows"] == 4
    os.symlink("part.csv", "data/k=a/latest.csv")
    assert "are the same file" in cli("fit", "data", code=1).err


@pytest.mark.parametrize("name", ["_featscale-old/notes.txt", "_featscale-notes.txt"])
def test_a_name_that_only_starts_like_the_marker_is_not_one(cli, name):
    table("data/a.csv", x=[2, 4])
    own = [write("mine/a.csv", "mine"), write(f"mine/{name}", "mine")]
    assert "did not write" in cli("fit-transform", "data", "-o", "mine", code=1).err
    assert [Path(path).read_text() for path in own] == ["mine", "mine"]
