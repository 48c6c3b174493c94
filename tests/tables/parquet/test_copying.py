"""Untouched chunks are copied as they are, and every reader finds them by the new footer."""

import random
from pathlib import Path

import duckdb
import fastparquet
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from featscale.tables.parquet import footer, thrift

ROWS = 6000
RANDOM = np.random.default_rng(0)
FLAT = pa.table(
    {
        "key": np.arange(ROWS),
        "word": RANDOM.choice(["north", "south", None], ROWS),
        "x": pa.array(np.arange(ROWS) * 4, mask=np.arange(ROWS) % 7 == 3),
        "tag": [f"tag{n}" for n in range(ROWS)],
        "few": RANDOM.integers(0, 4, ROWS).astype(np.float32),
    }
)
NESTED = FLAT.add_column(1, "pair", [[{"a": n, "b": [n, None]} for n in range(ROWS)]])
NESTED = NESTED.append_column("list", [[["u"] * (n % 3) for n in range(ROWS)]])


def with_pyarrow():
    pq.write_table(
        NESTED,
        "in.parquet",
        row_group_size=2048,
        write_page_index=True,
        write_page_checksum=True,
        data_page_size=1,
        write_batch_size=500,
        sorting_columns=[pq.SortingColumn(0), pq.SortingColumn(4)],
        bloom_filter_options={"tag": True, "x": True},
    )


WRITERS = {
    "pyarrow": with_pyarrow,
    "version 2 pages": lambda: pq.write_table(NESTED, "in.parquet", data_page_version="2.0"),
    "polars": lambda: pl.from_arrow(NESTED).write_parquet("in.parquet", row_group_size=2048),
    "duckdb": lambda: duckdb.from_arrow(NESTED).write_parquet("in.parquet", row_group_size=2048),
    "fastparquet": lambda: fastparquet.write(
        "in.parquet", FLAT.to_pandas(), row_group_offsets=2048, stats=True
    ),
}
READERS = {
    "pyarrow": lambda name, column, low: pq.read_table(name, filters=[(column, ">=", low)]),
    "polars": lambda name, column, low: (
        pl.scan_parquet(name).filter(pl.col(column) >= low).collect().to_arrow()
    ),
    "duckdb": lambda name, column, low: duckdb.sql(
        f"FROM '{name}' WHERE {column} >= ?", params=[low]
    ).to_arrow_table(),
}


def stored_chunks(name):
    data, metadata, chunks = Path(name).read_bytes(), pq.read_metadata(name), {}
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            stored = data[start : start + chunk.total_compressed_size]
            chunks.setdefault(chunk.path_in_schema, []).append(stored)
    return chunks


@pytest.mark.parametrize("writer", WRITERS)
# Whole row groups, a column at a time, and chunks that are joined from several blocks.
@pytest.mark.parametrize(("size", "suffix"), [(1 << 22, ""), (6000, "_z"), (1500, "")])
def test_output_reads_back_equal_also_through_a_filter(cli, blocks, writer, size, suffix):
    WRITERS[writer]()
    blocks(size)
    options = ["-s", "x,few=bounds:0:4", "-m", "none", *["--suffix", suffix] * bool(suffix)]
    cli("fit-transform", "in.parquet", "-o", "out.parquet", *options)
    before, after = stored_chunks("in.parquet"), stored_chunks("out.parquet")
    assert {leaf for leaf in after if after[leaf] != before.get(leaf)} == {
        "x" + suffix,
        "few" + suffix,
    }
    for read in READERS.values():
        for column, low in (("key", 0), ("key", 4500), ("tag", "tag5"), ("x", 2047 * 4)):
            expected = read("in.parquet", column, low).to_pydict()
            for name in ("x", "few"):
                expected[name + suffix] = [None if v is None else v / 4 for v in expected[name]]
            scaled = ("x" + suffix, low / 4) if column == "x" else (column, low)
            assert read("out.parquet", *scaled).to_pydict() == expected
    assert duckdb.sql("SELECT key FROM 'out.parquet' WHERE tag = 'tag4321'").fetchall() == [(4321,)]
    with open("out.parquet", "rb") as stream:
        fresh = fastparquet.ParquetFile(stream).to_pandas(["x" + suffix])
    assert fresh.iloc[8, 0] == 8


def test_statistics_of_joined_pieces_are_those_of_the_chunk(cli, blocks):
    pq.write_table(FLAT, "in.parquet")
    blocks(1500)
    cli("fit-transform", "in.parquet", "-o", "out.parquet", "-c", "x", "-m", "bounds:-8:-4")
    found = pq.read_metadata("out.parquet").row_group(0).column(2).statistics
    assert (found.min, found.max, found.null_count) == (2, ROWS + 1, FLAT["x"].null_count)


