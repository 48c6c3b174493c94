"""The keys of a block's rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from featscale.arrays import Ints
from featscale.tables.arrow import view
from featscale.tables.blocks import Cells, File
from featscale.values.keys import KeyIndex, Spelt, canonical
from featscale.values.numbers import Notation


class Labels(NamedTuple):
    """One column: row i is written `spelt[codes[i]]`."""

    codes: Ints
    spelt: list[str | None]
    typed: bool

    @classmethod
    def read(cls, file: File, cells: Cells, name: str, strict: bool = True) -> Self:
        if name in file.partition:
            value = file.partition[name]
            # Whatever reads such folders takes month=01 for the integer 1.
            typed = re.fullmatch("-?[0-9]+", canonical(value)) is not None
            return cls(np.zeros(cells.rows, np.intp), [value], typed)
        coded = cells.text(name, strict).dictionary_encode(null_encoding="encode")
        codes = view(coded.indices).astype(np.intp)
        return cls(codes, coded.dictionary.to_pylist(), cells.is_typed(name))


@dataclass(frozen=True)
class Keys:
    """Row i of a block has the key that is written `spelt[codes[i]]`."""

    codes: Ints
    spelt: Sequence[Spelt]
    # For each column, whether it is stored as numbers.
    typed: tuple[bool, ...]
    notation: Notation

    @classmethod
    def read(cls, file: File, cells: Cells, by: Sequence[str], counted: Collection[str]) -> Self:
        cells = cells.as_stored(counted) if counted else cells
        columns = [Labels.read(file, cells, name) for name in by]
        codes, parts = columns[0].codes, [np.array(columns[0].spelt, object)]
        for more, values, _ in columns[1:]:
            pairs, codes = np.unique(codes * len(values) + more, return_inverse=True)
            old, new = np.divmod(pairs, len(values))
            parts = [*(part[old] for part in parts), np.array(values, object)[new]]
        spelt = list(zip(*parts, strict=True)) if len(by) > 1 else columns[0].spelt
        return cls(codes, spelt, tuple(column.typed for column in columns), file.notation)

    def groups(self, index: KeyIndex) -> Ints:
        """Each row's group, or 0 if it has none."""
        return index.find(self.spelt, self.typed, self.notation)[self.codes]
