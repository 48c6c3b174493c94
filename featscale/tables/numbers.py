"""What counts as a number, and as missing, in a cell of text."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from featscale.stats.need import Floats, Mask
from featscale.tables.arrays import to_floats, to_mask

_MARKERS = ("NA", "N/A", "NaN", "Null", "None", "#N/A")
MISSING = frozenset(
    {"", "?", "\\N", "<NA>", "-nan", "Nan"}
    | {case(marker) for marker in _MARKERS for case in (str, str.lower, str.upper)}
)
TRUTHS = {"true": 1.0, "false": 0.0}
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers."""

    decimal: str = "."
    # The marks that may stand between groups of digits.
    thousands: str = ""
    # Whether the file or an option has shown which mark is the decimal one.
    settled: bool = False
    na: tuple[str, ...] = ()

    @property
    def missing(self) -> frozenset[str]:
        return MISSING.union(token.strip() for token in self.na)

    @property
    def markers(self) -> list[str]:
        """The spellings of a missing value that nobody would take for a number."""
        return [token for token in self.missing if not _NUMERAL.fullmatch(token)]

    def blank_sentinels(self, x: Floats, stored: type = np.float64) -> Floats:
        """`--na -999` stands for that number however it is written, or `stored`."""
        for token in self.na:
            if self.thousands and re.match(self.pattern, token):
                token = re.sub(self.mark, "", token)
            with suppress(ValueError), np.errstate(over="ignore"):
                x[x == stored(float(token.replace(self.decimal, ".")))] = np.nan
        return x

    @property
    def pattern(self) -> str:
        point = re.escape(self.decimal)
        plain = rf"(\d+({point}\d*)?|{point}\d+)([eE][+-]?\d+)?|(?i:inf|infinity)"
        if self.thousands:
            # Groups of two are allowed before the last, as India writes them.
            mark = self.mark
            plain += rf"|[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}}({point}\d*)?"
        return rf"^[+\-−]?({plain})$"

    @property
    def mark(self) -> str:
        escaped = (re.escape(mark) if mark in "\\]^[" else mark for mark in self.thousands)
        return f"[{''.join(escaped)}]"


def read_numbers(cells: Any, notation: Notation, booleans: bool = False) -> tuple[Floats, Mask]:
    """Read an Arrow array of strings. Also returns which cells are neither number nor missing."""
    import pyarrow.compute as pc

    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    x = np.full(len(cells), np.nan)
    text = ~to_mask(pc.is_in(cells, pa.array(notation.missing, cells.type)))
    if booleans:
        for word, value in TRUTHS.items():
            found = to_mask(pc.equal(pc.utf8_lower(cells), word))
            x[found], text[found] = value, False

    rows = np.flatnonzero(text & _starts_like_number(cells))
    if len(rows):
        cells = cells.take(rows)
        valid = pc.match_substring_regex(cells, notation.pattern)
        cells, rows = cells.filter(valid), rows[to_mask(valid)]
        if notation.thousands:
            cells = pc.replace_substring_regex(cells, notation.mark, "")
        for written, plain in ((notation.decimal, "."), ("−", "-")):
            cells = cells if written == plain else pc.replace_substring(cells, written, plain)
        x[rows], text[rows] = to_floats(cells.cast(pa.float64())), False
    return x, text


_OPENERS = np.isin(np.arange(256), list("0123456789+-.,iI−".encode()))


def _starts_like_number(cells: Any) -> Mask:
    """A glance at the first byte spares most text the regular expression."""
    _, offsets, data = cells.buffers()
    if data is None or not data.size:
        return np.zeros(len(cells), np.bool_)
    width = np.int64 if pa.types.is_large_string(cells.type) else np.int32
    starts: Any = np.frombuffer(offsets, width)[cells.offset : cells.offset + len(cells)]
    opens: Mask = _OPENERS[np.frombuffer(data, np.uint8).take(starts, mode="clip")]
    return opens


def matches(cells: Any, pattern: str) -> Mask:
    import pyarrow.compute as pc

    return to_mask(pc.match_substring_regex(cells, pattern).fill_null(False))


_MARKED = re.compile(r"[+\-−]?(\d+,\d+|\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?|\d*\.\d+)")
_DRESSED = re.compile(
    r"[(<>~+\-−]?\s?([A-Z]{0,2}[^\w\s]|[A-Z]{3} )?\s?-?\d[\d,.'\s]*([^\d\s]{1,8}[23]?)?\)?"
)


def has_other_marks(cell: str) -> bool:
    """Whether a cell would be a number under another decimal or thousands mark."""
    return _MARKED.fullmatch(cell.strip()) is not None


def looks_numeric(cell: str) -> bool:
    """Whether a person would see a number: `$12`, `45%`, `12 kg`, `(7.5)`."""
    return _DRESSED.fullmatch(cell.strip()) is not None


def marks_option(cell: str) -> str:
    """The option under which a cell that `has_other_marks` is a number."""
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell.strip()):
        return "--thousands , or --decimal ,"
    marks = re.findall(r"[^\d+\-−]", cell.strip())
    grouped = len(marks) > 1 or marks[0] not in ".,"
    mark = "space" if marks[0].isspace() else shlex.quote(marks[0])
    return f"--{'thousands' if grouped else 'decimal'} {mark}"


def way_out(cell: str) -> str:
    """What to do about a cell that is not a number."""
    cell = cell.strip()
    if has_other_marks(cell):
        return f"To read it as one, pass {marks_option(cell)}"
    token = shlex.quote(cell) if len(cell) <= 60 and cell.isprintable() else "with its text"
    return f"If it means a missing value, pass --na{'=' if cell[:1] == '-' else ' '}{token}."
