"""No one file or row group speaks for the rest, whose types and keys may differ from its own."""

import os

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import table, write

import featscale


def save(*frames):
    os.mkdir("data")
    for number, frame in enumerate(frames):
        pd.DataFrame(frame).to_parquet(f"data/{number}.parquet")


@pytest.mark.parametrize(
    "keys", [["1.1", "1.10", "2"], ["7", "007", "A7"], ["12000", "12E3", "05"]]
)
def test_folders_that_are_not_all_integers_are_text(cli, keys):
    for number, key in enumerate(keys):
        table(f"data/v={key}/a.csv", x=[100 * number + 0.5, 100 * number + 1.5])
    cli("fit-transform", "data", "--by", "v", "-o", "out")
    for key in keys:
        assert pd.read_csv(f"out/v={key}/a.csv").x.tolist() == [-1, 1]
    assert "on 2 rows" in cli("fit", "data", "--where", f"v={keys[0]}").err


def test_a_key_that_the_files_store_as_text_is_no_integer(cli):
    frame = pl.DataFrame({"v": ["7", "7", "007", "007"], "x": [1.5, 3, 100, 300]})
    frame.write_parquet("data", partition_by="v")
    assert "on 2 rows" in cli("fit", "data", "--where", "v=7").err
    assert "in 2 groups" in cli("fit", "data", "--by", "v").err


@pytest.mark.parametrize("rows", [0, 1, 5000])
@pytest.mark.parametrize("null", [None, np.nan])
def test_splits_are_found_after_a_file_that_has_none(cli, rows, null):
    labelled = {"x": np.arange(4) / 2, "split": ["train"] * 3 + ["test"]}
    save({"x": np.ones(rows), "split": np.full(rows, null)}, labelled)
    assert "--where split=train" in cli("fit", "data", code=1).err


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("null", [None, np.nan])
@pytest.mark.parametrize(
    ("values", "scaled"),
    [
        (["12345", "54321"], False),
        (pd.date_range("2024-01-01", periods=2), False),
        ([0.5, 2], True),
    ],
)
def test_a_file_with_no_value_in_a_column_has_no_say_on_its_type(order, null, values, scaled):
    save(*[{"x": [0.5, 1.5], "c": values}, {"x": [2.5, 3.5], "c": [null, null]}][::order])
    assert list(featscale.fit("data").methods) == ["x", "c"][: 1 + scaled]


@pytest.mark.parametrize("statistics", [True, False])
@pytest.mark.parametrize("blank", [[np.nan] * 2, pa.nulls(2, pa.float64())])
@pytest.mark.parametrize("kind", [pa.string(), pa.dictionary(pa.int8(), pa.string())])
def test_a_column_without_a_value_is_found_whatever_its_statistics(statistics, blank, kind):
    os.mkdir("data")
    for number, zips in enumerate([blank, pa.array(["12345", "54321"], kind)]):
        rows = pa.table({"x": [number, 2.5], "c": zips})
        pq.write_table(rows, f"data/{number}.parquet", write_statistics=statistics)
    assert list(featscale.fit("data").methods) == ["x"]


def test_dropping_rows_gives_every_file_its_index(cli):
    frame = pd.DataFrame({"x": [0.5, 9, 1.5, 2.5, 9, 1]})
    save(frame[:3], frame[3:])
    cli(
        "fit-transform",
        "data",
        "-cx",
        "--where=x<5",
        "--out-of-range",
        "drop",
        "-ps.json",
        "-o",
        "out",
    )
    assert len(pl.read_parquet("out/*.parquet")) == 4
    cli("inverse", "out", "-ps.json", "-o", "back")
    assert pd.read_parquet("back").x.to_dict() == pytest.approx({0: 0.5, 2: 1.5, 3: 2.5, 5: 1})


def test_a_key_of_some_folders_that_is_a_column_of_other_files_is_refused(cli):
    table("data/a.csv", x=[0.5], year=[2023])
    table("data/year=2024/b.csv", x=[1.5])
    assert "year is a folder's key for one" in cli("fit", "data", code=1).err


