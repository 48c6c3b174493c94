"""The rank transform."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from featscale.stats.need import Fit, Floats, Ints
from featscale.stats.order import Packed, pack, runs, value_of
from featscale.stats.ranks import between
from featscale.stats.training import Training
from featscale.steps.base import Step

MOST_KNOTS = 1000
# The normal score of a rank of 1e-7.
NORMAL_LIMIT = 5.1993375826


@dataclass(frozen=True)
class _Ladder:
    """One column's distinct knots, all groups end to end, each led by a knot at −∞."""

    knots: Packed
    # The rank of a value equal to the knot.
    level: Floats
    # From this knot to the next: the rank it starts at, how far it rises, and over what width.
    start: Floats
    rise: Floats
    width: Floats

    @classmethod
    def of(cls, table: Floats) -> Self:
        group, index = np.nonzero(~np.isnan(table))
        rank = index / np.maximum(np.bincount(group) - 1, 1)[group]
        every = pack(table[group, index], group, len(table))
        first = np.flatnonzero(np.append(True, every[1:] != every[:-1]))
        last = np.append(first[1:], len(every)) - 1
        knots, group = every[first], group[first]
        lowest = index[first] == 0
        highest = np.append(lowest[1:], True)

        level = (rank[first] + rank[last]) / 2
        level[lowest], level[highest], level[lowest & highest] = 0, 1, 0.5
        start = np.where(highest, 1, rank[last])
        rise = np.where(highest, 0, np.roll(rank[first], -1) - start)
        width = np.where(highest, 1, np.roll(value_of(knots), -1) - value_of(knots))

        at = np.flatnonzero(lowest)
        floor = pack(np.full(len(at), -np.inf), group[at], len(table))
        level, start, rise = (np.insert(a, at, 0) for a in (level, start, rise))
        return cls(np.insert(knots, at, floor), level, start, rise, np.insert(width, at, 1))

    def ranks(self, packed: Packed) -> Floats:
        # Sorting first is several times faster than a binary search for each value.
        order = np.flatnonzero(~np.isnan(packed))
        order = order[packed[order].argsort()] if len(order) < len(packed) else packed.argsort()
        ordered = packed[order]
        buckets, bounds = runs(self.knots, ordered)
        step = np.repeat(buckets - 1, np.diff(bounds))
        past = value_of(ordered) - value_of(self.knots)[step]
        climbed = self.start[step] + self.rise[step] * np.fmin(past / self.width[step], 1)
        result = np.full(len(packed), np.nan)
        result[order] = np.where(past == 0, self.level[step], climbed)
        return result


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

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        rows = m.count[:, :, None]
        size = np.minimum(rows, MOST_KNOTS)
        j = np.arange(size.max())
        positions = np.where(j < size, j * (rows - 1) / np.maximum(size - 1, 1), np.nan)
        knots = yield from data.at(positions)
        return cls(knots, "normal" in args)

    def take(self, columns: Ints | slice) -> Self:
        mine = np.arange(len(self.knots)) if self.columns is None else self.columns
        return replace(self, knots=self.knots[columns], columns=mine[columns])

    def for_rows(self, group: Ints) -> Self:
        return replace(self, group=group)

    def apply(self, x: Floats) -> Floats:
        ranks = np.empty(x.shape)
        for i, table in enumerate(self.knots):
            column = i if self.columns is None else int(self.columns[i])
            if column not in self.ladders:
                self.ladders[column] = _Ladder.of(table)
            ranks[i] = self.ladders[column].ranks(pack(x[i], self.group, len(table)))
        if not self.normal:
            return ranks
        from scipy.special import ndtri

        scores: Floats = np.clip(ndtri(ranks), -NORMAL_LIMIT, NORMAL_LIMIT)
        return scores

    def invert(self, y: Floats) -> Floats:
        if self.normal:
            from scipy.special import ndtr

            y = np.where(np.abs(y) >= NORMAL_LIMIT, y > 0, ndtr(y))
        last = np.count_nonzero(~np.isnan(self.knots), axis=2).take(self.group, axis=1) - 1
        position = np.clip(y, 0, 1) * last
        below = np.nan_to_num(position).astype(np.intp)
        column = np.arange(len(y))[:, None]
        ends = (self.knots[column, self.group, j] for j in (below, np.minimum(below + 1, last)))
        return between(next(ends), next(ends), position - below)
