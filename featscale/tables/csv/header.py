"""Telling the header from the titles above it and the data below it."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from featscale.errors import FeatscaleError, quote
from featscale.names import fold
from featscale.tables.csv.sniff import Row, is_number, table_width


@dataclass(frozen=True)
class Top:
    """The first rows of a file."""

    rows: Sequence[Row]
    missing: Collection[str]
    name: str

    def first_data(self) -> Row:
        """The first row of a file that has no header."""
        width = table_width(self.rows)
        for row in self.rows:
            lone_text = row.filled == 1 and not any(map(is_number, row.cells))
            if row.cells and (len(row.cells) == width or not (lone_text or row.is_comment)):
                return row
        return self.rows[0]

    def header(self, expected: Collection[str]) -> Row:
        """`expected` are names that a sidecar knows; a row that has them all is the header."""
        rows = [row for row in self.rows if row.filled]
        if not rows:
            raise FeatscaleError(f"{self.name} is empty")
        width = table_width(rows)
        known = {fold(name) for name in expected}
        for row in rows[:20] if known else ():
            if known <= {fold(cell) for cell in row.cells}:
                return self._alone(row, width)

        full = [
            row
            for row in rows
            if len(row.cells) == width and (2 * row.filled > width or row.cells[-1].strip() != "")
        ]
        if not full:
            return rows[0]
        first = full[0]
        for later in full[1:20]:
            # Notes as wide as the table are known by a # or by the gap below them.
            gap = any(not row.filled for row in self.rows if first.start < row.start < later.start)
            if (first.is_comment or gap) and self._names(later, width):
                first = later
        if self._names(first, width):
            return self._alone(first, width)

        above = [row for row in rows if row.start < first.start and not row.is_comment]
        if above and (above[-1].filled > 1 or len(above[-1].cells) == width):
            return above[-1]
        values = [cell for cell in self._over_numbers(first, width).values() if cell]
        alone = len(full) == 1 and any(map(is_number, first.cells))
        if values or alone:
            line = first.start + 1
            hint = f"Pass --no-header if the file has none, or --header {line} if these are names."
            if above and width == 2:
                hint += "\nIf it has one column with decimal commas, pass --decimal ,"
            raise FeatscaleError(
                f"{self.name}, line {line}: this looks like data, not like column names", hint
            )
        return first

    def _over_numbers(self, row: Row, width: int) -> dict[int, str]:
        """The row's cells in the columns that hold numbers below it."""
        below = [r.cells for r in self.rows if r.start > row.start and len(r.cells) == width][:12]
        cells = {}
        for column, cell in enumerate(row.cells[: min(width, 200)]):
            values = [text for r in below if (text := r[column].strip()) not in self.missing]
            if values and 2 * sum(map(is_number, values)) >= len(values):
                cells[column] = cell.strip()
        return cells

    def _words(self, cells: Collection[str]) -> list[str]:
        return [cell for cell in cells if cell not in self.missing and not is_number(cell)]

    def _names(self, row: Row, width: int) -> bool:
        if self._words(self._over_numbers(row, width).values()):
            return True
        numbers = [cell.strip() for cell in row.cells if is_number(cell)]
        if len(numbers) < 2 or not all(re.fullmatch(r"[0-9]{1,6}", cell) for cell in numbers):
            return False
        run = [int(cell) for cell in numbers]
        steps = {b - a for a, b in pairwise(run)}
        years = all(1500 <= year <= 2200 for year in run) and max(map(abs, steps)) <= 10
        return (years and (min(steps) > 0 or max(steps) < 0)) or (run[0] == 0 and steps == {1})

    def _alone(self, header: Row, width: int) -> Row:
        """Refuse a second row of words where the numbers should begin."""
        row = next((row for row in self.rows if row.start > header.start and row.filled), None)
        if row is None or len(row.cells) != width:
            return header
        cells = self._over_numbers(row, width).values()
        units = [word for word in self._words(cells) if not re.match(r"\W?\d", word)]
        if len(cells) > 1 and len(units) > 1 and not any(map(is_number, cells)):
            tokens = " ".join(f"--na={shlex.quote(unit)}" for unit in dict.fromkeys(units[:6]))
            raise FeatscaleError(
                f"{self.name}, line {row.start + 1}: this looks like a row of units or a second "
                f"header, with {quote(units[0])} above numbers",
                f"If it holds the names, pass --header {row.start + 1}. "
                f"Otherwise delete it, or read it as missing with {tokens}",
            )
        return header


_TOTAL = re.compile(
    r"\W*((grand|sub)\W?)?(totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計)\W*", re.I
)


def is_total(cell: str) -> bool:
    return _TOTAL.fullmatch(cell) is not None
