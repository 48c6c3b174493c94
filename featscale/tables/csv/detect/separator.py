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
from featscale.values.units import SIGN, unit_of

# A date such as 1.2.2024 is none.
_NUMBER = re.compile(
    rf"\s*(?!\d+\.\d\d?\.\d+\s*$){SIGN}(\d[\d.,'’\u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)?\s*"
)


def is_phrase(cell: str) -> bool:
    """As a note is: it has several words, or a word and a colon."""
    return re.search(r"[^\W\d]:|[^\W\d] \S", cell) is not None


def is_number(cell: str) -> bool:
    """In any notation. Good enough to tell a row of names from a row of data."""
    return _NUMBER.fullmatch(cell) is not None


def is_amount(cell: str) -> bool:
    """A number, with or without a sign or unit."""
    return is_number(cell) or unit_of(cell) != ""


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
    has_tabs = mark in "\t " and any("\t" in line for line in lines[:200])
    return _tab_or_space(lines, (reading.header or 1) - 1, mark) if has_tabs else mark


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
    stated = told(reading.decimal, reading.thousands)
    number_marks = (reading.thousands, stated and stated.decimal)
    scores = {}
    for mark in candidates:
        rows = split(lines, mark, is_padded(lines, mark), skip)
        width = table_width(rows)
        fitting = [row for row in rows if len(row.cells) == width]
        # Under a one-word header, a mark that an option puts in numbers separates nothing.
        in_numbers = mark in number_marks and len(rows[0].cells) == 1
        if width > 1 and not in_numbers:
            cells = [cell for row in fitting[-3:] for cell in row.cells[:50]]
            scores[mark] = len(fitting), sum(map(is_amount, cells))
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


def _tab_or_space(lines: Sequence[str], skip: int, likely: str) -> str:
    """Doubled tabs make a row too long. One that is too short is not mended at its spaces."""
    tabbed = {row.start: row for row in split(lines, "\t", False, skip) if row.cells}
    if len({len(row.cells) for row in tabbed.values()}) == 1:
        return likely
    rows = (row for row in split(lines, " ", False, skip) if row.start in tabbed)
    pairs = [(tabbed[row.start], row) for row in rows if not row.is_comment]
    # Titles and notes lie outside the rows that have a tab.
    inside = [i for i, (row, _) in enumerate(pairs) if len(row.cells) > 1]
    pairs = pairs[min(inside, default=0) : max(inside, default=-1) + 1]
    data = [(row, spaced) for row, spaced in pairs if any(map(is_number, spaced.cells))]
    cut = [spaced for row, spaced in data if row.filled < spaced.filled]
    has_words = any(cuts_words(lines[row.start]) for row in cut)
    if cut and len(cut) < len(pairs) * (0.5 if has_words or len(cut) == 1 else 0.25):
        return "\t"
    by_tabs, by_spaces = ({len(pair[side].cells) for pair in data} for side in (0, 1))
    return " " if len(by_tabs) > 1 == len(by_spaces) and not has_words else likely


def cuts_words(line: str) -> bool:
    """Whether a space in it may be part of a cell between tabs, as in `Route 66` or `1 000`."""
    if re.search(r"(^|\t)\d{1,3} \d{3}\b", line):
        return True
    cells = (cell.split() for cell in re.sub(r'"[^"]*"', "0", line).split("\t"))
    return any(len(words) > 1 and not all(map(is_number, words)) for words in cells)
