"""What is found without options, what is refused, and the options that settle it."""

import pytest
from support import write


@pytest.fixture
def scale(cli):
    def call(text, *options, code=0):
        return cli("fit-transform", write("in.csv", text), "-m", "minmax", *options, code=code)

    return call


FOUND = {
    "semicolon": ("a;x\nu;2\nv;6\nw;3\n", "a;x\nu;0.0\nv;1.0\nw;0.25\n"),
    "tab": ("a\tx\nu, v\t2\nw, z\t6\n", "a\tx\nu, v\t0.0\nw, z\t1.0\n"),
    "pipe": ("a|x\nu|2\nv|6\n", "a|x\nu|0.0\nv|1.0\n"),
    "spaces": ('a  x\n"u v"   2\n w ?\nz 6 \n', 'a  x\n"u v"   0.0\n w NaN\nz 1.0\n'),
    "space in a lone name": ("unit price\n2\n6\n", "unit price\n0.0\n1.0\n"),
    "spaces beside commas": ("a b,x\n1 234,2\n2 345,6\n", "a b,x\n1 234,0.0\n2 345,1.0\n"),
    "separators in one column": ("x\n2\r,\n6\n", "x\n0.0\rNaN\n1.0\n"),
    "padded": ('x, a\n2, "u, v"\n6, w\n', 'x, a\n0.0, "u, v"\n1.0, w\n'),
    "crlf": ("a,x\r\nu,2\r\nv,6\r\n", "a,x\r\nu,0.0\r\nv,1.0\r\n"),
    "cr": ("a,x\ru,2\r\rv,6\r", "a,x\ru,0.0\rv,1.0\r"),
    "no last line end": ("a,x\nu,2\nv,6", "a,x\nu,0.0\nv,1.0\n"),
    "bom": ("\ufeffx,a\n2,u\n6,v\n", "\ufeffx,a\n0.0,u\n1.0,v\n"),
    "decimal comma": ("a;x\nu;0,5\nv;4,5\nw;1,5\n", "a;x\nu;0,0\nv;1,0\nw;0,25\n"),
    "quoted decimal comma": ('a,x\nu,"0,5"\nv,"4,5"\n', 'a,x\nu,"0,0"\nv,"1,0"\n'),
    "inches": ('x,a,y\n2,5" u,2\n6,5" v,6\n', 'x,a,y\n0.0,5" u,0.0\n1.0,5" v,1.0\n'),
    "lists": ('a,x\n"1,2",2\n"1,2,3",6\n', 'a,x\n"1,2",0.0\n"1,2,3",1.0\n'),
    "comma in names": ("x, m;y, m\n1,5;2,5\n3,5;4,5\n", "x, m;y, m\n0,0;0,0\n1,0;1,0\n"),
    "thousands": ('x\n"1,000.0"\n0\n250\n', "x\n1.0\n0.0\n0.25\n"),
    "thousands points": ("x;a\n1.000;u\n0,0;v\n250;w\n", "x;a\n1,0;u\n0,0;v\n0,25;w\n"),
    "thousands spaces": ("x;a\n1 000,0;u\n0;v\n250;w\n", "x;a\n1,0;u\n0,0;v\n0,25;w\n"),
    "thousands apostrophes": ("x;a\n1'000.0;u\n0;v\n250;w\n", "x;a\n1.0;u\n0.0;v\n0.25;w\n"),
    "lakhs": ('x,a\n"1,00,000.0",u\n0,v\n25000,w\n', "x,a\n1.0,u\n0.0,v\n0.25,w\n"),
    "blank lines": ("\na,x\n\nu,2\n \nv,6\n\n", "a,x\nu,0.0\nv,1.0\n"),
    "separator rows": ("a,x,b\nu,2,c\n,,\nv,6,d\n,\n", "a,x,b\nu,0.0,c\n,,\nv,1.0,d\n,,\n"),
    "title": ("Sales, 2024, all\n\na;x\nu;2\nv;6\n", "a;x\nu;0.0\nv;1.0\n"),
    "padded title": ("Sales,\n,\na,x\nu,2\nv,6\n", "a,x\nu,0.0\nv,1.0\n"),
    "notes as wide as the table": ("Site,A\nGain,2\n\nt,x\n0,2\n5,6\n", "t,x\n0.0,0.0\n1.0,1.0\n"),
    "comments": ("# one\n# two, three\na,x\nu,2\nv,6\n", "a,x\nu,0.0\nv,1.0\n"),
    "sep line": ("sep=;\na;x\nu;2\nv;6\n", "a;x\nu;0.0\nv;1.0\n"),
    "hash in the header": ("#a,x\nu,2\nv,6\n", "#a,x\nu,0.0\nv,1.0\n"),
    "years": ("a,2020,2021\nu,2,3\nv,6,7\n", "a,2020,2021\nu,0.0,0.0\nv,1.0,1.0\n"),
    "counting": ("0,1\n2,3.5\n6,7\n", "0,1\n0.0,0.0\n1.0,1.0\n"),
    "few names above sparse rows": (
        "x,,\n2,,\n6,7,u\n4,9,v\n",
        "x,,\n0.0,,\n1.0,0.0,u\n0.5,1.0,v\n",
    ),
    "unnamed columns": ("a,,\n.5,2.5,3.5\n1.5,6.5,7.5\n", "a,,\n0.0,0.0,0.0\n1.0,1.0,1.0\n"),
    "row names": ('"x"\t"y"\n"u"\t1.5\t2\n"v"\t2\t6\n', '"x"\t"y"\n"u"\t0.0\t0.0\n"v"\t1.0\t1.0\n'),
    "row numbers": ('"a" "x"\n"3" "u v" 2\n"7" "w" 6\n', '"a" "x"\n"3" "u v" 0.0\n"7" "w" 1.0\n'),
    "row names of a vector": ('"x"\n"1" 2\n"2" 6\n', '"x"\n"1" 0.0\n"2" 1.0\n'),
    "spaces and a tab": (
        'x  y\ta\n2.  3\t"u v"\n6.  7\t"w"\n',
        'x  y\ta\n0.0 0.0\t"u v"\n1.0 1.0\t"w"\n',
    ),
    "a doubled tab": ("x\ty\n2\t\t3\n6\t7\n", "x\ty\n0.0\t0.0\n1.0\t1.0\n"),
    "an empty cell between tabs": (
        "x\ty\ta\n2\t\tu\n6\t7\tv\n",
        "x\ty\ta\n0.0\t\tu\n1.0\t0.0\tv\n",
    ),
    "a commented header": ("# title\n# x,y\n#\n2,3\n6,7\n", "# x,y\n0.0,0.0\n1.0,1.0\n"),
    "comments below the header": ("a,x\n# one, two\n#3\nu,2\nv,6\n", "a,x\nu,0.0\nv,1.0\n"),
    "hashes in cells": ("a,x\n#f00,2\n# 1,6\n", "a,x\n#f00,0.0\n# 1,1.0\n"),
    "brackets in names": ("[a],[x]\nu,2\nv,6\n", "[a],[x]\nu,0.0\nv,1.0\n"),
    "a row equal to a header of numbers": (
        "0,1,2\n0,1,2\n0,5,2\n4,1,6\n",
        "0,1,2\n0.0,0.0,0.0\n0.0,1.0,0.0\n1.0,0.0,1.0\n",
    ),
    "average as a category": (
        "a,x\nu,1.5\nv,3.5\naverage,2\n",
        "a,x\nu,0.0\nv,1.0\naverage,0.25\n",
    ),
    "gaps between rows": ("a,x\nu,2\n\nv,\nw,6\n", "a,x\nu,0.0\nv,\nw,1.0\n"),
    "total as a category": ("a,x\nTotal,2\nu,4\nTotal,6\n", "a,x\nTotal,0.0\nu,0.5\nTotal,1.0\n"),
}


