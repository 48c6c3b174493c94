"""The same value in float32 and in float64.

A float32 is read exactly, so its 0.2 is 0.20000000298. That is harmless in arithmetic. Where two
values are compared, as at a tie or at the end of a range, it must count as 0.2.
"""

from typing import Any

import numpy as np

from featscale.arrays import Floats, Mask

# Relative to a value, the most that some arithmetic or printing it with 15 digits moves it.
ROUNDING = 1e-14


def single(x: Any) -> Any:
    """The nearest float32, as a float64."""
    with np.errstate(over="ignore"):
        return x.astype(np.float32).astype(np.float64)


def shortest(x: Any) -> Any:
    """The number that the nearest float32 is printed as."""
    with np.errstate(over="ignore"):
        return x.astype(np.float32).astype(str).astype(np.float64)


def is_telltale(narrowed: Any) -> Any:
    """Whether a float32 is unlikely to occur in its own right, as a whole number can."""
    return (narrowed != np.floor(narrowed)) | (np.abs(narrowed) >= 2.0**53)


def were_single(values: Floats) -> Mask:
    """For each row of some training values: whether they were stored as float32."""
    found: Mask = (single(values) == values).all(axis=1)
    # Small integers and halves fit a float32 too, but its rounding leaves digits that nobody types.
    found &= (np.abs(values) > 2**24).any(axis=1) | (values != np.floor(values)).any(axis=1)
    found[found] = (shortest(values[found]) != values[found]).any(axis=1)
    return found


def same_value(x: Floats, trained: Floats, was_single: Mask) -> Mask:
    """Whether `x` is the training value `trained`, stored in the other precision."""
    same: Mask = np.where(was_single, single(x) == trained, x == single(trained))
    return same
