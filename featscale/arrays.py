"""The arrays that every layer shares."""

import numpy as np
from numpy.typing import NDArray

# Values are held as columns × rows with NaN for missing; parameters as columns × groups.
type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Mask = NDArray[np.bool_]

# So many values fit the processor's cache, where NumPy is several times faster.
CACHED = 65536


def first_cell(mask: Mask) -> tuple[int, int]:
    """The column and row of the first true cell, in the order in which a file is read."""
    row = int(mask.any(axis=0).argmax())
    return int(mask[:, row].argmax()), row


def slabs(x: Floats, size: int = CACHED) -> list[slice]:
    """Runs of columns that fit the processor's cache."""
    step = max(1, size // max(1, x.shape[1]))
    return [slice(start, start + step) for start in range(0, len(x), step)]


def strips(x: Floats) -> list[slice]:
    """Runs of rows, for columns so long that not even one fits."""
    return [slice(start, start + CACHED) for start in range(0, x.shape[1], CACHED)]


def pick(x: Floats, columns: Ints) -> Floats:
    """`x[columns]`, without a copy if that is all of it."""
    return x if np.array_equal(columns, np.arange(len(x))) else x[columns]


def adjacent_runs(positions: Ints) -> tuple[Ints, Ints]:
    """Where each run of consecutive numbers starts and stops in sorted `positions`."""
    edges = np.ones(len(positions) + 1, np.bool_)
    edges[1:-1] = positions[1:] != positions[:-1] + 1
    bounds = np.flatnonzero(edges)
    return bounds[:-1], bounds[1:]
