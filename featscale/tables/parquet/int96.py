"""Spark's INT96 timestamps, which hold more than any one Arrow unit does."""

from typing import Any

import pyarrow as pa

from featscale.errors import FeatscaleError, quote
from featscale.tables.arrow import to_floats, view

# In microseconds: the reach of 64-bit nanoseconds, and Julian day 0, where INT96 begins.
_NANOS_REACH = 2**63 // 1000
_FIRST_DAY = -2_440_588 * 86_400 * 10**6


def safe_unit(fine: Any, coarse: Any, name: str) -> str:
    """`fine` and `coarse` read one file in nanoseconds and in microseconds.

    The first turns year 9999 into 1816, and the second drops digits. See which is safe.
    """
    far = precise = False
    leaves = [fine.schema.column(i) for i in range(fine.metadata.num_columns)]
    for path in (leaf.path for leaf in leaves if leaf.physical_type == "INT96"):
        batches = (reader.iter_batches(columns=[path]) for reader in (fine, coarse))
        for pair in zip(*batches, strict=True):
            nanos, micros = (_leaf(batch.column(0)).view(pa.int64()) for batch in pair)
            micros = to_floats(micros)
            far |= bool((abs(micros) >= _NANOS_REACH).any())
            precise |= bool((view(nanos)[abs(micros) < _NANOS_REACH] % 1000).any())
            if (far and precise) or (micros < _FIRST_DAY).any():
                raise FeatscaleError(
                    f"{name}, column {quote(path)}: pyarrow cannot read all of this file's INT96 "
                    "timestamps exactly, in nanoseconds or in microseconds",
                    "Write Parquet without --out-of-range drop, which copies them as they are.",
                )
    return "us" if far else "ns"


def _leaf(array: Any) -> Any:
    while pa.types.is_nested(array.type):
        array = array.field(0) if pa.types.is_struct(array.type) else array.values
    return array
