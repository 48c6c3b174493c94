"""Counts in equal bins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featscale.arrays import Floats, Ints, slabs

BINS = 48
# Whole numbers often lie on the edge of a bin, and a linear step must not round them out of it.
_SLACK = 1e-6


@dataclass(frozen=True)
class Bins:
    """From `low` to `high` in each column."""

    low: Floats
    high: Floats

    @classmethod
    def whole(cls, low: Floats, q1: Floats, q3: Floats, high: Floats) -> Self:
        return cls(low, high)

    @classmethod
    def bulk(cls, low: Floats, q1: Floats, q3: Floats, high: Floats) -> Self:
        """Without the far outliers, which would squeeze all the other values into one bin."""
        reach = np.where(q3 > q1, 3 * (q3 - q1), np.inf)
        return cls(np.maximum(low, q1 - reach), np.minimum(high, q3 + reach))

    def take(self, columns: slice) -> Bins:
        return Bins(self.low[columns], self.high[columns])

    def count(self, x: Floats) -> Ints:
        """For each column, the values below the bins, those in each, and those above."""
        low, span = self.low[:, None], (self.high - self.low)[:, None]
        counts = np.zeros((len(x), BINS + 2), np.intp)
        for s in slabs(x):
            position = (x[s] - low[s]) / np.where(span[s], span[s], 1) * BINS
            # Missing values land in a spare bin, one past the last.
            bins = np.fmin(np.clip(position + (1 + _SLACK), 0, BINS), BINS + 2).astype(np.intp)
            bins[position > np.where(span[s], BINS, 0) + _SLACK] = BINS + 1
            counts[s] = [np.bincount(row, minlength=BINS + 3)[:-1] for row in bins]
        return counts


def spread_out(percentiles: Floats) -> Floats:
    """Values that fill the gaps between percentiles evenly, so that their histogram is smooth."""
    values: Floats = np.quantile(percentiles, np.linspace(0, 1, 2001), axis=1).T
    return values
