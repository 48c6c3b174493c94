"""What counts as a number, and as missing, in a cell of text."""

import math
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from featscale.arrays import Floats
from featscale.values.precision import is_telltale, single
from featscale.values.units import SIGN, unit_of, without

_MARKERS = ("NA", "N/A", "NaN", "Null", "None", "#N/A")
MISSING = frozenset(
    {"", "?", "\\N", "<NA>", "-nan", "Nan"}
    | {case(marker) for marker in _MARKERS for case in (str, str.lower, str.upper)}
)
TRUTHS = {"true": 1.0, "false": 0.0}
OTHER_MARK = {".": ",", ",": "."}
# 1.234 and 1,234, in which the mark can be a decimal or a thousands mark.
DOUBTFUL = rf"^{SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}$"
_MULTIPLIERS = ("%", "‰", "k", "K", "M", "B", "bn")
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


def grouped(marks: str) -> str:
    """A whole number with these marks between its digits. India's groups of two are allowed."""
    mark = one_of(marks)
    return rf"[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}}"


def one_of(marks: str) -> str:
    escaped = (re.escape(mark) if mark in "\\]^[" else mark for mark in marks)
    return f"[{''.join(escaped)}]"


@dataclass(frozen=True)
class Notation:
    """How one source writes its numbers and its missing values."""

    decimal: str = "."
    # The marks that may stand between groups of digits.
    thousands: str = ""
    # Whether an option, a sidecar or the cells have shown which mark is the decimal one.
    settled: bool = False
    # Whether an option gave the marks, which then hold for the untouched columns too.
    stated: bool = False
    # Whether a doubtful cell is no number, because either reading is as likely as the other.
    wary: bool = False
    # The `--na` tokens as they were typed, and the numbers that some of them stand for.
    na: tuple[str, ...] = ()
    sentinels: tuple[float, ...] = ()
    # The sign or unit that a column's numbers may have, and whether they must, as in training.
    units: Mapping[str, str] = field(default_factory=dict, hash=False)
    needs_units: bool = False

    def with_na(self, tokens: Iterable[str]) -> Self:
        """Add `--na` tokens. Those that are numbers are read now, in this notation."""
        tokens = tuple(tokens)
        numbers = (number for token in tokens if (number := self.number(token)) is not None)
        return replace(self, na=(*self.na, *tokens), sentinels=(*self.sentinels, *numbers))

    def needs_unit(self, name: str) -> bool:
        """Whether a bare number in text is refused. Without its %, 0.07 may well mean 7%."""
        return name in self.units and (self.needs_units or self.units[name] in _MULTIPLIERS)

    def reads_like(self, other: Notation) -> bool:
        """Whether a cell that is a number in both is the same number."""
        return self.decimal == other.decimal and set(self.sentinels) == set(other.sentinels)

    @cached_property
    def missing(self) -> frozenset[str]:
        """The cells that are missing values, unless they are numbers."""
        return MISSING.union(token.strip() for token in self.na)

    @property
    def markers(self) -> list[str]:
        """The spellings of a missing value that nobody would take for a number."""
        return [token for token in self.missing if not _NUMERAL.fullmatch(token)]

    @cached_property
    def pattern(self) -> str:
        point = re.escape(self.decimal)
        forms = [
            rf"(\d+({point}\d*)?|{point}\d+)([eE][+-]?\d+)?|(?i:inf|infinity)",
            # With both marks, 1,234.5 can be read in only one way.
            rf"{grouped(OTHER_MARK[self.decimal])}{point}\d+",
        ]
        if self.thousands:
            forms.append(rf"{grouped(self.thousands)}({point}\d*)?")
        return rf"^{SIGN}({'|'.join(forms)})$"

    @property
    def edits(self) -> list[tuple[str, str]]:
        """The replacements, in order, that turn a match of `pattern` into a plain numeral."""
        marks = dict.fromkeys(self.thousands + OTHER_MARK[self.decimal], "")
        return [*marks.items(), *[(",", ".")] * (self.decimal == ","), ("−", "-")]

    def read(self, cell: str) -> float | None:
        if not re.match(self.pattern, cell, re.ASCII):
            return None
        for written, plain in self.edits:
            cell = cell.replace(written, plain)
        return float(cell)

    def number(self, text: str) -> float | None:
        """A lone value such as a token or a key: in this notation, or failing that in any."""
        other = OTHER_MARK[self.decimal]
        for notation in (self, Notation(self.decimal, other), Notation(other)):
            if (number := notation.read(text.strip())) is not None:
                return number
        return None

    def blank_sentinels(self, x: Floats, stored: type = np.float64) -> Floats:
        """`--na -999.9` stands for that number however it is written, or `stored`."""
        for sentinel in self.sentinels:
            with np.errstate(over="ignore"):
                for twin in {*twins(sentinel), float(stored(sentinel))}:
                    x[x == twin] = np.nan
        return x