@pytest.mark.parametrize(("text", "expected"), FOUND.values(), ids=FOUND)
def test_found_without_options(scale, text, expected):
    assert scale(text).out == expected


SUMS = "a,x\n" + "".join(f"u,{x}\n" for x in (2, 6, 4, 4, 4))
SCALED_SUMS = "a,x\nu,0.0\nu,1.0\n" + "u,0.5\n" * 3
# The text, what the message says, the options that it names, and the result with those.
SETTLED = {
    "no header": ("2,u\n6,v\n", "line 1: this looks like data", "--no-header", "0.0,u\n1.0,v\n"),
    "bare row names": (
        "x,y\nu,1,2\nv,2,6\n",
        "3 fields where the table has 2",
        "--header 1",
        "x,y\nu,0.0,0.0\nv,1.0,1.0\n",
    ),
    "numpy's header": ("# x y\n2 3\n6 7\n", "comment", "--header 1", "# x y\n0.0 0.0\n1.0 1.0\n"),
    "a comment as wide": ("# in C\n2 3\n6 7\n", "comment", "--no-header", "0.0 0.0\n1.0 1.0\n"),
    "a comment with a year": ("# in 2024\n2 3\n6 7\n", "comm", "--no-header", "0.0 0.0\n1.0 1.0\n"),
    "whole numbers equal to their header": (
        "0,1,2\n0,1,2\n4,5,6\n",
        "may be data, or the header again",
        "--skip-footer 0",
        "0,1,2\n0.0,0.0,0.0\n1.0,1.0,1.0\n",
    ),
    "numbers as names": ("a,7\nu,2\nv,6\n", "like data", "--header 1", "a,7\nu,0.0\nv,1.0\n"),
    "amounts": ("u,$2\nv,$6\n", "like data", "--no-header", "u,0.0\nv,1.0\n"),
    "two flags": ("0,1,u\n2,1,v\n", "like data", "--no-header", "0.0,1,u\n1.0,1,v\n"),
    "a counter and a value": (
        "0,1\n1,5\n2,2\n",
        "like data",
        "--no-header",
        "0.0,0.0\n0.5,1.0\n1.0,0.25\n",
    ),
    "a table above the header": (
        "name,score\nann,4.5\nbob,7.5\nname,score,age\ncy,1.5,21\ndi,2.5,34\n",
        "look like data, not like a title",
        "--header 4",
        "name,score,age\ncy,0.0,0.0\ndi,1.0,1.0\n",
    ),
    "one row above the header": (
        "name,score\nann,4\n\nname,score,age\ncy,1.5,21\ndi,2.5,34\n",
        "look like data, not like a title",
        "--header 4",
        "name,score,age\ncy,0.0,0.0\ndi,1.0,1.0\n",
    ),
    "years above years": (
        "u,1990,1995\nv,1980,1999\n",
        "like data",
        "--no-header",
        "u,1.0,0.0\nv,0.0,1.0\n",
    ),
    "sparse first row": (
        "2,,\n6,1,1\n4,1,1\n",
        "line 1: this looks like data",
        "--no-header",
        "0.0,,\n1.0,1,1\n0.5,1,1\n",
    ),
    "comma for thousands": (
        'x,a\n"1,000",u.s\n0,v\n250,w\n',
        'line 2, column "x": "1,000"',
        "--thousands ,",
        "x,a\n1.0,u.s\n0.0,v\n0.25,w\n",
    ),
    "comma for decimals": (
        "x\ta\n1,000\tu\n0\tv\n4\tw\n",
        '"1,000"',
        "--decimal ,",
        "x\ta\n0,25\tu\n0,0\tv\n1,0\tw\n",
    ),
    "point beside semicolons": (
        "x;a\n1.000;u\n0;v\n250;w\n",
        '"1.000"',
        "--thousands .",
        "x;a\n1,0;u\n0,0;v\n0,25;w\n",
    ),
    "point beside days": (
        "x;a\n1.000;01.02\n0;v\n4;w\n",
        '"1.000"',
        "--decimal .",
        "x;a\n0.25;01.02\n0.0;v\n1.0;w\n",
    ),
    "totals": (SUMS + "Total,20\n", "line 7: this looks like a totals", "--skip-footer 1", None),
    "totals above an empty row": (SUMS + "TOTAL:,20\n,\n \n", "line 7", "--skip-footer 2", None),
    "totals with no label": (SUMS + ",20\n", "sums of those above", "--skip-footer 1", None),
    "totals with a long label": (SUMS + "Total sales,20\n", "totals", "--skip-footer 1", None),
    "a mean": (SUMS + "Average,4\n", "totals", "--skip-footer 1", None),
    "totals and a mean": (SUMS + "Total,20\nMean,4\n", "line 7", "--skip-footer 2", None),
    "totals above a note": (SUMS + "Total,20\nSource: us,\n", "line 7", "--skip-footer 2", None),
    "totals below subtotals": (
        "a,x\nu,2\nSubtotal,2\nv,6\nSubtotal,6\nTotal,8\n",
        "line 6",
        "--skip-footer 1",
        "a,x\nu,0.0\nSubtotal,0.0\nv,1.0\nSubtotal,1.0\n",
    ),
    "not totals": (
        "a,x\nu,2\nSum,6\n",
        "totals",
        "--skip-footer 0",
        "a,x\nu,0.0\nSum,1.0\n",
    ),
    "second header": (
        "a,b\nx,y\n2,3\n6,7\n",
        "line 2: this looks like a row of units",
        "--header 2",
        "x,y\n0.0,0.0\n1.0,1.0\n",
    ),
}