def test_no_claim_in_the_footer_is_left_stale(cli):
    with_pyarrow()
    cli("fit-transform", "in.parquet", "-o", "out.parquet", "-c", "x")
    group = pq.read_metadata("out.parquet").row_group(1)
    assert [column.column_index for column in group.sorting_columns] == [0]
    assert not any(group.column(i).has_offset_index for i in range(group.num_columns))
    filters = "SELECT count(bloom_filter_offset) FROM parquet_metadata('{}.parquet')"
    before, after = (duckdb.sql(filters.format(name)).fetchall()[0][0] for name in ("in", "out"))
    assert before > after == 0


@pytest.mark.parametrize("options", [["--by", "word"], ["-m", "l2"], ["--out-of-range", "drop"]])
def test_columns_that_need_each_other_are_written_alike(cli, blocks, options):
    with_pyarrow()
    command = "fit-transform", "in.parquet", "-c", "x,few", *options
    cli(*command, "-o", "whole.csv")
    blocks(3000)
    cli(*command, "-o", "out.parquet")
    expected = pd.read_csv("whole.csv")[["key", "x", "few"]]
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[list(expected)], expected)


def test_rows_are_counted_once_however_the_columns_are_split(cli, blocks):
    pq.write_table(FLAT[:100], "train.parquet")
    pq.write_table(FLAT, "in.parquet", row_group_size=1000)
    cli("fit", "train.parquet", "-c", "key,x,few", "-p", "s.json")
    notes = cli("transform", "in.parquet", "-p", "s.json", "-o", "out.parquet").err
    blocks(3000)
    assert cli("transform", "in.parquet", "-p", "s.json", "-o", "out.parquet").err == notes
    assert "6,000 rows" in notes


def test_a_damaged_footer_gets_a_clear_error_or_a_file_that_opens(cli):
    pq.write_table(NESTED[:50], "in.parquet", row_group_size=20, store_schema=False)
    cli("fit", "in.parquet", "-c", "x", "-p", "s.json")
    whole, rng, refused = Path("in.parquet").read_bytes(), random.Random(0), 0
    size = int.from_bytes(whole[-8:-4], "little")
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(rng.choice([1, 1, 3])):
            damaged[-9 - rng.randrange(size)] = rng.randrange(256)
        write("bad.parquet", bytes(damaged))
        result = cli("transform", "bad.parquet", "-ps.json", "-oout.parquet", code=None)
        refused += result.code != 0
        if result.code:
            assert "bad.parquet" in result.err
        else:
            assert pq.ParquetFile("out.parquet").read(["x"]).num_rows <= 50
    assert 30 < refused < 290


def test_a_footer_is_encoded_as_it_was_decoded():
    with_pyarrow()
    data = Path("in.parquet").read_bytes()
    stored = data[-8 - int.from_bytes(data[-8:-4], "little") : -8]
    for plan in ({}, {footer.SCHEMA: {}, footer.GROUPS: {footer.CHUNKS: {footer.FACTS: {}}}}):
        assert thrift.encode(thrift.decode(stored, plan)) == stored


def test_fields_of_any_type_and_number_survive():
    # A map of two integers to doubles, a set of booleans, and field 300, a UUID.
    stored = b"\x1b\x02\x57\x02" + bytes(8) + b"\x04" + bytes(8) + b"\x1a\x21\x01\x02"
    stored += b"\x0d\xd8\x04" + bytes(range(16)) + b"\x00"
    fields = thrift.decode(stored, {})
    assert list(fields) == [1, 2, 300]
    assert thrift.encode(fields) == stored


@given(st.binary(max_size=40))
def test_any_bytes_are_a_struct_or_a_value_error(data):
    try:
        fields = thrift.decode(data, {1: {}, 2: None})
    except ValueError:
        return
    assert thrift.decode(thrift.encode(fields), {1: {}, 2: None}) == fields


@pytest.mark.parametrize("size", [3000, 20_000])
@pytest.mark.parametrize("group", [1000, ROWS])
@pytest.mark.parametrize(
    "options",
    [
        ("-c", "x", "-o", "out.parquet"),
        ("-m", "l2", "-o", "out.parquet"),
        ("-m", "robust", "--by", "few", "-o", "out.parquet"),
        ("-o", "out.csv"),
        ("--out-of-range", "drop", "-o", "out.parquet"),
    ],
    ids=" ".join,
)
def test_the_fit_and_the_output_may_cut_different_blocks(cli, blocks, size, group, options):
    pq.write_table(FLAT, "in.parquet", row_group_size=group)
    read = pd.read_csv if "out.csv" in options else pd.read_parquet
    command = ("fit-transform", "in.parquet", "--where", "word=north", "-x", "key", *options)
    cli(*command)
    expected = read(options[-1])
    blocks(size)
    cli(*command)
    pd.testing.assert_frame_equal(read(options[-1]), expected, rtol=1e-12)
