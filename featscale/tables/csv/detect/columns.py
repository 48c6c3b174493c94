"""What a row has in the columns where the rows around it have numbers."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from featscale.tables.csv.detect.separator import is_number
from featscale.values.numbers import starts_as_number
from featscale.values.units import shared_unit, without

# How many neighbours, and how many of their columns, are looked at.
NEIGHBOURS, MOST_COLUMNS = 12, 200
# How many rows of notes are looked for below a table.
MOST_NOTES = 6
_EXCUSE = re.compile(
    r"[-–—.*_]+|#\S+|-?inf(inity)?|n\.?[ad]\.?|not?[ _-]\w+|un(known|available|defined)"
    r"|missing|absent|lost|pending|refused|error|nil",
    re.IGNORECASE,
)


class Crossing(NamedTuple):
    """The row's cells in those columns."""

    numbers: list[str]
    words: list[str]
    missing: list[str]

    @property
    def has_names(self) -> bool:
        """Among numbers, a cell such as `-` or `unknown` is a gap."""
        return any(not (self.numbers and _EXCUSE.fullmatch(word)) for word in self.words)

    @property
    def labels(self) -> list[str]:
        """The words of a row that is no data. A bad cell such as `12k` or `unknown` is not one."""
        labels = [
            word
            for word in self.words
            if re.match(r"1/\D|10\^", word)
            or not (starts_as_number(word) or _EXCUSE.fullmatch(word))
        ]
        return [] if self.numbers or (len(labels) < 2 and any(self.missing)) else labels


def cross(
    row: Sequence[str], neighbours: Sequence[Sequence[str]], missing: Collection[str]
) -> Crossing:
    found = Crossing([], [], [])
    for cell, *column in zip(row[:MOST_COLUMNS], *neighbours, strict=False):
        values = [text for other in column if (text := other.strip()) not in missing]
        if values and not is_number(values[-1]) and (unit := shared_unit(values[-3:])):
            cell, *values = (without(unit, text) for text in (cell, *values))
        half = (len(values) + 1) // 2
        if values and len(list(islice(filter(is_number, values), half))) == half:
            if is_number(cell := cell.strip()):
                found.numbers.append(cell)
            else:
                (found.missing if cell in missing else found.words).append(cell)
    return found
