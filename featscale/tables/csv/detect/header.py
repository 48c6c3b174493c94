"""Telling the header from the titles above it and the data below it."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from featscale.errors import FeatscaleError, quote
from featscale.names import fold
from featscale.tables.csv.detect.separator import Row, is_number, table_width


@dataclass(frozen=True)
class Top:
    """The first rows of a file."""

    rows: Sequence[Row]
    missing: Collection[str]
    name: str

    def first_data(self) -> Row:
        """The first row of a file that has no header."""
        width = table_width(self.rows)
        if width == 1 and all(len(row.cells) < 2 and not row.is_comment for row in self.rows):
            return self.rows[0]  # Even a blank line is a row here.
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
        first = self._below_notes(full, width)
        if self._names(first, width):
            return self._alone(first, width)

        # A header with few names, or with another number of fields than the rows.
        for row in reversed([row for row in rows if row.start < first.start]):
            if len(row.cells) == width and self._is_data(row, width):
                first = row
            elif not row.is_comment and (row.filled > 1 or len(row.cells) == width):
                return row
        alone = len(full) == 1 and any(map(is_number, first.cells))
        if alone or any(self._over_numbers(first, width).values()):
            line = first.start + 1
            hint = f"Pass --no-header if the file has none, or --header {line} if these are names."
            if len(rows[0].cells) == 1 < width:
                hint += "\nIf it is one column with marks in its numbers, name them with "
                hint += "--decimal or --thousands."
            raise FeatscaleError(
                f"{self.name}, line {line}: this looks like data, not like column names", hint
            )
        return first

    def check_titles(self, header: Row) -> None:
        """Refuse to pass over rows above the header that look like a table of their own."""
        above = [r for r in self.rows if r.start < header.start and not r.is_comment]
        wide = [row for row in above if row.filled > 1]
        numbers = [found for row in wide if (found := "".join(filter(is_number, row.cells)))]
        set_apart = bool(above) and not above[-1].filled
        names = set(map(fold, header.cells))
        if (
            len(numbers) > 1
            or (numbers and not set_apart and (len(wide) > 1 or re.search("[.,]", numbers[0])))
            or any(names.issuperset(map(fold, row.cells)) for row in wide[:-1])
        ):
            line = header.start + 1
            raise FeatscaleError(
                f"{self.name}, line {line}: this looks like the header, but the rows from line "
                f"{wide[0].start + 1} on look like data, not like a title",
                f"Pass --header {line} to drop them. If two tables were joined, split them.",
            )

    def _below_notes(self, full: Sequence[Row], width: int) -> Row:
        """The first of these rows, past any notes that are as wide as the table.

        Notes are known by a # or by the gap below them, and end where the data begins.
        """
        blank = {row.start for row in self.rows if not row.filled}
        first = full[0]
        for later in full[1:20]:
            gap = later.start - 1 in blank and later.stop not in blank
            cells = self._over_numbers(later, width).values()
            # A word such as 12k is a bad cell rather than a name.
            worded = not any(map(_starts_as_number, self._words(cells)))
            if (first.is_comment or gap) and worded and self._names(later, width):
                first = later
            elif not later.is_comment and self._is_data(later, width):
                break
        return first

    def _below(self, row: Row, width: int) -> list[list[str]]:
        return [r.cells for r in self.rows if r.start > row.start and len(r.cells) == width][:12]

    def _is_data(self, row: Row, width: int) -> bool:
        cells = self._over_numbers(row, width).values()
        return any(map(is_number, cells)) and not self._names(row, width)

    def _over_numbers(self, row: Row, width: int) -> dict[int, str]:
        """The row's cells in the columns that hold numbers below it."""
        below = self._below(row, width)
        cells = {}
        for column, cell in enumerate(row.cells[: min(width, 200)]):
            values = [text for r in below if (text := r[column].strip()) not in self.missing]
            if values and 2 * sum(map(is_number, values)) >= len(values):
                cells[column] = cell.strip()
        return cells

    def _words(self, cells: Collection[str]) -> list[str]:
        return [cell for cell in cells if cell not in self.missing and not is_number(cell)]

    def _names(self, row: Row, width: int) -> bool:
        """Whether it has words above numbers, or is a run of years or of 0, 1, 2..."""
        if self._words(self._over_numbers(row, width).values()):
            return True
        numbers = {i: cell.strip() for i, cell in enumerate(row.cells) if is_number(cell)}
        if len(numbers) < 2 or not all(re.fullmatch(r"[0-9]{1,6}", n) for n in numbers.values()):
            return False
        run = [int(number) for number in numbers.values()]
        steps = {b - a for a, b in pairwise(run)}
        below = [cells[i].strip() for cells in self._below(row, width) for i in numbers]
        if run[0] == 0 and steps == {1}:
            # Beside text or above whole numbers, a 0 and a 1 are as likely to be data.
            return len(run) > 2 or (row.filled == 2 and any(re.search("[.,]", c) for c in below))
        # Years above years are data, such as a start and an end.
        if below and all(_is_year(cell) or cell in self.missing for cell in below):
            return False
        in_order = steps <= set(range(1, 11)) or steps <= set(range(-10, 0))
        return in_order and all(map(_is_year, numbers.values()))

    def _alone(self, header: Row, width: int) -> Row:
        """Refuse a second row of words where the numbers should begin."""
        row = next((row for row in self.rows if row.start > header.start and row.filled), None)
        if row is None or len(row.cells) != width:
            return header
        cells = self._over_numbers(row, width).values()
        units = [word for word in self._words(cells) if not _starts_as_number(word)]
        if len(cells) > 1 and len(units) > 1 and not any(map(is_number, cells)):
            tokens = " ".join(f"--na={shlex.quote(unit)}" for unit in dict.fromkeys(units[:6]))
            raise FeatscaleError(
                f"{self.name}, line {row.start + 1}: this looks like a row of units or a second "
                f"header, with {quote(units[0])} above numbers",
                f"If it holds the names, pass --header {row.start + 1}. "
                f"Otherwise delete it, or read it as missing with {tokens}",
            )
        return header


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"[0-9]{4}", cell) is not None and 1500 <= int(cell) <= 2200


def _starts_as_number(word: str) -> bool:
    return re.match(r"\W?\d", word) is not None
