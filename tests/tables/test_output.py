"""From each format to each, and the options that shape the output."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import table, write

READERS = {
    "csv": [pd.read_csv, pl.read_csv, duckdb.read_csv],
    "parquet": [pd.read_parquet, pl.read_parquet, duckdb.read_parquet],
}


@pytest.mark.parametrize("source", READERS)
@pytest.mark.parametrize("target", READERS)
def test_output_opens_in_pandas_polars_and_duckdb(cli, samples, blocks, source, target):
    blocks(8000)
    cli("fit-transform", f"train.{source}", "-o", f"out.{target}", "-j", 1)
    train = pd.read_csv("train.csv")
    expected = (train.income - train.income.mean()) / train.income.std(ddof=0)
    for read in READERS[target]:
        out = read(f"out.{target}")
        out = out.df() if isinstance(out, duckdb.DuckDBPyRelation) else out
        assert list(out.columns) == list(train.columns)
        np.testing.assert_allclose(out["income"].to_numpy(), expected, atol=1e-12)
        for name in ("customer_id", "region", "defaulted"):
            assert out[name].to_list() == train[name].to_list()


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "NA", "-3"], pa.int64(), [1, None, -3]),
        (["1", "2", "9007199254740993"], pa.int64(), [1, 2, 2**53 + 1]),
        (["1", "-999", "2"], pa.int64(), [1, -999, 2]),
        (["1", "-999", "2.50"], pa.float64(), [1, -999, 2.5]),
        (["TRUE", "", "false"], pa.bool_(), [True, None, False]),
        (["NA", "", "FR"], pa.string(), ["NA", None, "FR"]),
        (["12345", "23456", "02134"], pa.string(), None),
        (["1", "2", "+4930123"], pa.string(), None),
        (["1", "2", "99999999999999999999"], pa.string(), None),
        (["0.5", "2", "9007199254740993"], pa.string(), None),
        (["1", "2", "0.12345678901234567890123"], pa.string(), None),
        (["1", "2", "1e-400"], pa.string(), None),
        (["1", "2", "true"], pa.string(), None),
    ],
)
@pytest.mark.parametrize("size", [4, 1000])
def test_untouched_csv_columns_lose_nothing_in_parquet(cli, blocks, size, cells, kind, values):
    blocks(size)
    table("in.csv", x=[2, 4, 9], a=cells)
    cli("fit-transform", "in.csv", "-c", "x", "--na=-999", "-o", "out.parquet", "-j", 1)
    column = pq.read_table("out.parquet")["a"]
    assert (column.type, column.to_pylist()) == (kind, values or cells)


@pytest.mark.parametrize(
    ("source", "text", "output", "expected"),
    [
        ("in.csv", 'a,x\n"u,v",2\nw\tz,6\n', "out.tsv", 'a\tx\nu,v\t0.0\n"w\tz"\t1.0\n'),
        ("in.tsv", 'a\tx\nu,v\t2\n5" z\t6\n', "out.csv", 'a,x\n"u,v",0.0\n"5"" z",1.0\n'),
        ("in.tsv", "a\tx\nu\t0,5\nv\t6\n", "out.csv", 'a,x\nu,"0,0"\nv,"1,0"\n'),
        ("in.data", "a  x\n u  2\nv 6\n", "out.csv", "a,x\nu,0.0\nv,1.0\n"),
        ("in.csv", "a;x\nu;2\nv;6\n", "out.csv", "a;x\nu;0.0\nv;1.0\n"),
    ],
)
def test_the_extension_can_change_the_separator(cli, source, text, output, expected):
    cli("fit-transform", write(source, text), "-m", "minmax", "-o", output)
    assert Path(output).read_text() == expected


@pytest.mark.parametrize("digits", [1, 3, 8, 15, 17])
def test_digits_round_as_decimal_arithmetic_does(cli, digits):
    rng = np.random.default_rng(digits)
    x = rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)
    x = [*x.tolist(), 0.0, 0.125, 2.5, 1.005, 999.5, 1000.0, 5e-324]
    cli("fit", table("train.csv", x=[-1, 1]), "-m", "maxabs", "-p", "p.json")
    result = cli("transform", table("in.csv", x=x), "-p", "p.json", "--digits", digits)
    assert result.numbers("x").tolist() == [float(f"{value:.{digits}g}") for value in x]


def test_float32(cli):
    command = "fit-transform", table("in.csv", x=[2, 3, 5]), "-m", "minmax", "--dtype", "float32"
    assert cli(*command).cells("x") == ["0.0", "0.33333334", "1.0"]
    cli(*command, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["x"].equals(pa.chunked_array([[0, 1 / 3, 1]], pa.float32()))

    table("far.csv", x=[2, 1e300])
    result = cli("transform", "far.csv", "-p", "in.scaler.json", "--dtype", "float32", code=1)
    assert 'line 3, column "x": "1e+300" scales to a number too large for float32' in result.err


def test_suffix_keeps_the_originals(cli):
    write("in.csv", "x,a,y\n2.00,u,NA\n6,v,4\n3,w,8\n")
    command = "fit-transform", "in.csv", "-m", "minmax", "--suffix", ", z"
    expected = 'x,a,y,"x, z","y, z"\n2.00,u,NA,0.0,\n6,v,4,1.0,0.0\n3,w,8,0.25,1.0\n'
    assert cli(*command).out == expected
    cli(*command, "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist()[2] == (
        {"x": 3, "a": "w", "y": 8, "x, z": 0.25, "y, z": 1}
    )


def test_suffix_cannot_repeat_a_name(cli):
    table("in.csv", x=[2, 6], x_z=["u", "v"])
    assert '"x_z"' in cli("fit-transform", "in.csv", "--suffix", "_z", code=2).err


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (['"12E3"', '"13E2"'], ["12E3", "13E2"]),
        (["3.1", "3.10"], None),
        (["3.10", *(f"{n}.5" for n in range(1500)), "3.1"], None),
        (["0.5", "9007199254740993.0"], None),
        (["0.5", "9.007199254740993e15"], None),
        (["0.5", "900719925474099.33"], None),
        (['"101,102"', "103"], ["101,102", "103"]),
        (['"1,234.50"', '"2,000"'], [1234.5, 2000]),
        (["1.50", "2.25"], [1.5, 2.25]),
        (["1.50", "2.5", "3"], [1.5, 2.5, 3]),
        (["0.30000000000000004", "0.10000000000000001", "1e-05"], [0.1 + 0.2, 0.1, 1e-5]),
    ],
    ids=lambda cells: cells and str(cells[-1]),
)
@pytest.mark.parametrize("size", [8, 1 << 22])
def test_text_that_a_float_would_change_stays_text(cli, blocks, size, cells, values):
    blocks(size * len(cells) // 2)
    write("in.csv", "x,a\n" + "".join(f"{x}.5,{cell}\n" for x, cell in enumerate(cells)))
    cli("fit-transform", "in.csv", "-c", "x", "-o", "out.parquet", "-j", 1)
    assert pq.read_table("out.parquet")["a"].to_pylist() == (values or cells)


def test_a_doubtful_point_beside_semicolons_stays_text(cli):
    write("in.csv", "x;a;b\n2;1.234;0.5\n4;2.000;1.234\n")
    cli("fit-transform", "in.csv", "-c", "x", "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist()[1] == {"x": 1, "a": "2.000", "b": 1.234}


@pytest.mark.parametrize("output", ["out.parquet", "out.tsv"])
@pytest.mark.parametrize("cell", [r'"5\" pipe"', r'"say \"no\" now"', '"Big" Joe'])
def test_a_cell_that_goes_on_after_its_quote_is_copied_but_not_converted(cli, cell, output):
    command = "fit-transform", write("in.csv", f"x,a\n2,u\n4,{cell}\n")
    assert cli(*command).out == f"x,a\n-1.0,u\n1.0,{cell}\n"
    assert 'line 3, column "a"' in cli(*command, "-o", output, code=1).err
