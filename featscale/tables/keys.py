"""The keys of a block's rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from featscale.arrays import Ints
from featscale.tables.arrow import take, view
from featscale.tables.blocks import File
from featscale.tables.cells import Cells
from featscale.values.keys import KeyIndex, Spelt
from featscale.values.numbers import Notation


class Labels(NamedTuple):
    """One column: row i is written `distinct[codes[i]]`, in an Arrow or NumPy array of text."""

    codes: Ints
    distinct: Any
    typed: bool

    @classmethod
    def read(cls, file: File, cells: Cells, name: str, strict: bool = True) -> Self:
        if name in file.partition:
            value, typed = file.partition[name], name in file.integer_keys
            return cls(np.zeros(cells.rows, np.intp), np.array([value], object), typed)
        coded = cells.text(name, strict).dictionary_encode(null_encoding="encode")
        return cls(view(coded.indices).astype(np.intp), coded.dictionary, cells.is_typed(name))

    def spelt(self) -> list[str | None]:
        spelt: list[str | None] = self.distinct.tolist()
        return spelt


@dataclass(frozen=True)
class Keys:
    """Row i of a block has the key that is written `spelt()[codes[i]]`."""

    codes: Ints
    # For each column, its cell in every key. An Arrow array is cached and read back at no cost.
    columns: Sequence[Any]
    # For each column, whether it is stored as numbers.
    typed: tuple[bool, ...]
    notation: Notation

    @classmethod
    def read(cls, file: File, cells: Cells, by: Sequence[str], counted: Collection[str]) -> Self:
        cells = cells.as_stored(counted) if counted else cells
        columns = [Labels.read(file, cells, name) for name in by]
        codes, parts = columns[0].codes, [columns[0].distinct]
        for more, values, _ in columns[1:]:
            pairs, codes = np.unique(codes * len(values) + more, return_inverse=True)
            old, new = np.divmod(pairs, len(values))
            parts = [*(_pick(part, old) for part in parts), _pick(values, new)]
        return cls(codes, parts, tuple(column.typed for column in columns), file.notation)

    def spelt(self) -> list[Spelt]:
        first, *others = (column.tolist() for column in self.columns)
        return list(zip(first, *others, strict=True)) if others else first

    def groups(self, index: KeyIndex) -> Ints:
        """Each row's group, or 0 if it has none."""
        return index.find(self.spelt(), self.typed, self.notation)[self.codes]


def _pick(values: Any, places: Ints) -> Any:
    return values[places] if isinstance(values, np.ndarray) else take(values, places)
