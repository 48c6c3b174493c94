"""A short description of the training values, for `inspect`, `check` and `--out-of-range`."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from featscale.arrays import Floats, Ints, Mask, slabs
from featscale.stats.moments import Moments
from featscale.values.precision import were_single

PERCENTILES = 101


@dataclass(frozen=True, eq=False)
class Profile:
    """One entry per column. Everything is exact except the inner percentiles."""

    count: Ints
    missing: Ints
    min: Floats
    max: Floats
    mean: Floats
    std: Floats
    # How many values the percentiles rest on: all of them, or a seeded uniform sample.
    sampled: Ints
    # Columns × 101. Entry j is the least sampled value with j% of the sample at or below it.
    percentiles: Floats

    @classmethod
    def of(cls, moments: Moments, sample: Floats, rows: int) -> Self:
        sampled = np.count_nonzero(~np.isnan(sample), axis=1)
        ranks = np.maximum((sampled[:, None] * np.arange(PERCENTILES) - 1) // 100, 0)
        found = [np.take_along_axis(np.sort(sample[s]), ranks[s], axis=1) for s in slabs(sample)]
        percentiles = np.fmax(np.concatenate(found), moments.min) + 0.0
        percentiles[:, :1], percentiles[:, -1:] = moments.min, moments.max
        count = moments.count[:, 0].astype(np.intp)
        exact = (s[:, 0] for s in (moments.min, moments.max, moments.mean, moments.std))
        low, high, mean, std = exact
        return cls(count, rows - count, low, high, mean, std, sampled, percentiles)

    @property
    def was_single(self) -> Mask:
        """Whether each column was trained on float32 values."""
        return were_single(self.percentiles)

    def take(self, columns: Ints) -> Self:
        return type(self)(*(getattr(self, f.name)[columns] for f in fields(self)))
