"""Finding a CSV file's separator from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from featscale.options import Reading
from featscale.tables.csv.cutter import MOST_ROW_BYTES

_NUMBER = re.compile(r"[+\-−]?(\d[\d.,'’\u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)?")
_DATE = re.compile(r"\d+\.\d\d?\.\d+")


def is_number(cell: str) -> bool:
    """In any notation. Good enough to tell a row of names from a row of data."""
    cell = cell.strip()
    return _NUMBER.fullmatch(cell) is not None and not _DATE.fullmatch(cell)


@dataclass(frozen=True)
class Row:
    cells: list[str]
    # Its first line and the one after its last, counted from 0.
    start: int
    stop: int

    @cached_property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and self.cells[0].startswith("#")


def split(lines: Sequence[str], delimiter: str, padded: bool, skip: int = 0) -> list[Row]:
    """The first rows, by the standard library's reader."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MOST_ROW_BYTES))
    spaced = delimiter == " "
    text = (line.strip(" \r\n") + "\n" if spaced else line for line in lines[skip:])
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=padded or spaced)
    rows: list[Row] = []
    counted = cells = 0
    for row in reader:
        rows.append(Row(row, rows[-1].stop if rows else skip, skip + reader.line_num))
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
    """The separator that gives the most rows the same number of fields.

    `csv.Sniffer` is misled by titles, decimal commas and one-column files, so each candidate is
    tried with `csv.reader` instead.
    """
    skip = (reading.header or 1) - 1
    top = "".join(lines[skip : skip + 200])
    candidates = [mark for mark in "\t;|, " if mark in top]
    if len(candidates) == 1 and candidates != [" "] and candidates[0] in lines[skip]:
        return candidates[0]
    scores = {}
    for mark in candidates:
        rows = split(lines, mark, is_padded(lines, mark), skip)
        width = table_width(rows)
        fitting = [row for row in rows if len(row.cells) == width]
        # Under a one-word header, a mark that an option puts in numbers separates nothing.
        in_numbers = mark in (reading.decimal, reading.thousands) and len(rows[0].cells) == 1
        if width > 1 and not in_numbers:
            numbers = sum(is_number(cell) for row in fitting[-3:] for cell in row.cells[:50])
            scores[mark] = len(fitting), numbers
    # Spaces are everywhere in text. They count only if they uncover more numbers, and no other
    # separator both fits as many rows and has numbers between it.
    fits, numbers = scores.get(" ", (0, 0))
    rivals = [score for mark, score in scores.items() if mark != " "]
    if not numbers or any(n >= numbers or (n and f >= fits) for f, n in rivals):
        scores.pop(" ", None)
    if scores:
        return max(scores, key=scores.__getitem__)
    return ";" if "," in (reading.decimal, reading.thousands) else ","
