"""The vocabulary of fitting: groups of rows, and requests for summaries."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats, Ints, pick

# Columns × groups in one pass, which keeps a block's summary under 50 MB.
_MOST_SERIES = 250_000


def columns_per_pass(groups: int) -> int:
    return max(_MOST_SERIES // groups, 1)


@dataclass(frozen=True)
class Groups:
    """Rows sorted by group: group `ids[i]`, one of `count`, begins at row `starts[i]`."""

    ids: Ints
    starts: Ints
    rows: int
    count: int
    # What each row counts for, if not 1. Only the steps that say so are given these.
    weights: Floats | None = None

    @classmethod
    def single(cls, rows: int) -> Self:
        return cls(np.zeros(1, np.intp), np.zeros(1, np.intp), rows, 1)

    @classmethod
    def of(cls, sorted_ids: Ints, count: int) -> Self:
        starts = np.flatnonzero(np.diff(sorted_ids, prepend=-1))
        return cls(sorted_ids[starts], starts, len(sorted_ids), count)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=self.rows)

    @cached_property
    def relative_weights(self) -> tuple[Floats, NDArray[Any]]:
        """The weights over a power of two that brings each group's near 1, and its exponent."""
        assert self.weights is not None
        exponent = np.frexp(self.reduce(np.maximum, self.weights))[1]
        return np.ldexp(self.weights, self.spread(-exponent)), exponent

    @property
    def of_row(self) -> Ints:
        """Each row's group, in a shape that broadcasts over the rows."""
        return self.spread(self.ids)

    def pooled(self, x: Floats) -> tuple[Floats, Groups]:
        """All the columns as one, in which each group's values still lie together."""
        order: Any = "C" if len(self.ids) == 1 else "F"
        weights = self.weights
        if weights is not None:
            weights = np.broadcast_to(weights, x.shape).ravel(order)
        return x.ravel(order)[None], Groups(
            self.ids, self.starts * len(x), x.size, self.count, weights
        )

    def reduce(self, operation: np.ufunc, x: NDArray[Any]) -> Floats:
        if len(self.ids) == 1:  # `reduceat` would hold the GIL.
            total: Floats = operation.reduce(x, axis=-1, dtype=np.float64, keepdims=True)
            return total
        return operation.reduceat(x, self.starts, axis=-1, dtype=np.float64)

    def spread(self, per_group: NDArray[Any]) -> NDArray[Any]:
        """Undo `reduce`: give every row its group's value."""
        return per_group if len(self.ids) == 1 else np.repeat(per_group, self.sizes, axis=-1)


class Need(Protocol):
    """A picklable request for a summary of all the training rows."""

    def summarise(self, x: Floats, groups: Groups) -> Any:
        """Summarise one block, which has at least one row."""

    def merge(self, total: Any | None, part: Any) -> Any:
        """Add a block's summary to the total so far. It may change `total` in place."""


@dataclass(frozen=True)
class Only:
    """A need that concerns only some of the columns, so that a pass may leave the others unread."""

    columns: Ints
    need: Need

    def summarise(self, x: Floats, groups: Groups) -> Any:
        return self.need.summarise(pick(x, self.columns), groups)

    def merge(self, total: Any | None, part: Any) -> Any:
        return self.need.merge(total, part)


# A computation over the training rows: it yields a Need for each pass and is sent the total.
type Fit[T] = Generator[Need, Any, T]


def answer[T](fit: Fit[T], x: Floats) -> T:
    """Run `fit` on rows that are already in memory."""
    total = None
    try:
        while True:
            need = fit.send(total)
            total = need.merge(None, need.summarise(x, Groups.single(x.shape[1])))
    except StopIteration as done:
        result: T = done.value
        return result
