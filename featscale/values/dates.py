"""Integers that spell dates, such as 20240301."""

import numpy as np

from featscale.arrays import Floats

FIRST, LAST = 18000101, 21991231


def count_dates(x: Floats) -> int:
    """How many of these integers, all from `FIRST` to `LAST`, are days of the calendar."""
    digits = x[~np.isnan(x)].astype(np.int64)
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    following = start + np.timedelta64(1, "M")
    length = (following.astype("datetime64[D]") - start).astype(np.int64)
    return int(np.count_nonzero((month >= 1) & (month <= 12) & (day >= 1) & (day <= length)))
