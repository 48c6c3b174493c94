"""A block once it is read: its cells as numbers or as text, and where each one stands."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from featscale.arrays import Floats, Ints, Mask, first_cell
from featscale.errors import CellError, FeatscaleError
from featscale.values.numbers import Notation, way_out


@dataclass(frozen=True)
class Numbers:
    x: Floats
    # For each column that has cells that are not numbers, which ones. They are NaN in `x`.
    text: dict[int, Mask]

    def check(self, rows: Mask | None = None) -> None:
        """Raise for the first cell, among `rows`, that is not a finite number or missing."""
        bad = np.isinf(self.x)
        for column, text in self.text.items():
            bad[column] |= text
        if rows is not None:
            bad &= rows
        if bad.any():
            column, row = first_cell(bad)
            infinite = np.isinf(self.x[column, row])
            raise CellError(column, row, INFINITE if infinite else NOT_A_NUMBER)


INFINITE = "is not a finite number"
NOT_A_NUMBER = "is not a number"


class Cells(ABC):
    """One block, read."""

    rows: int
    notation: Notation
    # How many of them are empty rows below the table, which are no observations.
    padding: int = 0

    @abstractmethod
    def numbers(
        self, names: Sequence[str], booleans: Collection[str] = (), unread: Collection[str] = ()
    ) -> Numbers:
        """In those among `booleans`, true and false are 1 and 0. Those `unread` are left NaN."""

    @abstractmethod
    def text(self, name: str, strict: bool = True) -> Any:
        """A column as Arrow strings. Unless `strict`, undecodable bytes are replaced."""

    @abstractmethod
    def place(self, row: int) -> str:
        """The file, and the line or row in it."""

    @abstractmethod
    def typed(self, names: Sequence[str]) -> list[Any]:
        """Columns, in the file's order, as Arrow arrays of the types that `File.schema` states."""

    def stored(self, name: str) -> Any:
        """A column as an Arrow array: of numbers or instants if it is stored so, or else text."""
        return self.text(name, strict=False)

    def outline(self) -> Any:
        """Whatever would make it quicker to read this block again."""
        return None

    def as_stored(self, names: Collection[str]) -> Cells:
        """The same cells, with these columns' durations and periods as the integers inside."""
        return self

    def is_typed(self, name: str) -> bool:
        """Whether the column is stored as numbers."""
        return False

    @abstractmethod
    def spellings(self, names: Sequence[str], rows: Ints) -> list[list[str]]:
        """The trimmed text in a few rows of each column, without the values of other types."""

    @abstractmethod
    def zero_padded(self, names: Sequence[str]) -> Mask:
        """Which cells of these integer columns are written with a leading zero."""

    def explain(self, error: CellError, names: Sequence[str]) -> FeatscaleError:
        """Say where an error lies, given the columns that its index refers to."""
        value = self.text(name := names[error.column], strict=False)[error.row].as_py() or ""
        return explain(error, self.place(error.row), name, value, self.notation.units.get(name, ""))

    @contextmanager
    def explaining(self, names: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise self.explain(error, names) from None


def explain(error: CellError, place: str, column: str, value: str, unit: str) -> FeatscaleError:
    if error.problem in (NOT_A_NUMBER, INFINITE):
        error = CellError(error.column, error.row, error.problem, way_out(value, column, unit))
    return error.at(place, column, value)