@pytest.mark.parametrize(("text", "cause", "option", "expected"), SETTLED.values(), ids=SETTLED)
def test_what_is_ambiguous_names_the_option_that_settles_it(scale, text, cause, option, expected):
    message = scale(text, code=1).err
    assert cause in message
    assert option in message
    assert scale(text, *option.split()).out == (expected or SCALED_SUMS)


REFUSED = {
    "short row": ("a,x\nu,2\nv\nw,6\n", "line 3: 1 field where the table has 2"),
    "long row": ("a,x\nu,2\nv,3,4\nw,6\n", "line 3: 3 fields where the table has 2"),
    "a separator at each row's end": ("a,x\n2,3,\n6,7,\n", "a field for each column"),
    "bare decimal commas": ("a,x\nu,2,5\nv,6,5\n", "3 fields where the table has 2"),
    "a long row with no name": ("x\ty\n2.5\t3\t1\n6.5\t7\t0\n", "3 fields where the table"),
    "arff": ("% Iris\n@RELATION iris\n@attribute x real\n@data\n1.5\n2.5\n", "is an ARFF file"),
    "libsvm": ("+1 1:0.5 3:-2\n-1 2:1 3:4\n", "is a libsvm file"),
    "json": ('[\n  {"x": 1, "y": 2},\n  {"x": 3, "y": 4}\n]\n', "is JSON"),
    "json on one line": ('{"x":{"0":1,"1":3},"y":{"0":2,"1":4}}', "is JSON"),
    "json lines": ('{"x": 1, "y": 2}\n{"x": 3, "y": 4}\n', "is JSON"),
    "json arrays": ("[[1,2],[3,4]]\n", "is JSON"),
    "open quote": ('a,x\nu,2\n"v,3\nw,6\n', "line 3: a quote opens here"),
    "open quote in the header": ('a,"x\nu,2\n', "line 1: a quote opens here"),
    "two stray quotes": ('a\tx\nu\t2\n"v\t3\nw\t4\n"z\t6\n', "line 3: a quote opens here"),
    "name twice": ("x,x\n2,3\n6,7\n", 'more than one column called "x"'),
    "bad cell below a gap": ("x,y\n1,2\n\n12k,4\n" + "5,6\n" * 20, 'line 4, column "x": "12k"'),
    "words below a hash": ("#x,y\n1,2\nu,v\n" + "5,6\n" * 20, 'line 3, column "#x": "u"'),
    "infinity": ("x\n1\n1e400\n", '"1e400" is not a finite number'),
    "empty": ("\n \n", "is empty"),
    "spreadsheet": (b"PK\x03\x04\x14\0", "spreadsheet"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0" + bytes(range(256)), "neither text nor Parquet"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(scale, text, cause):
    assert cause in scale(text, code=1).err


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a:x\nu:2\nv:6\n", ["--delimiter", ":"], "a:x\nu:0.0\nv:1.0\n"),
        ("a,b\tx\nu,v\t2\nw,z\t6\n", ["--delimiter", "tab"], "a,b\tx\nu,v\t0.0\nw,z\t1.0\n"),
        ("x\n0,5\n4,5\n1,5\n", ["--decimal", ","], "x\n0,0\n1,0\n0,25\n"),
        ("x\n1,000\n0\n250\n", ["--thousands", ","], "x\n1.0\n0.0\n0.25\n"),
        ("x,a\n1 000,u\n0,v\n", ["--thousands", "space"], "x,a\n1.0,u\n0.0,v\n"),
        (SUMS + "\nSource: us\n \n1,2,3\n \n", ["--skip-footer", 2], SCALED_SUMS),
        ("x,a\n2,u\n-,v\n6,w\n", ["--na=-"], "x,a\n0.0,u\n,v\n1.0,w\n"),
        ("\n2\n6\n", ["--no-header"], "NaN\n0.0\n1.0\n"),
        ("Title\n2,u\n6,v\n", ["--no-header", "-c", "c1"], "0.0,u\n1.0,v\n"),
    ],
)
def test_overrides(scale, text, options, expected):
    assert scale(text, *options).out == expected