@pytest.fixture
def chunked():
    """Each chunk has 50 labels of its own, under codes that hold only 127."""
    frames = (
        pd.DataFrame({"x": np.arange(100) + 0.5, "k": [f"{n}-{i % 50}" for i in range(100)]})
        for n in range(5)
    )
    tables = [pa.Table.from_pandas(f.astype({"k": "category"}), None, False) for f in frames]
    with pq.ParquetWriter("in.parquet", tables[0].schema) as writer:
        for each in tables:
            writer.write_table(each)
    return pa.concat_tables(tables)


@pytest.mark.parametrize(
    "options", ["-o o.csv", "-o o.parquet", "-o o.parquet --out-of-range drop"]
)
def test_row_groups_with_more_labels_than_their_codes_hold(cli, chunked, options):
    cli("fit-transform", "in.parquet", "--by", "k", *options.split())
    found = pd.read_csv("o.csv") if "csv" in options else pd.read_parquet("o.parquet")
    assert found.k.tolist() == chunked["k"].to_pylist()
    assert found.x.tolist() == ([-1] * 50 + [1] * 50) * 5


def test_chunks_in_memory_with_more_labels_than_their_codes_hold(chunked):
    scaler = featscale.fit(chunked, columns="x", by="k", where="x<51")
    found = scaler.transform(chunked, out_of_range="drop")
    labels = chunked["k"].to_pylist()
    assert found["k"].to_pylist() == [k for row, k in enumerate(labels) if row % 100 < 51]
    assert found.schema.field("k") == chunked.schema.field("k")


def test_a_witness_that_proves_to_be_text_has_no_say_under_any_separator():
    write("data/a.csv", "x,version\n1.5,a\n2.5,b\n")
    write("data/b.tsv", "x\tversion\n" + "1.250\t1.234,5\n" * 3000 + "2.750\tbeta\n" * 3000)
    assert featscale.fit("data").params["x"][0]["mean"] == pytest.approx(2)


def test_a_training_row_is_read_alike_later_whichever_file_it_was_in(cli):
    write("data/a.csv", "x,y\n1000.5,1.5\n2.125,2.5\n")
    write("data/b.tsv", "x\ty\n1.234,5\t1\n1.500\t2\n")
    assert "as 1500" in cli("fit", "data", "-m", "maxabs", "-ps.json").err
    for text, value in (("x\ty\n1.500\t2\n", 1500), ("x,y\n2.125,2.5\n", 2.125)):
        cli("transform", write("new.txt", text), "-ps.json", "-o", "new.parquet")
        assert pd.read_parquet("new.parquet").x[0] == pytest.approx(value / 1500)


def test_a_decimal_comma_in_one_file_proves_no_thousands_comma_in_another(cli):
    write("data/a.csv", "x;u\n1,5;0,5\n2,5;2,25\n")
    write("data/b.csv", 'x,u\n1.5,"101,102"\n2.5,"7,205"\n')
    cli("fit-transform", "data", "-cx", "-o", "out", "--format", "parquet")
    assert pd.read_parquet("out/b.parquet").u.tolist() == ["101,102", "7,205"]


@pytest.mark.parametrize("key", ["a", "c"])
def test_a_key_that_only_some_files_repeat_as_a_column(cli, key):
    table("data/g=b/1.csv", x=[0.5])
    table(f"data/g={key}/1.csv", x=[1.5], g=[key])
    cli("fit-transform", "data", "-o", "out", "--format", "parquet")
    assert pq.ParquetFile(f"out/g={key}/1.parquet").read().to_pydict() == {"x": [1], "g": [key]}


def test_a_column_called_split_is_watched_whatever_its_first_rows_hold(cli):
    table("all.csv", x=np.arange(5002) / 2, split=["unlabelled"] * 5000 + ["train", "test"])
    assert "--where split=train" in cli("fit", "all.csv", code=1).err
