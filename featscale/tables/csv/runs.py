"""Scaled values as text, in runs of adjacent columns.

orjson writes the shortest digits, and is fastest on one flat list. In that list a null stands for
a missing value, and one more follows each run, to show where the run ends.
"""

from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from featscale.arrays import Ints, adjacent_runs
from featscale.tables.splice import Splicer

_NULL = b"null"


class Runs:
    def __init__(self, positions: Ints, joint: bytes, decimal: bytes, missing: bytes) -> None:
        """`positions` says where in a row each scaled column goes."""
        ordered = np.sort(positions)
        starts, stops = adjacent_runs(ordered)
        self.firsts, self.lasts = ordered[starts], ordered[stops - 1]
        # The quote around a number whose decimal mark is also the separator.
        self.mark = b'"' * (decimal == joint)
        self._joint, self._decimal, self._missing = self.mark + joint + self.mark, decimal, missing
        # Where a row's values and its closing nulls stand in the list.
        self._slots = np.searchsorted(ordered, positions) + np.searchsorted(self.lasts, positions)
        self._closing = stops + np.arange(len(stops))

    def format(self, y: NDArray[Any]) -> tuple[Any, Ints, Ints]:
        """The text, and where each run of each row starts and ends in it."""
        rows = np.empty((y.shape[1], self._closing[-1] + 1), y.dtype)
        rows.T[self._slots], rows.T[self._closing] = y, np.nan
        text = orjson.dumps(rows.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        if self.mark:
            text = text.replace(b",", self._joint).replace(b".", self._decimal)
        nulls, size = _find_nulls(text), len(_NULL)
        if not self.mark and (marks := self._joint + self._decimal) != b",.":
            text = text.translate(bytes.maketrans(b",.", marks))
        if len(nulls) > len(rows) * len(self._closing):
            closes = np.zeros(rows.shape, np.bool_)
            closes[:, self._closing] = True
            closing = np.flatnonzero(closes.take(np.flatnonzero(np.isnan(rows))))
            text, size = _replace_nulls(text, nulls, self._missing), len(self._missing)
            nulls = nulls[closing] - closing * (len(_NULL) - size)
        return text, np.append(1, nulls[:-1] + size + len(self._joint)), nulls - len(self._joint)


def _find_nulls(text: bytes) -> Ints:
    """Only a null has letters beyond e, and it has four, so every fourth byte is enough to try."""
    letters, fours = np.frombuffer(text, np.uint8), np.frombuffer(text, "<u4", len(text) // 4)
    found = 4 * np.flatnonzero(fours >= ord("f") << 24) + 3
    # Back from whichever letter that is to the n.
    found -= 2 * (letters[found] == ord("l"))
    found -= letters[found] == ord("u")
    return found


def _replace_nulls(text: bytes, nulls: Ints, missing: bytes) -> Any:
    """Their places are known, and `bytes.replace` would take several times as long to find them."""
    splicer = Splicer()
    pieces = splicer.add(text, np.append(0, nulls + len(_NULL)), np.append(nulls, len(text)))
    if missing:
        pieces = np.insert(pieces, np.arange(1, len(pieces)), splicer.literal(missing))
    return splicer.join(pieces)