@pytest.mark.parametrize("line", [2, 9])
def test_header_line_must_hold_something(scale, line):
    assert f"nothing on line {line}" in scale("Title\n\nx\n2\n6\n", "--header", line, code=1).err


def test_guesses_are_told(scale):
    notes = scale("Title\n\nx;y\n1.234;0,5\n2,5;3\n").err
    assert "skipped 1 title line" in notes
    assert "read 1.234 in in.csv as 1234" in notes


def test_a_doubtful_point_is_refused_far_down_the_file(scale):
    text = "x;y\n" + "250;7\n" * 30_000 + "1.000;7\n"
    assert "--thousands ." in scale(text, code=1).err


@pytest.mark.parametrize("size", [4, 9])
def test_a_totals_row_alone_in_its_block(scale, blocks, size):
    blocks(size)
    assert "line 7: this looks like a totals" in scale(SUMS + "Total,20\r\n", "-j1", code=1).err


def test_the_footer_of_a_wide_file_is_dropped_whole(scale, blocks):
    blocks(1000)
    rows = [["x", *(f"w{i}" for i in range(600))], *([x] + ["w" * 20] * 600 for x in "26499")]
    result = scale("".join(",".join(row) + "\n" for row in rows), "--skip-footer", 2, "-j1", "-cx")
    assert result.cells("x") == ["0.0", "1.0", "0.5"]


def test_a_footer_is_never_dropped_in_part(scale, blocks):
    blocks(1000)
    text = "x,a\n" + "".join(f"{x},{'w' * 20_000}\n" for x in "26499")
    assert list(scale(text, "--skip-footer", 2, "-j", 1).numbers("x")) == [0, 1, 0.5]
    assert "--skip-footer" in scale(text + "\n" * 2000, "--skip-footer", 2, "-j", 1, code=1).err


@pytest.mark.parametrize("command", ["fit", "transform"])
def test_control_characters_reach_the_terminal_as_text(cli, command):
    cli("fit", write("train.csv", "x\x1b[2J\n1\n2\n"), "-p", "p.json")
    text = "x\x1b[2J,t\x9b\u202e\n" + "2,5\x07\n3,6\x07\n" * 9
    good = cli(command, write("in.csv", text), "-p", "p.json")
    bad = cli(command, write("in.csv", text + '"\x1b]0;\r\x07",u\n'), "-p", "p.json", code=1)
    assert r"x\x1b[2J" in good.err
    assert r'"\x1b]0;\r\x07"' in bad.err
    assert (good.err + bad.err).replace("\n", "").isprintable()
