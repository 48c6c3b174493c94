import datetime as dt
import json
import os
import uuid
from base64 import b64decode
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import spawn, write

import featscale

SCALE = "fit-transform", "in.parquet", "-m", "minmax", "-j", 1
MOMENT = dt.datetime(2024, 1, 5, 6, 7, 8)


def scaled(cli, table, *options, **writing):
    pq.write_table(table, "in.parquet", **writing)
    cli(*SCALE, "-o", "out.parquet", *options)
    return pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")


@pytest.mark.parametrize(
    "kind", ["int8", "uint16", "int32", "int64", "uint64", "float16", "float32", "float64"]
)
def test_every_numeric_type_becomes_float64(cli, kind):
    x = pa.array(np.array([2, 0, 6, 3], kind), mask=np.array([False, True, False, False]))
    out = scaled(cli, pa.table({"x": x})).read()
    assert out.equals(pa.table({"x": [0.0, None, 1.0, 0.25]}))


@pytest.mark.parametrize(("bits", "digits"), [(32, 9), (128, 12), (256, 50)])
def test_decimals_are_rounded_correctly(cli, bits, digits):
    if bits == 32:
        pytest.importorskip("pyarrow", "22", "it cannot write the input")
    kind = getattr(pa, f"decimal{bits}")(digits, 2)
    cents = [Decimal(n) / 100 for n in range(101)]
    out = scaled(cli, pa.table({"x": pa.array(cents, kind)})).read()
    assert out["x"].to_pylist() == [float(value) for value in cents]


def test_other_columns_and_metadata_are_untouched(cli, blocks):
    blocks(60)
    columns = {
        "x": [2, 6, 3],
        "list": [[1, None], None, []],
        "struct": [{"a": 1, "b": ["u"]}, None, {"a": None, "b": []}],
        "map": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())),
        "category": pa.array(["u", None, "v"]).dictionary_encode(),
        "zoned": pa.array([1, None, 2**60 + 1], pa.timestamp("ns", "Asia/Tokyo")),
        "day": [MOMENT.date()] * 3,
        "clock": [MOMENT.time()] * 3,
        "span": pa.array([1, 2, None], pa.duration("ms")),
        "bytes": [b"\xff", b"", None],
        "uuid": pa.array([uuid.UUID(int=7).bytes] * 3, pa.uuid()),
        "json": pa.array(["{}", "1", None], pa.json_() if hasattr(pa, "json_") else None),
        "nothing": pa.nulls(3),
        "a.b": pa.array([Decimal("1.50")] * 3),
        "big": pa.array([2**64 - 1] * 3, pa.uint64()),
    }
    table = pa.table(columns, metadata={"owner": "sales"})
    schema = table.schema.set(1, table.field(1).with_metadata({"unit": "kg"}))
    out = scaled(cli, table.cast(schema), "-c", "x", row_group_size=2).read()
    assert out["x"].to_pylist() == [0, 1, 0.25]
    before = pq.read_table("in.parquet").drop_columns("x")
    assert out.drop_columns("x").to_pylist() == before.to_pylist()
    assert out.drop_columns("x").schema.equals(before.schema, check_metadata=True)


@pytest.mark.parametrize("codec", ["NONE", "SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4"])
def test_compression_is_kept(cli, codec):
    out = scaled(cli, pa.table({"x": [2, 6]}), compression=codec)
    before = pq.read_metadata("in.parquet").row_group(0).column(0).compression
    assert out.metadata.row_group(0).column(0).compression == before


def test_pandas_reads_back_floats_and_its_index(cli):
    frame = pd.DataFrame(
        {"x": pd.array([2, None, 6, 3], "Int64"), "grade": pd.Categorical([3, 5, 5, 7])},
        index=pd.Index([40, 10, 30, 20], name="key"),
    )
    frame.to_parquet("in.parquet")
    assert "grade: categorical" in cli(*SCALE, "-o", "out.parquet").err
    expected = pd.read_parquet("in.parquet").assign(x=[0, np.nan, 1, 0.25])
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected)


