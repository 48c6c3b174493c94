"""Spark's INT96 timestamps, which hold more than any one Arrow unit does."""

from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from featscale.errors import FeatscaleError, quote
from featscale.tables.arrow import to_floats, view

# In microseconds: the reach of 64-bit nanoseconds, and Julian day 0, where INT96 begins.
_NANOS_REACH = 2**63 // 1000
_FIRST_DAY = -2_440_588 * 86_400 * 10**6


@dataclass(frozen=True)
class Int96:
    """How a file's INT96 columns can be carried over."""

    unit: str = "ns"
    # A column with a value that overflowed, which pyarrow would write back as yet another one.
    overflowed: str | None = None

    @classmethod
    def of(cls, fine: Any, coarse: Any, name: str) -> Self:
        """`fine` and `coarse` read one file in nanoseconds and in microseconds.

        The first turns year 9999 into 1816, and the second drops digits. See which is safe.
        """
        far = precise = overflowed = None
        leaves = [fine.schema.column(i) for i in range(fine.metadata.num_columns)]
        for path in (leaf.path for leaf in leaves if leaf.physical_type == "INT96"):
            batches = (reader.iter_batches(columns=[path]) for reader in (fine, coarse))
            for pair in zip(*batches, strict=True):
                nanos, micros = (_leaf(batch.column(0)).view(pa.int64()) for batch in pair)
                micros = to_floats(micros)
                if (abs(micros) >= _NANOS_REACH).any():
                    far = path
                if (view(nanos)[abs(micros) < _NANOS_REACH] % 1000).any():
                    precise = path
                if (micros < _FIRST_DAY).any():
                    overflowed = path
        if far is not None and precise is not None:
            raise FeatscaleError(
                f"{name}, column {quote(far)}: INT96 timestamps with both nanoseconds "
                "and years outside 1677 to 2262 cannot be carried over by pyarrow"
            )
        return cls("ns" if far is None else "us", overflowed)

    def notes(self, name: str) -> tuple[str, ...]:
        if self.overflowed is None:
            return ()
        return (
            f"{name}, column {quote(self.overflowed)}: an INT96 timestamp has overflowed, "
            "and is kept as pyarrow reads it",
        )


def _leaf(array: Any) -> Any:
    while pa.types.is_nested(array.type):
        array = array.field(0) if pa.types.is_struct(array.type) else array.values
    return array
