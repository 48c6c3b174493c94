"""Counts, extremes, means and standard deviations that merge without losing digits."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats, Ints, Mask, slabs
from featscale.stats.need import Groups

# Squares of values beyond 2^±400 would overflow or vanish.
_SAFE_EXPONENT = 400
_COMBINED = 8192


def negligible(low: Floats, high: Floats) -> Mask:
    """Whether two values differ by no more than rounding. Whole numbers are taken to be exact."""
    with np.errstate(all="ignore"):
        noise = high - low <= 16 * 2.0**-52 * np.fmax(high, -low)
    negligible: Mask = (low == high) | (noise & ((low != np.floor(low)) | (high != np.floor(high))))
    return negligible


@dataclass(frozen=True)
class Moments:
    """Six statistics × columns × groups. All but the count are NaN where there is no value.

    With weights, the count is their sum.
    """

    table: Floats

    @classmethod
    def empty(cls, columns: int, groups: int) -> Self:
        table = np.full((6, columns, groups), np.nan)
        table[0] = 0
        return cls(table)

    @property
    def count(self) -> Floats:
        return self._row(0)

    @property
    def min(self) -> Floats:
        return self._row(1)

    @property
    def max(self) -> Floats:
        return self._row(2)

    @property
    def mean(self) -> Floats:
        # Kept as an origin and a small offset, so that a large mean does not blur a small spread.
        return self._row(3) + self._row(4)

    @property
    def std(self) -> Floats:
        return self._row(5)

    @property
    def constant(self) -> Mask:
        return negligible(self.min, self.max)

    def _row(self, index: int) -> Floats:
        row: Floats = self.table[index]
        return row

    def take(self, columns: Ints) -> Moments:
        return Moments(self.table[:, columns])

    def pooled(self) -> Moments:
        """Of all the columns' values together."""
        with np.errstate(all="ignore"):
            return Moments(reduce(_combine, np.split(self.table, self.table.shape[1], axis=1)))


MomentsPart = tuple[Floats, Ints, int]


class MomentsNeed:
    def summarise(self, x: Floats, groups: Groups) -> MomentsPart:
        with np.errstate(all="ignore"):
            return finish([sums(x[slab], groups) for slab in slabs(x)], groups)

    def merge(self, total: Moments | None, part: MomentsPart) -> Moments:
        table, ids, count = part
        total = total or Moments.empty(table.shape[1], count)
        with np.errstate(all="ignore"):
            # The many arrays of `_combine` must fit the processor's cache together.
            for start in range(0, len(ids), _COMBINED):
                some, new = ids[start : start + _COMBINED], table[:, :, start : start + _COMBINED]
                for slab in slabs(new[0], _COMBINED):
                    merged = total.table[:, slab]
                    # One statistic at a time, or `take` would first copy the whole of `merged`.
                    old = np.stack([row.take(some, axis=1) for row in merged])
                    merged[:, :, some] = _combine(old, new[:, slab])
        return total


def sums(x: Floats, groups: Groups) -> list[NDArray[Any]]:
    """The work on every value. It makes few calls, because threads take turns at each one."""
    low, high = groups.reduce(np.fmin, x), groups.reduce(np.fmax, x)
    exponent = np.frexp(np.fmax(high, -low))[1]
    exponent *= np.abs(exponent) > _SAFE_EXPONENT
    if np.count_nonzero(exponent):
        x = np.ldexp(x, groups.spread(-exponent))

    total = groups.reduce(np.add, x)
    count, unit = np.zeros(total.shape) + groups.sizes, np.zeros_like(exponent)
    weights: NDArray[Any] | None = None
    if groups.weights is not None:
        weights, shift = groups.relative_weights
        unit += shift
    if np.count_nonzero(np.isnan(total)):
        weights = ~np.isnan(x) if weights is None else ~np.isnan(x) * weights
        x = np.fmax(x, groups.spread(np.ldexp(low, -exponent)))  # Any number: its weight is 0.
    if weights is not None:
        count[:], total = groups.reduce(np.add, weights), groups.reduce(np.add, x * weights)
    origin = total / count
    deviation = x - groups.spread(origin)
    weighted = deviation if weights is None else deviation * weights
    offsets = groups.reduce(np.add, weighted)
    squares = groups.reduce(np.add, np.multiply(deviation, weighted, out=deviation))
    return [count, low, high, origin, offsets, squares, exponent, unit]


def finish(pieces: list[list[Floats]], groups: Groups) -> MomentsPart:
    """Put the `sums` of consecutive columns together."""
    count, low, high, origin, offsets, squares, exponent, unit = map(
        np.concatenate, zip(*pieces, strict=True)
    )
    offset = offsets / count
    std = np.sqrt(np.maximum(squares / count - offset * offset, 0))
    if np.count_nonzero(exponent) or np.count_nonzero(unit):  # Rarely, and `ldexp` is slow.
        origin, offset, std = (np.ldexp(v, exponent) for v in (origin, offset, std))
        count = np.ldexp(count, unit)
    # Rounding noise in the mean of a constant column is not spread.
    constant = low == high
    origin = np.where(constant, low, origin)
    offset, std = (np.where(constant, 0, v) for v in (offset, std))
    return np.stack([count, low, high, origin, offset, std]), groups.ids, groups.count


def _combine(a: Floats, b: Floats) -> Floats:
    count_a, low_a, high_a, origin_a, offset_a, std_a = a
    count_b, low_b, high_b, origin_b, offset_b, std_b = b
    count = count_a + count_b
    share_a, share_b = count_a / count, count_b / count
    gap = (origin_b - origin_a) + (offset_b - offset_a)
    # The pooled variance, through hypot so that no square overflows.
    within = np.hypot(np.sqrt(share_a) * std_a, np.sqrt(share_b) * std_b)
    std = np.hypot(within, np.sqrt(share_a * share_b) * gap)
    # The origin follows the mean, so that an outlier in the first block costs no digits later.
    moved = offset_a + gap * share_b
    origin = origin_a + moved
    offset = moved - (origin - origin_a)
    both = np.stack([count, np.fmin(low_a, low_b), np.fmax(high_a, high_b), origin, offset, std])
    return np.where(count_a == 0, b, np.where(count_b == 0, a, both))