def test_sparks_record_of_the_types_stays_true(cli):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    record = {"type": "struct", "fields": [{"name": "x", "type": "long", "nullable": False}]}
    out = scaled(cli, pa.table({"x": [2, 6]}, metadata={key: json.dumps(record)}))
    assert json.loads(out.metadata.metadata[key])["fields"][0]["type"] == "double"


@pytest.mark.parametrize("options", [[], ["--out-of-range", "drop"], ["--suffix", "_s"]])
@pytest.mark.parametrize("key", ["huggingface", "parquet.avro.schema", "iceberg.schema"])
def test_other_records_of_the_old_types_are_dropped(cli, key, options):
    records = {key: '{"x": "int64"}', "owner": "sales"}
    out = scaled(cli, pa.table({"x": [2, 6]}, metadata=records), *options)
    # Arrow keeps a second copy inside its own record.
    inner = pa.ipc.read_schema(pa.py_buffer(b64decode(out.metadata.metadata[b"ARROW:schema"])))
    assert set(out.metadata.metadata) - {b"ARROW:schema"} == set(inner.metadata) == {b"owner"}


AS_SPARK = {"use_deprecated_int96_timestamps": True, "store_schema": False}


def test_int96_keeps_the_year_9999(cli):
    moments = [dt.datetime(9999, 12, 31, 3), MOMENT]
    out = scaled(cli, pa.table({"x": [2, 6], "t": moments}), **AS_SPARK)
    assert out.schema.column(1).physical_type == "INT96"
    assert out.read()["t"].to_pylist() == moments
    assert cli(*SCALE).cells("t")[0].startswith("9999-12-31 03:00:00")


def test_int96_keeps_nanoseconds(cli):
    nanos = pa.array([1, 10**18 + 1], pa.timestamp("ns"))
    scaled(cli, pa.table({"x": [2, 6], "t": nanos}), **AS_SPARK)
    assert pq.read_table("out.parquet")["t"].combine_chunks() == nanos


def test_int96_that_needs_both_is_copied_but_not_converted(cli):
    far, fine = [dt.datetime(9999, 1, 1)] * 2, pa.array([1, 2], pa.timestamp("ns"))
    pq.write_table(pa.table({"x": [2, 6], "far": far, "fine": fine}), "in.parquet", **AS_SPARK)
    for options in (["-o", "out.csv"], ["-o", "out.parquet", "--out-of-range", "drop"]):
        assert "INT96" in cli(*SCALE, *options, code=1).err
    cli(*SCALE, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["fine"].combine_chunks() == fine
    assert pq.read_table("out.parquet", coerce_int96_timestamp_unit="us")["far"].to_pylist() == far


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float16(), 2)]
)
def test_lists_of_floats_become_json_in_csv(cli, blocks, kind):
    blocks(30)
    values = [[0.5, None], [-3.0, 1024.0], [0.25, 0.0]] * 3
    if not pa.types.is_fixed_size_list(kind):
        values[1:3] = [], None, [1.5]
    pq.write_table(pa.table({"x": range(len(values)), "v": pa.array(values, kind)}), "in.parquet")
    assert [json.loads(cell or "null") for cell in cli(*SCALE).cells("v")] == values


def test_nested_values_become_json_in_csv(cli):
    values = [{"a": [1, None], "b": 'u,"v"', "c": b"w"}, None]
    pq.write_table(pa.table({"x": [2, 6], "nested": values}), "in.parquet")
    first, second = cli(*SCALE).cells("nested")
    assert (json.loads(first), second) == (values[0] | {"c": "w"}, "")


