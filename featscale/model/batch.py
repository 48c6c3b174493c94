"""Some values on their way through a chain."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featscale.arrays import Floats, Ints, Mask, first_cell
from featscale.errors import CellError


@dataclass(slots=True)
class Batch:
    """Columns × rows. However they are picked and reordered, each knows where it was read."""

    x: Floats
    # Each row's group, or one for all. None if the parameters have no groups.
    group: Ints | None
    columns: Ints
    rows: Ints

    @classmethod
    def of(cls, x: Floats, group: Ints | None = None) -> Self:
        return cls(x, group, np.arange(len(x)), np.arange(x.shape[1]))

    def select(self, columns: Ints | slice) -> Batch:
        return Batch(self.x[columns], self.group, self.columns[columns], self.rows)

    def take(self, rows: Ints) -> Batch:
        group = None if self.group is None else self.group[rows]
        return Batch(self.x.take(rows, axis=1), group, self.columns, self.rows[rows])

    def cut(self, rows: slice) -> Batch:
        group = self.group if self.group is None or len(self.group) == 1 else self.group[rows]
        return Batch(self.x[:, rows], group, self.columns, self.rows[rows])

    def holding(self, x: Floats) -> Batch:
        return Batch(x, self.group, self.columns, self.rows)

    def refuse(self, bad: Mask, problem: str, hint: str = "") -> None:
        """Raise for the first row that has a `bad` cell."""
        if bad.any():
            column, row = first_cell(bad)
            raise CellError(int(self.columns[column]), int(self.rows[row]), problem, hint)