def is_null(value: object) -> bool:
    """None, or pandas' NA or NaT. They are told by name, because pandas may not be installed."""
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def twins(sentinel: float) -> list[float]:
    """A number, and what is left of it after a trip through float32 if that is no other number."""
    narrowed = float(single(np.float64(sentinel)))
    telling = narrowed != sentinel and math.isfinite(narrowed) and is_telltale(narrowed)
    return [sentinel, narrowed] if telling else [sentinel]


_MARKED = re.compile(rf"{SIGN}(\d+,\d+|\d{{1,3}}([,.'’\s]\d{{3}})+([.,]\d+)?|\d*\.\d+)")
_DRESSED = re.compile(
    r"[(<>~+\-−]?\s?([A-Z]{0,2}[^\w\s]|[A-Z]{3} )?\s?-?\d[\d,.'\s]*([^\d\s]{1,8}[23]?)?\)?"
)


def has_other_marks(cell: str) -> bool:
    """Whether a cell would be a number under another decimal or thousands mark."""
    return _MARKED.fullmatch(cell.strip()) is not None


def starts_as_number(cell: str) -> bool:
    """Such a cell is a number with a flaw, not a name or a word for a missing value."""
    return re.match(r"\W?\d", cell) is not None


def looks_numeric(cell: str) -> bool:
    """Whether a person would see a number: `$12`, `45%`, `12 kg`, `(7.5)`."""
    return _DRESSED.fullmatch(cell.strip()) is not None


def marks_option(cell: str) -> str:
    """The option under which a cell that `has_other_marks` is a number."""
    marks = re.findall(r"[^\d+\-−]", cell.strip())
    if re.match(DOUBTFUL, cell.strip()):
        return f"--thousands {marks[0]} or --decimal {marks[0]}"
    in_groups = len(marks) > 1 or marks[0] not in ".,"
    mark = "space" if marks[0].isspace() else shlex.quote(marks[0])
    return f"--{'thousands' if in_groups else 'decimal'} {mark}"


def could_be_missing(cell: str) -> bool:
    """Not if it holds a value, as `125 b` and `<5` do. `#DIV/0!` and `1e999` hold none."""
    return "#" in cell or not re.search(r"\d", cell) or math.isinf(Notation().read(cell) or 0)


def way_out(cell: str, column: str, unit: str = "") -> str:
    """What to do about a cell that is not a number, in a column that has this unit."""
    cell = cell.strip()
    if cell.casefold() == column.strip().casefold():
        return "Is this the header again, spelt in another way? Delete its line."
    bare = without(unit, cell)
    if has_other_marks(bare) and (bare != cell or not unit):
        return f"Correct the cell or, if all the numbers are written so, pass {marks_option(bare)}"
    if could_be_missing(cell):
        token = shlex.quote(cell) if len(cell) <= 60 and cell.isprintable() else "with its text"
        return f"If it means a missing value, pass --na{'=' if cell[:1] == '-' else ' '}{token}."
    if unit and bare == cell:
        return f"This column's values are in {unit}. Write this one in {unit} too."
    if unit_of(bare):
        return "A sign or unit is read only if all the column's training values have the same one."
    return "Correct the cell, or empty it."