@pytest.mark.parametrize(
    "column",
    [[b"\xff", b"u"], [[b"\xff"], []], pa.array([[2**62], []], pa.list_(pa.timestamp("us")))],
)
def test_what_has_no_text_is_refused_in_csv_by_name(cli, column):
    pq.write_table(pa.table({"x": [2, 6], "odd": column}), "in.parquet")
    assert 'column "odd"' in cli(*SCALE, "-o", "out.csv", code=1).err


@pytest.mark.parametrize(
    ("columns", "output"),
    [
        ("interval 3 day odd", "out.parquet"),
        ("interval 3 day odd", "out.csv"),
        ("timestamp 'infinity' odd", "out.csv"),
        ("timetz '10:00:00+00' utc, time '11:00:00' odd", "out.parquet"),
        ("1::variant odd", "out.parquet"),
    ],
)
def test_what_pyarrow_would_change_is_copied_or_refused_by_name(cli, columns, output):
    duckdb.sql(f"copy (select range + 2 x, {columns} from range(2)) to 'in.parquet'")
    error = cli(*SCALE, "-o", output, "--out-of-range", "drop", code=1).err
    assert 'column "odd"' in error or 'column "utc"' in error
    cli(*SCALE, "-o", "out.parquet")
    before, after = (
        duckdb.sql(f"select typeof(odd), odd::text from '{name}.parquet'").fetchall()
        for name in ("in", "out")
    )
    assert after == before


@pytest.mark.parametrize("unit", ["ms", "ns"])
@pytest.mark.parametrize("minutes", [540, -210, -30])
def test_a_fixed_offset_is_written_to_csv(cli, unit, minutes):
    moment = MOMENT.replace(tzinfo=dt.timezone(dt.timedelta(minutes=minutes)))
    times = pa.array([moment, None], pa.timestamp(unit, moment.isoformat()[-6:]))
    pq.write_table(pa.table({"x": [2, 6], "t": times}), "in.parquet")
    zeros = "0" * {"ms": 3, "ns": 9}[unit]
    assert cli(*SCALE).cells("t") == [f"{moment:%Y-%m-%d %H:%M:%S.{zeros}%z}", ""]


def test_a_page_that_ends_with_the_read_buffer_corrupts_no_memory():
    # pyarrow looks 16 KiB ahead, and a page's header takes a few of these bytes.
    columns = {f"c{n}": ["a" * n, "b" * 20_000] for n in range(16_330, 16_390)}
    pages = {"data_page_size": 1, "write_batch_size": 1, "write_statistics": False}
    table = pa.table({"x": [2, 6]} | columns)
    pq.write_table(table, "in.parquet", use_dictionary=False, compression="none", **pages)
    spawn(*SCALE, "-o", "out.csv", env=os.environ | {"ARROW_DEBUG_MEMORY_POOL": "abort"})
    assert pd.read_csv("out.csv")[list(columns)].to_dict("list") == columns


def test_a_dotted_name_beside_a_struct_with_that_path(cli):
    table = pa.table({"a.b": [2, 6], "a": [{"b": 1}, {"b": 2}], "c": ["u", "v"]})
    assert scaled(cli, table).read().equals(table.set_column(0, "a.b", [[0.0, 1.0]]))


