"""A NumPy array of rows × columns as a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.errors import UsageError
from featscale.names import positional_names
from featscale.tables.arrow import from_numbers
from featscale.tables.arrow_cells import ArrowCells
from featscale.tables.blocks import Block
from featscale.tables.location import Location
from featscale.tables.memory.base import MemoryFile

# Turning rows into columns is several times faster while they fit the processor's cache.
_CELLS_AT_ONCE = 16_384


class Array(NamedTuple):
    values: Any
    # By default x0, x1 and so on.
    names: Sequence[str] = ()


@dataclass
class _ArrayCells(ArrowCells):
    values: Any
    position: dict[str, int]

    def _fill_plain(self, names: Sequence[str], x: Floats) -> Iterable[int]:
        columns: Any = [self.position[name] for name in names]
        columns = slice(None) if columns == list(self.position.values()) else columns
        step = max(_CELLS_AT_ONCE // self.values.shape[1], 16)
        for start in range(0, self.rows, step):
            x[:, start : start + step] = self.values[start : start + step, columns].T
        stored = self.values.dtype
        self.notation.blank_sentinels(x, stored.type if stored.kind == "f" else np.float64)
        return ()

    def zero_padded(self, names: Sequence[str]) -> Mask:
        return np.zeros((len(names), self.rows), np.bool_)


@dataclass(eq=False, kw_only=True)
class ArrayFile(MemoryFile):
    values: Any

    @classmethod
    def of(cls, array: Array) -> Self:
        values = array.values
        if values.ndim != 2 or values.dtype.kind not in "iufb":
            raise UsageError(
                f"expected an array of numbers in rows and columns, not one of {values.dtype} "
                f"with the shape {values.shape}",
                "One column is array.reshape(-1, 1). For text among numbers, use a DataFrame.",
            )
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        names = tuple(array.names) or positional_names(values.shape[1])
        place, values = Location("the array", "-"), np.asarray(values)
        return cls(location=place, names=names, weight=values.size, rows=len(values), values=values)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def holds_text(self, name: str) -> bool:
        return False

    def read(self, block: Block, names: Sequence[str] | None) -> ArrowCells:
        _, start, size, *_ = block.span
        values, position = self.values[start : start + size], self._position
        # Arrow has no long doubles and no foreign byte order, and packs booleans.
        exotic = values.itemsize > 8 or values.dtype.kind == "b"
        native = np.float64 if exotic else values.dtype.newbyteorder("=")

        def column(name: str) -> Any:
            return from_numbers(np.ascontiguousarray(values[:, position[name]], native))

        return _ArrayCells(column, size, self.location.name, start, self.notation, values, position)

    def rebuilt(self, scaled: Sequence[str], y: Floats, kept: Mask) -> Any:
        result = y.T
        if len(scaled) < len(self.names):
            result = self.values.astype(np.float64)
            result[:, [self._position[name] for name in scaled]] = y.T
        return result if kept.all() else result[kept]
