"""The shape of each column's distribution, exact on all rows."""

from dataclasses import dataclass

import numpy as np

from featscale.arrays import Floats, Ints, slabs
from featscale.stats.moments import Moments
from featscale.stats.need import Fit, Groups
from featscale.stats.training import Training

BINS = 48
# Whole numbers often lie on the edge of a bin, and a linear step must not round them out of it.
_SLACK = 1e-6


@dataclass(frozen=True)
class Shape:
    """One entry per column; NaN where a column has no value."""

    count: Floats
    min: Floats
    q1: Floats
    median: Floats
    q3: Floats
    max: Floats
    mean: Floats
    std: Floats
    skew: Floats
    # The shares of values more than 1.5 and 3 IQRs beyond the quartiles.
    outliers: Floats
    far_outliers: Floats
    # Columns × BINS, in equal bins from the minimum to the maximum.
    histogram: Ints


@dataclass(frozen=True)
class _Counts:
    """Per column: the sum of cubed standard scores, two outlier counts, and the histogram."""

    moments: Moments
    q1: Floats
    q3: Floats

    def summarise(self, x: Floats, groups: Groups) -> Floats:
        m, iqr = self.moments, self.q3 - self.q1
        mean, std, span = m.mean, m.std, m.max - m.min
        table = np.zeros((len(x), 3 + BINS))
        for s in slabs(x):
            values = x[s]
            z = (values - mean[s]) / std[s]
            cubes = z * z * z
            table[s, 0] = cubes.sum(axis=1)
            if np.isnan(table[s, 0]).any():
                table[s, 0] = np.nansum(cubes, axis=1)
            beyond = np.maximum(self.q1[s] - values, values - self.q3[s])
            for column, reach in ((1, 1.5), (2, 3.0)):
                table[s, column] = [np.count_nonzero(row) for row in beyond > reach * iqr[s]]
            # Missing values land in a spare bin, one past the last.
            position = (values - m.min[s]) / np.where(span[s], span[s], 1) * BINS
            bins = np.minimum(position + _SLACK, BINS - 1)
            bins = np.fmin(bins, BINS).astype(np.intp)
            table[s, 3:] = [np.bincount(row, minlength=BINS + 1)[:BINS] for row in bins]
        return table

    def merge(self, total: Floats | None, part: Floats) -> Floats:
        return part if total is None else total + part


def describe(data: Training) -> Fit[Shape]:
    m = yield from data.moments()
    q1, median, q3 = yield from data.percentiles(25, 50, 75)
    table = yield _Counts(m, q1, q3)
    exact = (v[:, 0] for v in (m.count, m.min, q1, median, q3, m.max, m.mean, m.std))
    count, low, q1, median, q3, high, mean, std = exact
    skew, outliers, far = table[:, :3].T / count
    histogram = table[:, 3:].astype(np.intp)
    return Shape(count, low, q1, median, q3, high, mean, std, skew, outliers, far, histogram)