def test_rows_of_string_views_can_be_dropped(cli):
    pytest.importorskip("pyarrow", "21", "it cannot write the input")
    scaled(cli, pa.table({"x": [2, 6]}))
    words = pa.array(list("abcd"), pa.string_view())
    pq.write_table(pa.table({"x": [2, 9, 3, 6], "a": words}), "new.parquet")
    cli("transform", "new.parquet", "-pin.scaler.json", "--out-of-range=drop", "-oout.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {"x": [0, 0.25, 1], "a": list("acd")}


def test_a_damaged_pandas_record_is_passed_on(cli):
    record = b'{"columns": [3], "index_columns": 4}'
    out = scaled(cli, pa.table({"x": [2, 6]}, metadata={"pandas": record}))
    assert out.metadata.metadata[b"pandas"] == record


def test_numbers_stored_as_text_are_read_when_named(cli):
    pq.write_table(pa.table({"x": ["2", " 6 ", "NA"], "y": [2, 4, 9]}), "in.parquet")
    assert "x: stored as text" in cli(*SCALE).err
    assert cli(*SCALE, "-c", "x").cells("x") == ["0.0", "1.0", ""]


def test_a_truncated_file_gives_no_output(cli):
    pq.write_table(pa.table({"x": [2, 6]}), "in.parquet")
    write("in.parquet", Path("in.parquet").read_bytes()[:-30])
    assert "cut short" in cli(*SCALE, "-o", "out.parquet", code=1).err
    assert os.listdir() == ["in.parquet"]


def test_no_rows_keep_their_schema(cli):
    table = pa.table({"x": [2, 6], "a": ["u", "v"]})
    expected = scaled(cli, table).schema_arrow
    pq.write_table(table.slice(0, 0), "empty.parquet")
    cli("transform", "empty.parquet", "-p", "in.scaler.json", "-o", "none.parquet")
    assert pq.read_table("none.parquet").equals(expected.empty_table())


def test_a_parquet_run_imports_no_pandas(samples):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    lines = spawn("fit-transform", "train.parquet", "-o", "out.parquet", env=env).err.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert "pyarrow.parquet" in modules
    assert "pandas" not in modules


@pytest.mark.parametrize("name", ["id", None])
def test_range_index_survives_dropped_rows_and_a_named_one_reaches_csv(cli, blocks, name):
    blocks(3)
    frame = pd.DataFrame({"x": [2.0, 3, 400, 4]}, pd.RangeIndex(101, 109, 2, name=name))
    frame.to_parquet("new.parquet")
    cli("fit", write("t.csv", "x\n2\n4\n"))
    cli(
        "transform",
        "new.parquet",
        "-p",
        "t.scaler.json",
        "--out-of-range",
        "drop",
        "-o",
        "o.parquet",
    )
    expected = pd.DataFrame({"x": [-1.0, 0, 1]}, pd.Index([101, 103, 107], name=name))
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet"), expected)
    lines = cli("transform", "new.parquet", "-p", "t.scaler.json").out.splitlines()
    assert lines[:2] == (["x,id", "-1.0,101"] if name else ["x", "-1.0"])


def test_periods_and_durations_are_no_numbers_and_keep_their_meaning_in_csv():
    months, spans = pd.period_range("2024", periods=2, freq="M"), pd.to_timedelta([1, None], "D")
    frame = pd.DataFrame({"x": [2, 6], "month": months, "span": spans})
    frame.to_parquet("in.parquet")
    # A new process, in which pandas has not yet taught pyarrow its types.
    assert spawn(*SCALE).out == "x,month,span\n0.0,2024-01,1 days 00:00:00\n1.0,2024-02,\n"
    spawn(*SCALE, "--by", "month,span", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["month"].equals(frame["month"])
    assert featscale.load("in.scaler.json").transform(frame)["x"].tolist() == [0, 0]


def test_a_decimal_comma_alone_makes_no_thousands_of_an_untouched_column(cli):
    write("a.csv", "v;x\n1.250;1,5\n2.125;2\n")
    for option, cells in [("--decimal=,", ["1.250", "2.125"]), ("--thousands=.", [1250, 2125])]:
        cli("fit-transform", "a.csv", "-c", "x", option, "-o", "out.parquet")
        assert pq.read_table("out.parquet")["v"].to_pylist() == cells


def test_nested_infinities_reach_csv(cli):
    lists, bins = [[np.inf, -np.inf, 1.5], [None]], [{"low": -np.inf}, {"low": None}]
    pq.write_table(pa.table({"x": [0.5, 2.5], "list": lists, "bin": bins}), "in.parquet")
    result = cli("fit-transform", "in.parquet", "-p", "p.json")
    assert list(map(json.loads, result.cells("list"))) == lists
    assert list(map(json.loads, result.cells("bin"))) == bins
