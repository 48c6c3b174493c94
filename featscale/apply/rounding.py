"""`--digits` and `--dtype`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats, slabs
from featscale.model.batch import Batch
from featscale.options import Writing

# The powers of ten that a float64 holds exactly.
_POWERS = np.array([float(10**j) for j in range(23)])


def finish(batch: Batch, writing: Writing) -> NDArray[Any]:
    """The values as they will be written."""
    y = batch.x
    if writing.digits is None and writing.dtype == "float64":
        return y
    result = np.empty(y.shape, writing.dtype)
    with np.errstate(all="ignore"):
        for slab in slabs(y):
            result[slab] = y[slab] if writing.digits is None else _round(y[slab], writing.digits)
    batch.refuse(np.isinf(result), f"scales to a number too large for {writing.dtype}")
    return result


def _round(y: Floats, digits: int) -> Floats:
    size = np.abs(y)
    ordinary = size > 0
    shift = (digits - 1 - np.floor(np.log10(np.where(ordinary, size, 1)))).astype(np.intp)
    up, down = _POWERS.take(shift, mode="clip"), _POWERS.take(-shift, mode="clip")
    shifted = y * up / down
    whole = np.rint(shifted)
    rounded: Floats = whole / up * down
    # Where a power of ten is inexact or a tie is near, only decimal arithmetic can tell.
    near_tie = np.abs(shifted - whole) > 0.5 - 10.0**digits * 2e-16
    doubtful = ordinary & (near_tie | (np.abs(shift) >= len(_POWERS)) | (digits > 14))
    rounded[doubtful] = [float(f"{value:.{digits}g}") for value in y[doubtful].tolist()]
    return rounded
