"""Sorting and searching the values of many groups at once.

NumPy orders complex numbers by real part, then imaginary part. With the group as the one and the
value as the other, all groups lie end to end in one sorted array.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats, Ints

# Floats where there is one group, complex numbers where there are more.
type Packed = NDArray[Any]


def pack(values: Floats, group: Ints | Floats, groups: int) -> Packed:
    if groups == 1:
        return values
    packed = np.empty(np.broadcast_shapes(values.shape, group.shape), np.complex128)
    packed.real, packed.imag = group, values
    return packed


def value_of(packed: Packed) -> Floats:
    return packed.imag if packed.dtype.kind == "c" else packed


def repack(values: Floats, like: Packed) -> Packed:
    """Other values in the same groups."""
    return pack(values, like.real, 2) if like.dtype.kind == "c" else values


def runs(edges: Packed, ordered: Packed) -> tuple[Ints, Ints]:
    """Split sorted values at sorted edges; bucket i holds edges[i − 1] ≤ value < edges[i].

    Returns the buckets that are not empty and the bounds of their runs in `ordered`.
    """
    # Searching for the shorter array in the longer one keeps the cost near the shorter's length.
    if len(edges) > len(ordered):
        bucket = np.searchsorted(edges, ordered, "right")
        starts = np.flatnonzero(np.diff(bucket, prepend=-1))
        return bucket[starts], np.append(starts, len(ordered))
    bounds = np.concatenate([[0], np.searchsorted(ordered, edges), [len(ordered)]])
    filled = np.flatnonzero(bounds[1:] > bounds[:-1])
    return filled, np.append(bounds[filled], len(ordered))


def between(below: Floats, above: Floats, share: Floats) -> Floats:
    """Interpolate from the nearer end, so that both ends are met exactly."""
    gap = above - below
    return np.where(share < 0.5, below + gap * share, above - gap * (1 - share))
