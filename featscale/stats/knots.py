"""Finding the knot that each value lies on or after, for many lists of knots at once."""

import numpy as np

from featscale.arrays import Floats, Ints
from featscale.stats.ragged import Ragged

_CELLS_PER_KNOT = 16
_MOST_CELLS = 2_000_000


class KnotSearch:
    """A list's range is cut into equal cells, and a table gives the knot before each cell.

    A binary search does the rest. Having no branches, it is faster than `searchsorted`.
    """

    def __init__(self, lists: Ragged) -> None:
        flat, sizes = lists.flat, lists.sizes.ravel()
        starts, (owner, _) = lists.starts.ravel()[sizes > 0], lists.places()
        owner, sizes = np.cumsum(sizes > 0)[owner] - 1, sizes[sizes > 0]
        density = min(_CELLS_PER_KNOT, _MOST_CELLS / max(len(owner), 1))
        cells = np.ceil(sizes * density).astype(np.intp)
        self._last, self._offset = cells - 1, np.cumsum(cells) - cells
        self._low = flat[starts]
        with np.errstate(all="ignore"):
            scale = cells / (flat[starts + sizes - 1] - self._low)
            self._scale = np.where(np.isfinite(scale), scale, 0)
            # A knot's cell comes from the same rounding as a value's, so the order is kept.
            counts = np.bincount(self._cell(lists.values(), owner), minlength=cells.sum())
        # Which list it is, by where it starts.
        self._list = np.zeros(len(flat), np.intp)
        self._list[starts] = np.arange(len(starts))
        # How many knots are left to search: the one before a cell, and those in the fullest cell.
        self._window = np.minimum(np.maximum.reduceat(counts, self._offset) + 1, sizes)
        # In place, because these are the largest arrays of a fit with many groups.
        self._first = first = np.cumsum(counts)
        first -= counts
        first -= np.repeat(np.cumsum(sizes) - sizes + 1, cells)
        np.clip(first, 0, np.repeat(sizes - self._window, cells), out=first)
        first += np.repeat(starts, cells)

    def _cell(self, x: Floats, which: Ints) -> Ints:
        position = (x - self._low.take(which)) * self._scale.take(which)
        # `fmax` also puts a missing value in the first cell.
        np.fmax(position, 0, out=position)
        np.minimum(position, self._last.take(which), out=position)
        cell: Ints = position.astype(np.intp) + self._offset.take(which)
        return cell

    def find(self, lists: Ragged, x: Floats) -> Ints:
        """Places in `lists.flat`, where `lists` are picked from those that this was made for.

        A value before the first knot of its list gets that one.
        """
        which = self._list.take(lists.starts)
        at: Ints = self._first.take(self._cell(x, which))
        left = self._window.take(which)
        while (half := left >> 1).any():
            at += (lists.flat.take(at + half) <= x) * half.astype(np.int16)
            left = left - half
        return at
