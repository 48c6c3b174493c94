"""The arrays that every layer shares."""

import numpy as np
from numpy.typing import NDArray

# Values are held as columns × rows with NaN for missing; parameters as columns × groups.
type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Mask = NDArray[np.bool_]


def first_cell(mask: Mask) -> tuple[int, int]:
    """The column and row of the first true cell, in the order in which a file is read."""
    row = int(mask.any(axis=0).argmax())
    return int(mask[:, row].argmax()), row


def slabs(x: Floats) -> list[slice]:
    """Runs of columns that fit the processor's cache, where NumPy is several times faster."""
    step = max(1, 65536 // max(1, x.shape[1]))
    return [slice(start, start + step) for start in range(0, len(x), step)]


def pick(x: Floats, columns: Ints) -> Floats:
    """`x[columns]`, without a copy if that is all of it."""
    return x if np.array_equal(columns, np.arange(len(x))) else x[columns]


def adjacent_runs(positions: Ints) -> tuple[Ints, Ints]:
    """Where each run of consecutive numbers starts and stops in sorted `positions`."""
    starts = np.flatnonzero(np.diff(positions, prepend=-2) != 1)
    return starts, np.append(starts[1:], len(positions))
