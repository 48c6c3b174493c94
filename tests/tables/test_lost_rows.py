"""No row is dropped, invented or taken from the wrong place without a word."""

import bz2
import gzip
import lzma
import ntpath
import os
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import read_json, spawn, table, write

from featscale.tables import location
from featscale.tables.compression import CHUNK

PACKERS = {
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "gz": gzip.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
FIRST, SECOND = b"x\n2\n4\n", b"".join(b"%d\n" % n for n in range(100))


@pytest.mark.parametrize("padding", [0, 4, CHUNK + 8])
@pytest.mark.parametrize("kind", ["xz", "bz2"])
def test_streams_may_be_padded_or_empty(cli, kind, padding):
    write("in.csv", bytes(padding).join(map(PACKERS[kind], [FIRST, b"", SECOND])) + bytes(padding))
    cli("fit", "in.csv")
    assert read_json("in.scaler.json")["source"]["rows"] == 102


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("damage", [0, 20, "cut", "rubbish"])
def test_a_damaged_later_stream_stops(cli, kind, damage):
    first, second = (bytearray(PACKERS[kind](text)) for text in (FIRST, SECOND))
    cli("fit", write("in.csv", bytes(first + second)))
    assert read_json("in.scaler.json")["source"]["rows"] == 102
    if isinstance(damage, str):
        second = second[:3] if damage == "cut" else b"5\n6\n"
    elif (kind, damage) == ("zst", 20):
        second[1] ^= 1  # Arrow writes no checksum, so only damage to the frame shows.
    else:
        second[damage] ^= 1
    assert "damaged" in cli("fit", write("in.csv", bytes(first + second)), code=1).err


@pytest.mark.parametrize("label", ["Total sales", ""])
@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
def test_a_totals_row_is_found_below_many_blocks(cli, blocks, label, name):
    blocks(500)
    x = np.random.default_rng(0).integers(1, 99, 1000)
    x = np.concatenate([x[:500], 7 - x[:499], [-3400]]) if label else x
    body = "shop,x\n" + "".join(f"u,{value}\n" for value in x)
    pack = gzip.compress if name.endswith("gz") else bytes
    write(name, pack(f"{body}{label},{x.sum()}\n".encode()))
    assert "line 1002: this looks like a totals" in cli("fit", name, "-j1", code=1).err
    write(name, pack(f"{body}{label},{x.sum() // 2}\n".encode()))
    cli("fit", name, "-j1")


def test_a_labelled_totals_row_stops_a_pipe(cli, blocks):
    cli("fit", table("in.csv", x=[2, 4]))
    blocks(100)
    text = "shop,x\n" + "u,2\n" * 200 + "Total sales,400\n"
    result = spawn("transform", "-", "-pin.scaler.json", "-j1", input=text.encode(), code=1)
    assert "totals" in result.err


@pytest.mark.parametrize("size", [8, 1 << 22])
@pytest.mark.parametrize("empty", [",,", '"","",""'])
def test_empty_rows_are_missing_values_only_inside_the_table(cli, blocks, size, empty):
    blocks(size)
    write("in.csv", f"x,y,a\n1,2,u\n{empty}\n5,8,v\n" + f"{empty}\n" * 20)
    command = "fit-transform", "in.csv", "-m", "fill:mean", "-j", 1
    assert cli(*command).cells("x") == ["1.0", "3.0", "5.0"] + [""] * 20
    cli(*command, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["y"].to_pylist() == [2, 5, 8] + [None] * 20

    pd.DataFrame({"x": [1, None, 5], "y": [2, None, 8]}).to_parquet("same.parquet")
    for name in ("in.csv", "same.parquet"):
        cli("fit", name, "-m", "fill:0+standard", "-j", 1)
    for part in ("chains", "profiles"):
        assert read_json("in.scaler.json")[part] == read_json("same.scaler.json")[part]


ROWS = pa.table({"x": [2.0, 4.0, 1000.0], "year": [2023, 2024, 2024]})


def delta_table():
    from deltalake import DeltaTable, write_deltalake

    write_deltalake("lake/sales", ROWS, partition_by=["year"])
    DeltaTable("lake/sales").delete("x > 100")
    return "lake/sales/year=2024"


def iceberg_table():
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("local", uri="sqlite:///:memory:", warehouse=Path.cwd().as_uri())
    catalog.create_namespace("lake")
    sales = catalog.create_table("lake.sales", ROWS.schema, Path("lake/sales").absolute().as_uri())
    sales.append(ROWS)
    sales.delete("x > 100")
    catalog.close()
    return "lake/sales/data"


def hudi_table():
    """Copy on write: a delete adds a version of the file, and the earlier one stays."""
    write("lake/sales/.hoodie/hoodie.properties", "hoodie.table.name=sales\n")
    write("lake/sales/year=2024/.hoodie_partition_metadata", "partitionDepth=1\n")
    file_id = "5f0c9a52-7d1e-4b6a-9c3f-2e8d41b7a690-0"
    for instant, rows in [("20240301090000000", ROWS[1:]), ("20240302090000000", ROWS[1:2])]:
        write(f"lake/sales/.hoodie/{instant}.commit", "{}")
        pq.write_table(rows, f"lake/sales/year=2024/{file_id}_0-1-0_{instant}.parquet")
    return "lake/sales/year=2024"


@pytest.mark.parametrize(
    ("make", "kind"), [(delta_table, "Delta"), (iceberg_table, "Iceberg"), (hudi_table, "Hudi")]
)
def test_a_table_that_keeps_deleted_rows_is_refused_from_any_side(cli, make, kind):
    inner = make()
    files = list(Path(inner).glob("*.parquet"))
    assert 1000 in pa.concat_tables(pq.ParquetFile(f).read() for f in files)["x"].to_pylist()
    os.symlink(Path(inner).absolute(), "link")
    os.mkdir("links")
    os.symlink(files[0].absolute(), "links/a.parquet")
    for source in (
        "links",
        "lake",
        "lake/sales",
        inner,
        f"{inner}/*.parquet",
        "lake/**/*.parquet",
        "link",
    ):
        assert f"{kind} table" in cli("fit", source, "-p", "s.json", code=1).err


def test_a_folder_called_metadata_is_no_iceberg_table(cli):
    table("project/data/a.csv", x=[2, 4])
    write("project/metadata/a.metadata.json", "{}")
    cli("fit", "project/data")


@pytest.mark.parametrize(
    ("outer", "inner", "holds"),
    [
        (r"C:\work\scaled", r"C:\work\scaled\year=2024", True),
        (r"C:\work\Scaled", "c:/work/scaled/year=2024", True),
        (r"C:\work\scaled", r"C:\work\scaled2", False),
        (r"C:\work\scaled", r"D:\work\scaled\year=2024", False),
    ],
)
def test_the_overlap_guard_knows_windows_paths(monkeypatch, outer, inner, holds):
    monkeypatch.setattr(location, "os", types.SimpleNamespace(path=ntpath))
    assert location.Location(outer, outer).holds(location.Location(inner, inner)) == holds


def test_an_output_may_not_hold_its_input(cli):
    table("data/year=2024/a.csv", x=[2, 4])
    cli("fit-transform", "data", "-o", "scaled")
    command = "transform", "scaled/year=2024", "-p", "data.scaler.json", "-o", "scaled"
    assert "overlaps" in cli(*command, code=2).err
