"""Only scaled cells change, wherever in a file the unusual one lies."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from support import table, write

LATE = 500_000


def long_file(early, late):
    """Two alternating values, with `late` on line 500,000."""
    rows = "".join(f"{cell}\n" for cell in early) * (LATE // 2 - 1)
    return write("in.csv", f"x\n{rows}{late}\n")


@pytest.fixture
def fitted(cli):
    cli("fit", table("train.csv", x=[0, 10], y=[0, 100]), "-m", "minmax", "-p", "p.json")
    return lambda name, *options, code=0: cli("transform", name, "-pp.json", *options, code=code)


def test_columns_are_matched_by_name(fitted):
    assert fitted(write("in.csv", "y,extra,x\n50,7,1\n")).out == "y,extra,x\n0.5,7,0.1\n"


def test_untouched_cells_keep_their_text(fitted):
    cells = '9007199254740993,02134,NA,1.50,TRUE,1e5,2024-01-05,"quoted", padded '
    result = fitted(write("in.csv", f"x,a,b,c,d,e,f,g,h,i,y\n5,{cells},25\n"))
    assert result.out.splitlines()[1] == f"0.5,{cells},0.25"


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [((2, 4), 2.5, ["0.0", "1.0", "0.25"]), ((0, 1), 7, ["0.0", repr(1 / 7), "1.0"])],
)
def test_a_late_cell_decides_the_column(cli, blocks, early, late, expected):
    blocks(1 << 18)
    lines = cli("fit-transform", long_file(early, late), "-m", "minmax", "-j", 1).out.splitlines()
    assert len(lines) == LATE
    assert lines[-3:] == expected


def test_a_late_bad_cell_is_named_by_its_line(cli, blocks):
    blocks(1 << 18)
    result = cli("fit-transform", long_file((2, 4), "12k"), "-o", "out.csv", "-j", 1, code=1)
    assert 'line 500000, column "x": "12k"' in result.err.replace("500,000", "500000")
    assert os.listdir() == ["in.csv"]


@pytest.mark.parametrize("cell", ['"one\ntwo\n\n3,4,5"', '"one\r\n""two""\r\n"', '5" pipe'])
def test_quotes_and_line_breaks_across_blocks(fitted, blocks, cell):
    write("in.csv", "x,a,y\n" + f"5,{cell},25\n" * 21)
    for size in (9, 50, 101):
        blocks(size)
        assert fitted("in.csv", "-j", 1).out == "x,a,y\n" + f"0.5,{cell},0.25\n" * 21


def test_a_blank_line_in_one_column_is_a_missing_value(cli):
    result = cli("fit-transform", write("in.csv", "x\n2\n\n6\n"), "-m", "minmax")
    assert result.out == "x\n0.0\nNaN\n1.0\n"


def test_padded_and_blank_cells(fitted):
    result = fitted(write("in.csv", 'x,y\n" 12.5 ",1\n"",1\n" ",1\n'))
    np.testing.assert_array_equal(result.numbers("x"), [1.25, np.nan, np.nan])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", b"x,y,a\n1,2,u\n3,4"),
        ("in.csv", b'x,y,a\n1,2,u\n3,4,"some te'),
        ("in.csv", "x,y\n1,2\n3,4\n".encode("utf-16")[:-1]),
        ("in.csv.gz", gzip.compress(b"x,y\n" + b"1,2\n" * 100, mtime=0)[:-6]),
    ],
    ids=["row", "quote", "character", "gzip"],
)
def test_a_file_that_is_cut_short_gives_no_output(fitted, name, content):
    assert "cut short" in fitted(write(name, content), "-o", "out.csv", code=1).err
    assert not Path("out.csv").exists()


def test_header_only(cli, fitted):
    assert "no rows" in cli("fit", write("in.csv", "y,a,x\n"), code=1).err
    assert fitted("in.csv").out == "y,a,x\n"
