"""The shape of each column's distribution, exact on all rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from featscale.arrays import Floats, Ints, slabs
from featscale.stats.histogram import BINS, Bins
from featscale.stats.moments import Moments
from featscale.stats.need import Fit, Groups
from featscale.stats.training import Training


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
    # Those that were asked for, with their counts.
    histograms: list[tuple[Bins, Ints]]


@dataclass(frozen=True)
class _Counts:
    """Per column: the sum of cubed standard scores, two outlier counts, and the histograms."""

    moments: Moments
    q1: Floats
    q3: Floats
    bins: list[Bins]

    def summarise(self, x: Floats, groups: Groups) -> Floats:
        m, iqr = self.moments, self.q3 - self.q1
        mean, std = m.mean, m.std
        table = np.zeros((len(x), 3))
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
        return np.hstack([table, *(bins.count(x) for bins in self.bins)])

    def merge(self, total: Floats | None, part: Floats) -> Floats:
        return part if total is None else total + part


def describe(data: Training, *histograms: Callable[..., Bins]) -> Fit[Shape]:
    """`histograms` are among `Bins.whole` and `Bins.bulk`."""
    m = yield from data.moments()
    quartiles = yield from data.percentiles(25, 50, 75)
    exact = (v[:, 0] for v in (m.count, m.min, *quartiles, m.max, m.mean, m.std))
    count, low, q1, median, q3, high, mean, std = exact
    bins = [place(low, q1, q3, high) for place in histograms]
    table = yield _Counts(m, q1[:, None], q3[:, None], bins)
    skew, outliers, far = table[:, :3].T / count
    counts = table[:, 3:].astype(np.intp).reshape(len(table), len(bins), BINS + 2)
    counted = [(each, counts[:, i]) for i, each in enumerate(bins)]
    return Shape(count, low, q1, median, q3, high, mean, std, skew, outliers, far, counted)
