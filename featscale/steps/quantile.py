"""The rank transform."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from featscale.stats.need import Fit, Floats, Ints
from featscale.stats.ranks import between
from featscale.stats.training import Training
from featscale.steps.base import Step

MOST_KNOTS = 1000
# The normal score of a rank of 1e-7.
NORMAL_LIMIT = 5.1993375826


@dataclass(frozen=True)
class _Ladder:
    """One column's knots, all groups end to end."""

    knots: Floats
    # The distance to the next knot, and the rank of a value that equals this one.
    width: Floats
    level: Floats
    # Per group, the number of its last knot.
    last: Floats

    @classmethod
    def of(cls, table: Floats) -> Self:
        number = np.arange(table.shape[1])
        last = np.count_nonzero(~np.isnan(table), axis=1, keepdims=True) - 1
        width = np.diff(table, axis=1, append=np.nan)
        first = np.maximum.accumulate(np.where(np.roll(width, 1, axis=1) == 0, 0, number), axis=1)
        # The search ends on the last of equal knots, so only that one's level is ever read.
        lowest, highest = first == 0, number == last
        level = np.select(
            [lowest & highest, lowest, highest], [0.5, 0, 1], (first + number) / 2 / last
        )
        width[highest] = 1
        return cls(table.ravel(), width.ravel(), level.ravel(), last[:, 0].astype(np.float64))

    def ranks(self, x: Floats, group: Ints) -> Floats:
        # A binary search for all values at once, each among its own group's knots. Having no
        # branches, it is faster than `searchsorted` and than sorting first.
        size = len(self.knots) // len(self.last)
        start = group * size
        at = start + np.zeros(len(x), np.intp)
        while half := size // 2:
            at += (self.knots[half:].take(at) <= x) * np.int16(half)
            size -= half
        past = x - self.knots.take(at)
        ranks: Floats = np.clip(
            (at - start + past / self.width.take(at)) / self.last.take(group), 0, 1
        )
        on_knot = np.flatnonzero(past == 0)
        ranks[on_knot] = self.level.take(at[on_knot])
        ranks[past < 0] = 0
        return ranks


@dataclass(frozen=True, eq=False)
class Quantile(Step):
    # Columns × groups × knots, padded with NaN. Knot j of n is the j / (n − 1) quantile.
    knots: Floats
    normal: bool
    # Knots are too large to copy to each row, so the rows' groups and the look-up tables ride here.
    group: Ints = field(default_factory=lambda: np.zeros(1, np.intp), repr=False)
    ladders: dict[int, _Ladder] = field(default_factory=dict, repr=False)
    columns: Ints | None = field(default=None, repr=False)
    rereads = True
    jumps = True

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        rows = m.count[:, :, None]
        size = np.minimum(rows, MOST_KNOTS)
        j = np.arange(size.max())
        positions = np.where(j < size, j * (rows - 1) / np.maximum(size - 1, 1), np.nan)
        knots = yield from data.at(positions)
        if (noise := data.constant & (m.min < m.max)).any():
            # Two knots, so far apart that all the training values are ranked 0.5.
            reach = (m.max - m.min)[noise] * 2.0**24
            knots[noise] = np.nan
            knots[noise, 0], knots[noise, 1] = m.min[noise] - reach, m.max[noise] + reach
        return cls(knots, "normal" in args)

    def ties(self) -> tuple[Ints, Floats, Floats, Floats]:
        padded = np.pad(self.knots[0], [(0, 0), (1, 1)], constant_values=np.nan)
        before, knots, after = padded[:, :-2], padded[:, 1:-1], padded[:, 2:]
        group, first = np.nonzero((knots != before) & ~np.isnan(knots))
        last = np.nonzero((knots != after) & ~np.isnan(knots))[1]
        below, above = before[group, first], after[group, last]
        tied = (last > first) | (np.isnan(below) & np.isnan(above))
        return group[tied], below[tied], knots[group, first][tied], above[tied]

    def take(self, columns: Ints | slice) -> Self:
        mine = np.arange(len(self.knots)) if self.columns is None else self.columns
        return replace(self, knots=self.knots[columns], columns=mine[columns])

    def for_rows(self, group: Ints) -> Self:
        return replace(self, group=group)

    def _ladder(self, i: int) -> _Ladder:
        column = i if self.columns is None else int(self.columns[i])
        if column not in self.ladders:
            self.ladders[column] = _Ladder.of(self.knots[i])
        return self.ladders[column]

    def apply(self, x: Floats) -> Floats:
        ranks = np.empty(x.shape)
        for i, values in enumerate(x):
            ranks[i] = self._ladder(i).ranks(values, self.group)
        if not self.normal:
            return ranks
        from scipy.special import ndtri

        scores: Floats = np.clip(ndtri(ranks), -NORMAL_LIMIT, NORMAL_LIMIT)
        return scores

    def invert(self, y: Floats) -> Floats:
        if self.normal:
            from scipy.special import ndtr

            y = np.where(np.abs(y) >= NORMAL_LIMIT, y > 0, ndtr(y))
        last = np.array([self._ladder(i).last[self.group] for i in range(len(y))], np.intp)
        position = np.clip(y, 0, 1) * last
        below = np.nan_to_num(position).astype(np.intp)
        column = np.arange(len(y))[:, None]
        ends = (self.knots[column, self.group, j] for j in (below, np.minimum(below + 1, last)))
        return between(next(ends), next(ends), position - below)
