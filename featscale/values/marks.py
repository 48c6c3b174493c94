"""Which mark is the decimal one and which stands between thousands, from the cells' own evidence.

Only the columns that are to be scaled give evidence. A cell such as 0,5 can be read in one way,
and 1,234 in two. Where nothing settles a cell of the second kind, the run stops.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from featscale.errors import FeatscaleError, quote
from featscale.values.numbers import DOUBTFUL, OTHER_MARK, Notation, grouped
from featscale.values.units import SIGN, SPACES, without

_APOSTROPHES = "'’"
_NAMES = {".": "point", ",": "comma"}
_SHAPES = str.maketrans("23456789", "1" * 8)

# A cell proves that a mark is the decimal one or the thousands one, or leaves it in doubt.
Clue = tuple[Literal["decimal", "thousands", "doubtful"], str]


class Marks(NamedTuple):
    """What a fit was told or has seen, as the sidecar keeps it."""

    decimal: str
    thousands: str = ""
    # Whether cells such as 1.250 were taken for fractions, with nothing to prove it.
    guessed: bool = False


@lru_cache(1 << 12)
def _clues(shape: str) -> tuple[Clue, ...] | None:
    """None for a cell that is a number in no notation."""
    if re.match(DOUBTFUL, shape):
        return (("doubtful", shape[-4]),)
    if re.fullmatch(rf"{SIGN}(\d+[.,]?([eE][+-]?\d+)?|0\d[.,]\d\d)", shape):
        return ()  # 01.02 is more likely a date than a proof.
    for mark, other in OTHER_MARK.items():
        if re.fullmatch(rf"{SIGN}\d*[{mark}]\d+([eE][+-]?\d+)?", shape):
            return (("decimal", mark),)
        for group in (other, SPACES, _APOSTROPHES):
            if found := re.fullmatch(rf"{SIGN}{grouped(group)}(?P<part>[{mark}]\d+)?", shape):
                if found["part"]:
                    return ("decimal", mark), ("thousands", group)
                if group == other:
                    return (("thousands", group),)
    return () if re.fullmatch(SIGN + grouped(SPACES + _APOSTROPHES), shape) else None


@dataclass
class Evidence:
    """What some cells of one column show."""

    name: str
    # Whether it must be scaled, however much text it holds.
    named: bool
    unit: str = ""
    numbers: int = 0
    words: int = 0
    with_comma: int = 0
    # An example of each clue, and how many cells give it.
    clues: dict[Clue, str] = field(default_factory=dict)
    votes: Counter[Clue] = field(default_factory=Counter)

    def add(self, cells: Iterable[str], missing: Collection[str]) -> None:
        for cell, count in Counter(cells).items():
            if cell in missing or (self.unit and (cell := without(self.unit, cell)) in missing):
                continue
            clues = () if cell.isdecimal() else _clues(cell[:64].translate(_SHAPES))
            if clues is None:
                self.words += count
                continue
            self.numbers += count
            self.with_comma += count * ("," in cell)
            for clue in clues:
                self.clues.setdefault(clue, cell)
                self.votes[clue] += count

    @property
    def counts(self) -> bool:
        return self.named or self.numbers >= 9 * self.words

    @property
    def shows_comma(self) -> bool:
        """A stray "1,2" among whole numbers is more likely a list."""
        convincing = 2 * self.with_comma > self.numbers or ("thousands", ".") in self.clues
        return convincing and ("decimal", ",") in self.clues

    def is_plain(self, decimal: str) -> bool:
        """Whether its cells are numbers with no mark but the decimal one."""
        return not (self.words or self.unit) and all(
            mark == decimal and role != "thousands" for role, mark in self.clues
        )


@dataclass(frozen=True)
class Ruling:
    notation: Notation
    # What to store: the thousands marks only if they were in use. None if nothing is settled.
    marks: Marks | None = None
    # The columns on whose word it rests.
    witnesses: frozenset[str] = frozenset()
    note: str | None = None


def told(decimal: str | None, thousands: str | None) -> Marks | None:
    """The marks, if the options settle them."""
    if decimal or thousands in OTHER_MARK:
        return Marks(decimal or OTHER_MARK[thousands or ","], spelt_out(thousands))
    return None


def notation_of(marks: Marks | None) -> Notation:
    return Notation(marks.decimal, marks.thousands) if marks else Notation()


def spelt_out(thousands: str | None) -> str:
    return SPACES if thousands == " " else thousands or ""


class Case:
    """The evidence of a source whose cells are separated by `separator`; "" if it is not text."""

    def __init__(self, columns: Iterable[Evidence], separator: str, owner: str) -> None:
        self._columns = [column for column in columns if column.clues and column.counts]
        self._separator = separator
        self._owner = owner
        # Between commas, and in a typed table, a point is a decimal mark until proved otherwise.
        self._points_are_usual = separator in (",", "")

    def _having(self, *clue: str) -> list[Evidence]:
        return [column for column in self._columns if clue in column.clues]

    def decide(self, stored: Marks | None, same_separator: bool, wary: bool = False) -> Ruling:
        """`stored` are the training file's marks."""
        ruling = self._weigh(stored, same_separator, wary)
        if stored and stored.guessed and "." in ruling.notation.thousands:
            raise FeatscaleError(
                f"{self._owner} has points between thousands, and fit took a point such as "
                "that in 1.250 for the decimal mark",
                "If fit was wrong, fit again with --thousands .\nIf it was right, "
                + ("pass --decimal ," if self._separator else "give the values as numbers."),
            )
        return ruling

    def _weigh(self, stored: Marks | None, same_separator: bool, wary: bool) -> Ruling:
        if stored and same_separator and not self._refutes(stored):
            return self._with_thousands(stored.decimal, stored.thousands, [])
        wary |= self._separator == ";" or (self._separator != "," and stored == Marks(",", "."))
        decimal, witnesses = self._decimal(wary)
        # Only a file of the same kind can be expected to group its digits alike.
        if decimal is None and stored and (same_separator or self._carries_over(stored)):
            decimal = stored.decimal
        if decimal is not None:
            return self._with_thousands(decimal, "", witnesses)
        if wary or (self._having("thousands", ".") and not self._points_are_usual):
            self._refuse_doubt(".")
        # Once 1.250 has been read as a fraction, no later file or row may make it 1250.
        marks = Marks(".", guessed=True) if self._point_is_unproved else None
        return Ruling(Notation(wary=self._separator == ";"), marks)

    @property
    def _point_is_unproved(self) -> bool:
        proof = self._having("decimal", ".") or self._having("thousands", ",")
        return bool(self._having("doubtful", ".")) and not proof

    def _carries_over(self, stored: Marks) -> bool:
        if stored.decimal == ",":
            commas = any(column.with_comma for column in self._columns)
            return commas and self._separator != "," and not self._having("doubtful", ".")
        return self._points_are_usual

    def _refutes(self, stored: Marks) -> bool:
        """Whether the file is plainly written in the other way."""
        mark, other = stored.decimal, OTHER_MARK[stored.decimal]
        if self._having("decimal", mark) or not self._having("decimal", other):
            return False
        votes = sum((column.votes for column in self._columns), Counter[Clue]())
        # One 1.5 among many 1,000s is a slip, which must not turn those into thousands.
        readable = sum(votes["doubtful", either] for either in mark + stored.thousands)
        return votes["decimal", other] > readable

    def _decimal(self, wary: bool) -> tuple[str | None, list[Evidence]]:
        points, commas = self._having("decimal", "."), self._having("decimal", ",")
        if self._points_are_usual:
            commas = [column for column in commas if column.shows_comma]
            proved = any(("thousands", ".") in column.clues for column in commas)
            if not wary and not proved:
                named = {column.name for column in points}
                points += [c for c in self._having("doubtful", ".") if c.name not in named]
            if len(points) >= len(commas):
                commas = []
        if points and commas:
            point, comma = points[0], commas[0]
            example = point.clues.get(("decimal", ".")) or point.clues["doubtful", "."]
            raise FeatscaleError(
                f"{self._owner} has numbers with a point ({quote(example)} in column "
                f"{quote(point.name)}) and with a comma ({quote(comma.clues['decimal', ','])} in "
                f"column {quote(comma.name)})",
                "Say which is the decimal mark, with --decimal . or --decimal ,",
            )
        return "." if points else "," if commas else None, points or commas

    def _with_thousands(self, decimal: str, known: str, witnesses: Sequence[Evidence]) -> Ruling:
        other, used, note = OTHER_MARK[decimal], known, None
        witnesses = list(witnesses)
        for group in (other, SPACES, _APOSTROPHES):
            if group not in used and (proof := self._having("thousands", group)):
                used += group
                witnesses += proof
        usual = self._points_are_usual and decimal == "."
        doubtful = self._having("doubtful", other)
        if doubtful and other not in known:
            # One column cannot have two decimal marks, but two columns can.
            own = [c for c in doubtful if c in witnesses and ("decimal", decimal) in c.clues]
            if not (usual or other in used or (own and not self._points_are_usual)):
                self._refuse_doubt(other)
            example = doubtful[0].clues["doubtful", other]
            note = f"read {example} in {self._owner} as {example.replace(other, '')}"
            note += "; --decimal overrides that"
            used += other * (other not in used)
        notation = Notation(decimal, used + other * (usual and other not in used), settled=True)
        names = frozenset(column.name for column in witnesses)
        guessed = decimal == "." and self._point_is_unproved
        return Ruling(notation, Marks(decimal, used, guessed), names, note)

    def _refuse_doubt(self, mark: str) -> None:
        for column in self._having("doubtful", mark):
            raise FeatscaleError(
                f"{self._owner}, column {quote(column.name)}: it is unclear whether the "
                f"{_NAMES[mark]} in {quote(column.clues['doubtful', mark])} is a decimal or a "
                "thousands mark",
                f"Pass --decimal {mark} or --thousands {mark}"
                if self._separator
                else "Give it as a number.",
            )
