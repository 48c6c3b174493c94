"""Joining millions of byte ranges without a Python loop."""

from typing import Any

import numpy as np
import pyarrow as pa

from featscale.arrays import Ints


class Splicer:
    """Collects ranges of some buffers, and then puts them together in any order."""

    def __init__(self) -> None:
        self._data: list[Any] = []
        self._offsets: list[Ints] = []
        self._bytes = 0
        self._pieces = 0

    def add(self, data: Any, starts: Ints, ends: Ints) -> Ints:
        """Number the ranges, which must rise and not overlap. The result has their shape."""
        # The gaps between ranges become Arrow values too, which are never taken.
        offsets = np.empty(2 * starts.size, np.intp)
        offsets[::2], offsets[1::2] = starts.ravel(), ends.ravel()
        first, last = (int(offsets[0]), int(offsets[-1])) if len(offsets) else (0, 0)
        offsets += self._bytes - first
        data = memoryview(data)[first:last]
        ids = np.arange(self._pieces, self._pieces + len(offsets), 2).reshape(starts.shape)
        self._data.append(data)
        self._offsets.append(offsets)
        self._bytes += len(data)
        self._pieces += len(offsets)
        return ids

    def literal(self, data: bytes) -> int:
        return int(self.add(data, np.array([0]), np.array([len(data)]))[0])

    def array(self, ids: Ints) -> Any:
        """The chosen ranges as an Arrow array of bytes."""
        import pyarrow.compute as pc

        offsets = np.concatenate([*self._offsets, [self._bytes]]).astype(np.int64, copy=False)
        data = self._data[0] if len(self._data) == 1 else b"".join(self._data)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        pieces = pa.Array.from_buffers(pa.large_binary(), self._pieces, buffers)
        indices = pa.py_buffer(np.ascontiguousarray(ids, np.int64))
        chosen = pa.Array.from_buffers(pa.int64(), ids.size, [None, indices])
        # On the heap that the other text buffers use, which is still in the processor's cache.
        return pc.take(pieces, chosen, memory_pool=pa.system_memory_pool())

    def join(self, ids: Ints) -> Any:
        """The chosen ranges, end to end, as an Arrow buffer."""
        return content(self.array(ids))


def content(array: Any) -> Any:
    """The bytes of a large binary array's values, end to end."""
    if not len(array):
        return pa.py_buffer(b"")
    _, offsets, data = array.buffers()
    ends = np.frombuffer(offsets, np.int64)
    return data[int(ends[array.offset]) : int(ends[array.offset + len(array)])]
