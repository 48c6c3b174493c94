"""Telling the header from the titles above it and the data below it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse, islice, pairwise, takewhile
from typing import Self

from featscale.errors import FeatscaleError
from featscale.names import fold
from featscale.tables.csv.detect.columns import NEIGHBOURS, Crossing, cross
from featscale.tables.csv.detect.separator import Row, is_number, table_width
from featscale.tables.csv.detect.totals import is_label
from featscale.values.numbers import has_other_marks, marks_option, starts_as_number
from featscale.values.units import unit_of, without


@dataclass(frozen=True)
class Top:
    """The first rows of a file."""

    rows: Sequence[Row]
    delimiter: str
    missing: Collection[str]
    name: str

    @cached_property
    def width(self) -> int:
        return table_width([row for row in self.rows if row.filled] or self.rows)

    def with_marks_joined(self) -> Self:
        """Between spaces, the # of a commented header stands as a field of its own."""
        if self.delimiter not in " \t":
            return self
        rows = [
            replace(row, cells=[f"# {row.cells[1]}", *row.cells[2:]])
            if row.cells[:1] == ["#"] and len(row.cells) == self.width + 1
            else row
            for row in self.rows
        ]
        return replace(self, rows=rows)

    def first_data(self) -> Row:
        """The first row of a file that has no header."""
        width = table_width(self.rows)
        if width == 1 and all(len(row.cells) < 2 and not row.is_comment for row in self.rows):
            return self.rows[0]  # Even a blank line is a row here.
        for row in self.rows:
            lone_text = row.filled == 1 and not any(map(is_number, row.cells))
            is_title = len(row.cells) != width and (lone_text or row.is_comment)
            if row.cells and not is_title and not self.is_remark(row):
                return row
        return self.rows[0]

    def check_unnumbered(self, row: Row) -> None:
        """pandas heads the columns of an array with 0, 1, 2..., which would pass for a row."""
        is_counted = row.cells == list(map(str, range(max(len(row.cells), 2))))
        if is_counted and any(re.search("[.,]", "".join(cells)) for cells in self.below(row)):
            line = row.start + 1
            raise FeatscaleError(
                f"{self.name}, line {line}: this looks like a header, and training had none",
                f"Pass --header {line} if it is one, or --no-header if it is data.",
            )

    def header(self, expected: Collection[str], known: Collection[str], usual: int | None) -> Row:
        """A row with all the names that a sidecar `expected` is the header.

        A title can have them too, so it is the one with most of the `known` names of training,
        or else the one on the `usual` line.
        """
        rows, width = [row for row in self.rows if row.filled], self.width
        if not rows:
            raise FeatscaleError(f"{self.name} is empty")
        needed, names = set(map(fold, expected)), set(map(fold, known))

        def fit(row: Row) -> tuple[int, bool]:
            return len(names.intersection(map(fold, row.cells))), row.start + 1 == usual

        matching = []
        for row in rows[:20] if needed else ():
            if (not row.is_comment or len(row.cells) == width) and row.has(needed):
                matching.append(row)
                if row.has(names):
                    break
        if matching:
            return max(matching, key=fit)

        full = [
            row
            for row in rows
            if len(row.cells) == width and (2 * row.filled > width or row.cells[-1].strip() != "")
        ]
        if not full:
            return rows[0]
        first = self._below_notes(full)
        for row in self.rows_below(first, 1) if first.is_comment else ():
            # The comment only happens to be as wide as rows that start with their names.
            if len(row.cells) == width - 1 and not any(map(is_number, row.cells)):
                return row
        if self._is_prose(first):
            raise FeatscaleError(
                f"{self.name}, line {first.start + 1}: it is unclear whether this comment holds "
                "the column names",
                f"Pass --header {first.start + 1} if it does, or --no-header if the file has none.",
            )
        if self._names(first):
            return first

        # A header with few names, or with another number of fields than the rows.
        for row in reversed([row for row in rows if row.start < first.start]):
            over_row_names = width == 2 and row.quoted and first.quoted
            if len(row.cells) == width and self._is_data(row):
                first = row
            elif not row.is_comment and (
                row.filled > 1 or len(row.cells) == width or over_row_names
            ):
                return row
        alone = len(full) == 1 and any(map(is_number, first.cells))
        found = self.crossing(first)
        if alone or found.numbers or any(found.missing):
            line = first.start + 1
            hint = f"Pass --no-header if the file has none, or --header {line} if these are names."
            whole = self.delimiter.join(first.cells)
            number = without(unit_of(whole), whole)
            if len(rows[0].cells) == 1 < width and has_other_marks(number):
                hint = f"If it is one column of numbers, pass {marks_option(number)}\n{hint}"
            raise FeatscaleError(
                f"{self.name}, line {line}: this looks like data, not like column names", hint
            )
        return first

    def check_titles(self, header: Row, rows_from: Callable[[int], int | None]) -> None:
        """Refuse to pass over rows above the header that look like a table of their own.

        `rows_from` counts the rows from a line to the file's end, where that is in sight.
        """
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
            table = [r for r in above if r.filled and len(r.cells) == len(wide[0].cells)]
            last = next((row for row in table[::-1] if not is_label(row.cells[0])), table[0])
            footer = rows_from(last.stop)
            keep = f"--skip-footer {footer}" if footer else f"--header {wide[0].start + 1}"
            raise FeatscaleError(
                f"{self.name}, line {line}: this looks like the header, but the rows from line "
                f"{wide[0].start + 1} on look like data, not like a title",
                f"Pass --header {line} to drop them, or {keep} to read them as the table.",
            )

    def rows_below(self, row: Row, most: int) -> list[Row]:
        """The next rows, without blank lines and comments."""
        return list(islice(filterfalse(self.is_remark, self._after(row)), most))

    def end_of_remarks(self, row: Row) -> int:
        """The line after this row and the comments that follow it."""
        return max(r.stop for r in (row, *takewhile(self.is_remark, self._after(row))))

    def is_remark(self, row: Row) -> bool:
        """Whether it is a comment, as a row that starts with the colour #ff0000 is not."""
        if not row.is_comment:
            return False
        marked = re.match(r"#(\s|#|$)", row.cells[0]) is not None
        if len(row.cells) != self.width:
            return marked or len(row.cells) == 1
        return self._is_prose(row) or (marked and bool(self.crossing(row).labels))

    def _is_prose(self, row: Row) -> bool:
        """Between spaces, any comment of as many words as there are columns is a full row."""
        return self.delimiter == " " and row.cells[0].startswith("# ") and not row.quoted

    def crossing(self, row: Row) -> Crossing:
        """What the row has in the columns that hold numbers below it."""
        if row.start not in self._crossings:
            below = self.below(row) * (len(row.cells) == self.width)
            self._crossings[row.start] = cross(row.cells, below, self.missing)
        return self._crossings[row.start]

    @cached_property
    def _crossings(self) -> dict[int, Crossing]:
        return {}

    def _below_notes(self, full: Sequence[Row]) -> Row:
        """The first of these rows, past any notes that are as wide as the table.

        Notes are known by a # or by the gap below them, and end where the data begins.
        """
        blank = {row.start for row in self.rows if not row.filled}
        first = full[0]
        for later in full[1:20]:
            gap = later.start - 1 in blank and later.stop not in blank
            # A word such as 12k is a bad cell rather than a name.
            if (
                (first.is_comment or gap)
                and not any(map(starts_as_number, self.crossing(later).words))
                and self._names(later)
            ):
                if first.cells[0].strip() == "#" and is_number(later.cells[0]):
                    break  # That is the name of a column of row numbers.
                self._check_outranks(later, first)
                first = later
            elif not later.is_comment and self._is_data(later):
                break
        return first

    def _check_outranks(self, row: Row, above: Row) -> None:
        """Below a row of words, a word among numbers may be a name or a stray cell."""
        doubtful = not (self.crossing(row).labels or self._is_run(row))
        if doubtful and not any(map(is_number, above.cells)):
            first, later = above.start + 1, row.start + 1
            raise FeatscaleError(
                f"{self.name}: it is unclear whether line {first} or line {later} holds the "
                "column names",
                f"Pass --header {first} or --header {later}.",
            )

    def _after(self, row: Row) -> Iterator[Row]:
        return (r for r in self.rows if r.start > row.start and (len(r.cells) > 1 or r.filled))

    def below(self, row: Row) -> list[list[str]]:
        below = (r.cells for r in self._after(row) if len(r.cells) == self.width)
        return list(islice(below, NEIGHBOURS))

    def _is_data(self, row: Row) -> bool:
        found = self.crossing(row)
        return bool(found.numbers) and not found.has_names and not self._is_run(row)

    def _names(self, row: Row) -> bool:
        """Whether it has words above numbers, or is a run of years or of 0, 1, 2..."""
        return self.crossing(row).has_names or self._is_run(row)

    def _is_run(self, row: Row) -> bool:
        if row.cells == ["", "0"] and not row.start:  # As pandas writes a Series of floats.
            pairs = self.below(row)
            return bool(pairs) and all(i and "." not in i and "." in x for i, x in pairs)
        numbers = {i: cell.strip() for i, cell in enumerate(row.cells) if is_number(cell)}
        if len(numbers) < 2 or not all(re.fullmatch(r"[0-9]{1,6}", n) for n in numbers.values()):
            return False
        run = [int(number) for number in numbers.values()]
        steps = {b - a for a, b in pairwise(run)}
        below = [cells[i].strip() for cells in self.below(row) for i in numbers]
        if run[0] == 0 and steps == {1}:
            # Beside text or above whole numbers, a 0 and a 1 are as likely to be data.
            return len(run) > 2 or (row.filled == 2 and any(re.search("[.,]", c) for c in below))
        # Years above years are data, such as a start and an end.
        if below and all(_is_year(cell) or cell in self.missing for cell in below):
            return False
        in_order = steps <= set(range(1, 11)) or steps <= set(range(-10, 0))
        return in_order and all(map(_is_year, numbers.values()))


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"[0-9]{4}", cell) is not None and 1500 <= int(cell) <= 2200
