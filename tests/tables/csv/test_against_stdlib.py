"""The cutter, the grid and the whole command against Python's csv module, on random files."""

import csv
import random
import re

import numpy as np
import pandas as pd
import pytest
from support import write

from featscale.tables.csv.cutter import Paging, cut
from featscale.tables.csv.dialect import Dialect
from featscale.tables.csv.grid import Grid

PIECES = ["a", "bc", "é", "7", " ", '"', '""', ",", ";", "\t", "|", "\n", "\r\n", "\r"]
LINE_ENDS = ["\n", "\r\n", "\r"]


def spell(rng, cell, delimiter):
    """Quoted where it must be and at random elsewhere, so some quotes stay bare in a cell."""
    must = cell.lstrip(" ").startswith('"') or any(c in cell for c in delimiter + "\r\n")
    return '"' + cell.replace('"', '""') + '"' if must or rng.random() < 0.3 else cell


def random_cell(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(5)))


def stdlib_rows(text, delimiter, padded=False):
    """Each row that is not blank, with the line on which it starts."""
    lines = re.findall(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|.+", text)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded), 1
    for row in reader:
        if row:
            yield line, row
        line = reader.line_num + 1


def own_rows(text, dialect, width, size, chunk):
    data = text.encode()
    chunks = (data[i : i + chunk] for i in range(0, len(data), chunk))
    blocks = [(c.data, c.line) for c in cut(chunks, dialect, Paging(size, 0, b" ", True), "f", 1)]
    assert b"".join(block for block, _ in blocks) == data
    for block, line in blocks:
        grid = Grid.scan(block, dialect, width)
        columns = [grid.columns(np.array([i])).to_pylist() for i in range(width)]
        for row, cells in enumerate(zip(*columns, strict=True)):
            yield line + grid.lines_above(row), [cell.decode() for cell in cells]


def check_cutter(seed):
    rng = random.Random(seed)
    delimiter, width, ends = rng.choice(",;\t|"), rng.randint(2, 4), rng.choices(LINE_ENDS, k=2)
    text = "".join(
        delimiter.join(spell(rng, random_cell(rng), delimiter) for _ in range(width))
        + rng.choice(ends) * rng.choice([1, 1, 1, 2])
        for _ in range(rng.randint(1, 10))
    )
    text = text.rstrip("\r\n") if rng.random() < 0.3 else text
    own = own_rows(text, Dialect(delimiter), width, rng.randint(1, 6), rng.randint(1, 40))
    assert list(own) == list(stdlib_rows(text, delimiter)), (seed, text)


def check_command(cli, blocks, seed):
    rng = random.Random(seed)
    delimiter, end = rng.choice(",;\t|"), rng.choice(LINE_ENDS)
    x = [-3, 5, *(rng.randint(-24, 40) / 8 for _ in range(rng.randint(3, 20)))]
    rows = [["left", "x", "right"]]
    rows += [["w" + random_cell(rng), str(value), "w" + random_cell(rng)] for value in x]
    text = "".join(delimiter.join(spell(rng, c, delimiter) for c in row) + end for row in rows)
    blocks(rng.randint(20, 200))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    write("in.csv", text.encode(encoding))
    out = cli("fit-transform", "in.csv", "-c", "x", "-m", "minmax", "-j", 1).stdout
    got = [row for _, row in stdlib_rows(out.decode(encoding), delimiter)]
    assert [row[::2] for row in got] == [row[::2] for row in rows], (seed, text)
    assert [float(row[1]) for row in got[1:]] == list((np.array(x) + 3) / 8), (seed, text)


def test_blocks_hold_the_same_cells_and_lines():
    for seed in range(400):
        check_cutter(seed)


def test_the_command_finds_the_dialect_and_keeps_the_cells(cli, blocks):
    for seed in range(40):
        check_command(cli, blocks, seed)


@pytest.mark.parametrize("size", [1, 7, 100])
def test_spaces_before_an_opening_quote(size):
    text = '1,  "a,\n""b""", "c"\n2, "", "x\r\ny"\n'
    own = own_rows(text, Dialect(padded=True), 3, size, 5)
    assert list(own) == list(stdlib_rows(text, ",", padded=True))


@pytest.mark.parametrize("delimiter", ",;\t| ")
def test_numbers_stay_in_their_columns_under_any_padding_and_line_ends(cli, delimiter):
    for seed in range(15):
        rng = random.Random(seed)
        x = [[0, 0, 0], [8, 8, 8], *([rng.randrange(9) for _ in range(3)] for _ in range(8))]
        lines = [delimiter.join(" " * rng.randrange(3) + str(v) for v in row) for row in x]
        text = "".join(line + rng.choice(LINE_ENDS) for line in [delimiter.join("abc"), *lines])
        cli("fit-transform", write("in.csv", text), "-m", "minmax", "-o", "out.parquet")
        assert pd.read_parquet("out.parquet").to_numpy().tolist() == (np.array(x) / 8).tolist()


@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("stray", ["4", '"4"', "?", "+4e0"])
def test_hundreds_of_columns_are_read_like_a_few(cli, delimiter, stray):
    rng = random.Random(1)
    x = np.array([[0] * 300, [8] * 300, *(rng.choices(range(9), k=300) for _ in range(30))], float)
    rows = [[f"x{i}" for i in range(300)], *([f"{v:g}" for v in row] for row in x)]
    rows[-2][-1], x[-2, -1] = stray, np.nan if stray == "?" else 4
    for number, row in enumerate(rows):
        row.insert(100, '"a, b;\n|c"' if number else "note")

    def scale(code):
        write("in.csv", "".join(delimiter.join(row) + "\r\n" for row in rows))
        return cli("fit-transform", "in.csv", "-m", "minmax", "-o", "out.parquet", code=code)

    scale(0)
    np.testing.assert_array_equal(pd.read_parquet("out.parquet").drop(columns="note"), x / 8)
    for bad in ("True", "4\x1f4", "4\x004"):
        rows[-3][7] = bad
        assert 'column "x7"' in scale(1).err
