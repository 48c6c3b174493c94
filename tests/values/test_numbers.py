"""A cell means the same number whichever of the two parsers reads it."""

import random
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import table, write

from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.dialect import Dialect
from featscale.tables.csv.grid import Grid
from featscale.tables.numbers import read_numbers
from featscale.values.numbers import MISSING, Notation

PIECES = [
    *"0123456789" * 2,
    *"+-..,,eEdDx_ \t\x0b\x0c\0\xa0−٣'%",
    *["inf", "Infinity", "INF", "nan", "NAN", "True", "false", "e308", "e-324", "e999999999999"],
    *["000", "9007199254740993", "12345678901234567890123", "-999", "1.0"],
    *sorted(MISSING),
]
NOTATIONS = [
    Notation(),
    Notation(",", ".", True),
    Notation(".", ",", True),
    Notation(na=("-999", "x", "1")),
    Notation(",", na=("-999", "1.0", "0,5")),
]


def check_agreement(cell, notation, quoted=False, padded=False):
    written = f'"{cell}"' if quoted else cell
    grid = Grid.scan(f"{written};0\n".encode(), Dialect(";", padded), 2)
    file = SimpleNamespace(names="xy", index={"x": 0}, notation=notation, wordy=())
    numbers = CsvCells(file, grid, 1).numbers(["x"])
    x, rejected = read_numbers(pa.array([cell]), notation)
    expected = repr(notation.blank_sentinels(x)[0] + 0), rejected[0]
    assert (repr(numbers.x[0, 0] + 0), bool(numbers.text)) == expected, (cell, notation, quoted)


def check_random_cell(seed):
    rng = random.Random(seed)
    cell = "".join(rng.choices(PIECES, k=rng.randint(1, 4)))
    check_agreement(cell, rng.choice(NOTATIONS), rng.random() < 0.2, rng.random() < 0.2)


def test_pandas_and_read_numbers_agree_on_random_cells():
    for seed in range(1000):
        check_random_cell(seed)


@pytest.mark.parametrize("decimal", [".", ","])
def test_random_doubles_are_read_and_written_exactly(cli, decimal):
    x = np.random.default_rng(0).integers(0, 2**64, 20_000, np.uint64).view(np.float64)
    x = np.append(x[np.isfinite(x)], [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308])
    cells = [repr(value).replace(".", decimal) for value in x.tolist()]
    assert (read_numbers(pa.array(cells), Notation(decimal))[0] == x).all()

    cli("fit", table("train.csv", x=[-1, 1]), "-m", "maxabs")
    write("in.csv", "x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    lines = cli("transform", "in.csv", "-p", "train.scaler.json").out.splitlines()[1:]
    assert [float(line[:-2].replace(decimal, ".")) for line in lines] == x.tolist()


@pytest.mark.parametrize(
    "cell", ["", " ", "NA", "na", "N/A", "NaN", "nan", "NULL", "null", "None", "#N/A", "\\N", "?"]
)
def test_missing_markers_count_in_scaled_columns_only(cli, cell):
    write("in.csv", f"x,y\n2,a\n{cell},{cell}\n4,b\n")
    out = cli("fit-transform", "in.csv", "-m", "minmax").out
    assert out == f"x,y\n0.0,a\n,{cell}\n1.0,b\n"


def test_a_numeric_na_token_matches_by_value(cli):
    table("in.csv", x=["2", "-999.0", "-9.99e2", "4"])
    result = cli("fit-transform", "in.csv", "-m", "minmax", "--na=-999")
    assert result.cells("x") == ["0.0", "NaN", "NaN", "1.0"]


def test_a_numeric_na_token_matches_a_float32(cli):
    pq.write_table(pa.table({"x": pa.array([2, -999.9, 4], pa.float32())}), "in.parquet")
    result = cli("fit-transform", "in.parquet", "-m", "minmax", "--na=-999.9")
    assert result.cells("x") == ["0.0", "NaN", "1.0"]


def test_a_grouped_na_token_is_not_read_as_a_fraction(cli):
    write("in.csv", "x;y\n1,0;a\n1.000;b\n3,0;c\n")
    out = cli("fit-transform", "in.csv", "-m", "minmax", "--na", "1.000").out
    assert out == "x;y\n0,0;a\n;b\n1,0;c\n"


@pytest.mark.parametrize("rows", [5, 500])
@pytest.mark.parametrize("space", ["\u00a0", "\u2009", "\u3000"])
def test_unusual_spaces_around_numbers_are_ignored_at_any_length(cli, rows, space):
    x = np.arange(rows) + 0.5
    table("in.csv", x=[f"{value}{space}" for value in x], y=x)
    found = cli("fit-transform", "in.csv", "-m", "maxabs").numbers("x")
    assert found == pytest.approx(x / x.max())
