"""Finding a CSV file's separator from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec, module_from_spec
from typing import Any

from featscale.names import fold
from featscale.options import Reading
from featscale.tables.csv.cutter import MOST_ROW_BYTES
from featscale.values.marks import told
from featscale.values.units import unit_of

# A date such as 1.2.2024 is none.
_NUMBER = re.compile(
    r"\s*(?!\d+\.\d\d?\.\d+\s*$)[+\-−]?(\d[\d.,'’\u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)?\s*"
)


def is_number(cell: str) -> bool:
    """In any notation. Good enough to tell a row of names from a row of data."""
    return _NUMBER.fullmatch(cell) is not None


def without_hash(cell: str) -> str:
    """Without the mark of a comment."""
    return re.sub(r"^#+\s+(?=\S)", "", cell)


@dataclass(frozen=True)
class Row:
    cells: list[str]
    # Its first line and the one after its last, counted from 0.
    start: int
    stop: int
    # Whether its first cell is in quotes.
    quoted: bool

    @cached_property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and self.cells[0].startswith("#")

    def has(self, names: set[str]) -> bool:
        """Whether these folded names are among its cells."""
        return names <= set(map(fold, [*self.cells, *map(without_hash, self.cells[:1])]))


@cache
def _csv() -> Any:
    """A copy of the standard library's parser. Its limit on a cell's size is not the host's."""
    spec = find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2 * MOST_ROW_BYTES)
    return module


def _spaced(line: str) -> str:
    """The reader knows runs of spaces, but not of tabs."""
    line = line.strip(" \t\r\n") + "\n"
    return re.sub(r'("[^"]*")|\t', lambda found: found[1] or " ", line) if "\t" in line else line


def split(
    lines: Sequence[str], delimiter: str, padded: bool, skip: int = 0, more: int = 0
) -> list[Row]:
    """The first rows, and `more` beyond the usual number, by the standard library's reader."""
    spaced = delimiter == " "
    text = map(_spaced, lines[skip:]) if spaced else lines[skip:]
    reader = _csv().reader(text, delimiter=delimiter, skipinitialspace=padded or spaced)
    rows: list[Row] = []
    counted, cells = -more, 0
    for row in reader:
        start = rows[-1].stop if rows else skip
        rows.append(Row(row, start, skip + reader.line_num, lines[start].startswith('"')))
        counted += not rows[-1].is_comment
        cells += len(row)
        if counted >= 100 or (counted >= 10 and cells > 20_000):
            break
    return rows


def table_width(rows: Sequence[Row]) -> int:
    """The number of fields that accounts for the most cells."""
    weights: Counter[int] = Counter()
    for row in [row for row in rows if not row.is_comment] or rows:
        weights[len(row.cells)] += len(row.cells)
    return max(weights, key=weights.__getitem__, default=0)


def is_padded(lines: Sequence[str], delimiter: str) -> bool:
    """Whether the file puts a space after its separators."""
    if delimiter == " ":
        return False
    text = re.sub(r'"[^"]*"', '""', "".join(lines[:100])[:65536])
    return 2 * text.count(delimiter + " ") > text.count(delimiter) or f'{delimiter} ""' in text


def find_delimiter(lines: Sequence[str], reading: Reading) -> str:
    mark = _most_regular(lines, reading)
    return " " if mark == "\t" and _tabs_only_align(lines, (reading.header or 1) - 1) else mark


def _most_regular(lines: Sequence[str], reading: Reading) -> str:
    """The separator that gives the most rows the same number of fields.

    `csv.Sniffer` is misled by titles, decimal commas and one-column files, so each candidate is
    tried with `csv.reader` instead.
    """
    skip = (reading.header or 1) - 1
    top = "".join(lines[skip : skip + 200])
    candidates = [mark for mark in "\t;|, " if mark in top]
    if len(candidates) == 1 and candidates != [" "] and candidates[0] in lines[skip]:
        return candidates[0]
    number_marks = (reading.thousands, *(told(reading.decimal, reading.thousands) or ()))
    scores = {}
    for mark in candidates:
        rows = split(lines, mark, is_padded(lines, mark), skip)
        width = table_width(rows)
        fitting = [row for row in rows if len(row.cells) == width]
        # Under a one-word header, a mark that an option puts in numbers separates nothing.
        in_numbers = mark in number_marks and len(rows[0].cells) == 1
        if width > 1 and not in_numbers:
            cells = [cell for row in fitting[-3:] for cell in row.cells[:50]]
            scores[mark] = len(fitting), sum(is_number(c) or unit_of(c) != "" for c in cells)
    # Spaces are everywhere in text. They count only if they uncover more numbers, and no other
    # separator both fits as many rows and has numbers between it.
    fits, numbers = scores.get(" ", (0, 0))
    rivals = [score for mark, score in scores.items() if mark != " "]
    outdone = any(n >= numbers or (n and f >= fits) for f, n in rivals)
    if not numbers or outdone or unit_of(top.strip().splitlines()[-1]):
        scores.pop(" ", None)
    if scores:
        return max(scores, key=scores.__getitem__)
    return ";" if "," in number_marks else ","


def _tabs_only_align(lines: Sequence[str], skip: int) -> bool:
    """Whether tabs cut the rows of data unevenly, and runs of spaces and tabs cut them evenly."""
    fields = {row.start: len(row.cells) for row in split(lines, "\t", False, skip) if row.cells}
    if len(set(fields.values())) == 1:
        return False
    rows = (row for row in split(lines, " ", False, skip) if row.start in fields)
    data = [row for row in rows if not row.is_comment and any(map(is_number, row.cells))]
    # Titles and notes lie outside the rows that have a tab.
    tabbed = [i for i, row in enumerate(data) if fields[row.start] > 1]
    data = data[min(tabbed, default=0) : max(tabbed, default=0) + 1]
    return len({fields[row.start] for row in data}) > 1 == len({len(row.cells) for row in data})
