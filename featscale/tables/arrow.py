"""Between Arrow and NumPy through their buffers: pyarrow's own converters import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Floats, Ints, Mask, adjacent_runs


def _bits(buffer: Any, array: Any) -> Mask:
    stop = array.offset + len(array)
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), count=stop, bitorder="little")
    return bits[array.offset :].view(np.bool_)


def to_mask(array: Any) -> Mask:
    return _bits(array.buffers()[1], array) if len(array) else np.zeros(0, np.bool_)


def view(array: Any) -> NDArray[Any]:
    """The values of a primitive array. Those under a null are arbitrary."""
    kind = array.type
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    dtype = np.dtype(f"{letter}{kind.byte_width}")
    if not len(array):
        return np.zeros(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_floats(array: Any, out: Floats | None = None) -> Floats:
    """Any numeric or boolean array as float64, with NaN for null."""
    if pa.types.is_decimal(array.type):
        # The direct cast misrounds about one cent value in seven.
        array = array.cast(pa.string()).cast(pa.float64())
    out = np.empty(len(array)) if out is None else out
    if array.null_count == len(array):
        out[:] = np.nan
        return out
    with np.errstate(invalid="ignore"):
        out[:] = to_mask(array) if pa.types.is_boolean(array.type) else view(array)
    if array.null_count:
        out[np.flatnonzero(~_bits(array.buffers()[0], array))] = np.nan
    return out


def widened(kind: Any) -> Any:
    """A dictionary type with room for the labels of many chunks. Any other stays as it is."""
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return kind


def take(array: Any, rows: Ints) -> Any:
    try:
        return array.take(from_numbers(rows))
    except pa.ArrowNotImplementedError:  # String and binary views can only be sliced.
        runs = zip(*adjacent_runs(rows), strict=True)
        slices = (array.slice(rows[first], stop - first) for first, stop in runs)
        return pa.concat_arrays([array.slice(0, 0), *slices])


def from_numbers(values: NDArray[Any]) -> Any:
    """A contiguous NumPy array as an Arrow one, with null for NaN."""
    missing = np.isnan(values)
    valid = pa.py_buffer(np.packbits(~missing, bitorder="little")) if missing.any() else None
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(values)])
