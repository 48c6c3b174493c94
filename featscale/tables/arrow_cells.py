"""Cells that are already typed: a batch of a Parquet file, or some rows of a DataFrame."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from featscale.arrays import Ints, Mask
from featscale.errors import FeatscaleError, quote
from featscale.tables.arrow import from_numbers, to_floats
from featscale.tables.blocks import Cells, Kind, Numbers
from featscale.tables.numbers import matches, read_numbers
from featscale.tables.splice import content
from featscale.values.numbers import Notation

_NARROW = {pa.float16(): np.float16, pa.float32(): np.float32}


def is_numeric(kind: Any) -> bool:
    return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind))


def is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def decoded(kind: Any) -> Any:
    return kind.value_type if types.is_dictionary(kind) else kind


def kind_of(kind: Any) -> Kind | None:
    """None for numbers."""
    if is_numeric(kind):
        return None
    if types.is_dictionary(kind):
        return Kind.CATEGORY
    return Kind.BOOLEAN if types.is_boolean(kind) else Kind.TEXT if is_text(kind) else Kind.OTHER


def _extension(kind: Any) -> str:
    return getattr(kind, "extension_name", "")


def _is_counted(kind: Any) -> bool:
    return bool(types.is_duration(kind)) or _extension(kind) == "pandas.period"


def as_text(column: Any) -> Any:
    """A column as strings, with nested values as JSON. It raises if they have no text."""
    kind = column.type
    if types.is_dictionary(kind):
        return as_text(column.dictionary).take(column.indices)
    if _is_counted(kind) or _extension(kind) == "pandas.interval":
        # Arrow would give bare integers. This is the text that pandas writes to CSV.
        values = column.to_pandas()
        return pa.array(values.map(str).mask(values.isna(), None), pa.large_string())
    if not (types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)):
        text = column.cast(pa.large_string())
        # Arrow puts a remark in place of a far date, and takes packed numbers for characters.
        if types.is_temporal(kind) or types.is_fixed_size_binary(kind):
            raw = content(text.drop_null()).to_pybytes()
            if b"\0" in raw or b"out of range" in raw:
                raise ValueError(kind)
        return text
    import orjson

    def plain(value: Any) -> str:
        return value.decode() if isinstance(value, bytes) else str(value)

    def spell(value: Any) -> str | None:
        if isinstance(value, list | dict):
            return orjson.dumps(value, default=plain).decode()
        return None if value is None else plain(value)

    return pa.array(map(spell, column.to_pylist()), pa.large_string())


@dataclass
class ArrowCells(Cells):
    column: Callable[[str], Any]
    rows: int
    name: str
    # How many rows of the file lie above this block.
    start: int
    notation: Notation

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"

    def numbers(self, names: Sequence[str], booleans: Collection[str] = ()) -> Numbers:
        x = np.empty((len(names), self.rows))
        text = {}
        for position, name in enumerate(names):
            column = self.column_of_numbers(name)
            if types.is_dictionary(column.type):
                column = column.dictionary_decode()
            kind = column.type
            if is_numeric(kind) or types.is_boolean(kind) or types.is_null(kind):
                to_floats(column, x[position])
            elif is_text(kind):
                x[position], rejected = read_numbers(
                    as_text(column), self.notation, name in booleans
                )
                if rejected.any():
                    text[position] = rejected
            else:
                raise FeatscaleError(
                    f"{self.name}, column {quote(name)}: its type is {kind}, which is not a number"
                )
            self.notation.blank_sentinels(x[position], _NARROW.get(kind, np.float64))
        return Numbers(x, text)

    def typed(self, name: str) -> Any:
        return self.column(name)

    def column_of_numbers(self, name: str) -> Any:
        return self.column(name)

    def as_stored(self, names: Collection[str]) -> Cells:
        def column(name: str) -> Any:
            values = self.column(name)
            return values.view(pa.int64()) if name in names and _is_counted(values.type) else values

        return replace(self, column=column)

    def is_typed(self, name: str) -> bool:
        return is_numeric(decoded(self.column(name).type))

    def spellings(self, names: Sequence[str], rows: Ints) -> list[list[str]]:
        def cells(name: str) -> list[str]:
            if not is_text(decoded(self.column(name).type)):
                return []
            return [
                (cell or "").strip()
                for cell in self.text(name).take(from_numbers(rows)).to_pylist()
            ]

        return list(map(cells, names))

    def text(self, name: str, strict: bool = True) -> Any:
        column = self.column(name)
        try:
            return as_text(column)
        except (pa.ArrowException, ValueError, TypeError, OverflowError):
            raise FeatscaleError(
                f"{self.name}, column {quote(name)}: its {column.type} values are not text",
                "Write Parquet to keep it.",
            ) from None

    def zero_padded(self, names: Sequence[str]) -> Mask:
        padded = np.zeros((len(names), self.rows), np.bool_)
        for row, name in zip(padded, names, strict=True):
            if is_text(self.column(name).type):
                row[:] = matches(self.text(name), r"^\s*0\d")
        return padded
