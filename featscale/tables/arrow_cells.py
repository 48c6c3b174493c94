"""Cells that are already typed: a batch of a Parquet file, or some rows of a DataFrame."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
import orjson
import pyarrow as pa
from pyarrow import types

from featscale.arrays import Floats, Ints, Mask, adjacent_runs
from featscale.errors import FeatscaleError, quote, shortage
from featscale.tables.arrow import to_floats
from featscale.tables.blocks import Kind
from featscale.tables.cells import Cells, Numbers
from featscale.tables.numbers import matches, read_numbers
from featscale.tables.splice import content
from featscale.values.numbers import Notation

_BULK = [pa.type_for_alias(f"{kind}{size}").id for kind in "iu" for size in (1, 2, 4, 8)]
_BULK += [pa.float32().id, pa.float64().id]
# In longer columns the calls do not count, and a tensor would be one more copy.
_MANY_ROWS = 8192
_NARROW = {pa.float16().id: np.float16, pa.float32().id: np.float32}


def precision(type_id: int) -> type:
    """The NumPy float that an Arrow type's numbers were rounded to."""
    return _NARROW.get(type_id, np.float64)


def is_numeric(kind: Any) -> bool:
    return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind))


def is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def is_label(kind: Any) -> bool:
    """Older writers of Parquet store text as plain bytes."""
    return is_text(kind) or bool(types.is_binary(kind))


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
    return pa.array(map(_spell, _python_values(column)), pa.large_string())


def _spell(value: Any) -> str | None:
    if not isinstance(value, list | dict | np.ndarray):
        return None if value is None else _plain(value)
    if b"null" in (text := orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY)):
        text = orjson.dumps(_with_infinities(value), _plain, orjson.OPT_SERIALIZE_NUMPY)
    return text.decode()


def _plain(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _with_infinities(value: Any) -> Any:
    """orjson would write them as null. This is how Python's own JSON spells them."""
    if isinstance(value, np.ndarray) and np.isinf(value).any():
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _with_infinities(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_infinities, value))
    if isinstance(value, float) and math.isinf(value):
        return orjson.Fragment("Infinity" if value > 0 else "-Infinity")
    return value


def _python_values(column: Any) -> Iterable[Any]:
    """Lists of floats, such as embeddings, come as arrays, which spares an object for each."""
    kind = column.type
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    if not (is_list and types.is_floating(kind.value_type)):
        values: list[Any] = column.to_pylist()
        return values
    lengths, flat = column.value_lengths().to_pylist(), to_floats(column.flatten())
    pairs = zip(lengths, accumulate(length or 0 for length in lengths), strict=True)
    return (None if length is None else flat[stop - length : stop] for length, stop in pairs)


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

    def numbers(
        self, names: Sequence[str], booleans: Collection[str] = (), unread: Collection[str] = ()
    ) -> Numbers:
        x = np.empty((len(names), self.rows))
        text = {}
        for position in self._fill_plain(names, x):
            if (name := names[position]) in unread:
                x[position] = np.nan
                continue
            column = self.column_of_numbers(name)
            if types.is_dictionary(column.type):
                column = column.dictionary_decode()
            kind = column.type
            if is_numeric(kind) or types.is_boolean(kind) or types.is_null(kind):
                to_floats(column, x[position])
            elif is_text(kind):
                x[position], rejected = read_numbers(
                    as_text(column), self.notation, name in booleans, name
                )
                if rejected.any():
                    text[position] = rejected
            else:
                raise FeatscaleError(
                    f"{self.name}, column {quote(name)}: its type is {kind}, which is not a number"
                )
            self.notation.blank_sentinels(x[position], precision(kind.id))
        return Numbers(x, text)

    def _fill_plain(self, names: Sequence[str], x: Floats) -> Iterable[int]:
        """Read what can be read in bulk. Returns the positions that are left."""
        return range(len(names))

    def typed(self, names: Sequence[str]) -> list[Any]:
        return list(map(self.column, names))

    def stored(self, name: str) -> Any:
        column = self.column_of_numbers(name)
        column = column.dictionary_decode() if types.is_dictionary(column.type) else column
        ordered = is_numeric(column.type) or types.is_timestamp(column.type)
        return column if ordered or types.is_date(column.type) else self.text(name)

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
            if not is_label(decoded((column := self.column(name)).type)):
                return []
            # Arrow's `take` would import its compute functions, which takes longer than this.
            runs = zip(*adjacent_runs(rows), strict=True)
            pieces = (column.slice(rows[first], stop - first).to_pylist() for first, stop in runs)
            found = (cell or "" for piece in pieces for cell in piece)
            return [
                (c if isinstance(c, str) else c.decode(errors="replace")).strip() for c in found
            ]

        return list(map(cells, names))

    def text(self, name: str, strict: bool = True) -> Any:
        column = self.column(name)
        try:
            return as_text(column)
        except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
            raise shortage(error) or FeatscaleError(
                f"{self.name}, column {quote(name)}: its {column.type} values are not text",
                "Write Parquet to keep it.",
            ) from None

    def zero_padded(self, names: Sequence[str]) -> Mask:
        padded = np.zeros((len(names), self.rows), np.bool_)
        for row, name in zip(padded, names, strict=True):
            if is_text(self.column(name).type):
                row[:] = matches(self.text(name), r"^\s*0\d")
        return padded


@dataclass
class BatchCells(ArrowCells):
    """An Arrow record batch. In a wide one, a call for each column would be most of the work."""

    batch: Any

    @classmethod
    def of(cls, batch: Any, name: str, start: int, notation: Notation) -> Self:
        return cls(batch.column, len(batch), name, start, notation, batch)

    @cached_property
    def _kinds(self) -> dict[str, int]:
        schema = self.batch.schema
        return dict(zip(schema.names, (kind.id for kind in schema.types), strict=True))

    def _fill_plain(self, names: Sequence[str], x: Floats) -> Iterable[int]:
        kinds = np.array([self._kinds[name] for name in names])
        bulk = np.isin(kinds, _BULK) & (self.rows < _MANY_ROWS)
        for kind in set(kinds[bulk].tolist()):
            positions = np.flatnonzero(kinds == kind)
            columns = self.batch.select([names[i] for i in positions.tolist()])
            values = columns.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
            x[positions] = (
                self.notation.blank_sentinels(values.astype(np.float64), precision(kind))
                if self.notation.sentinels
                else values
            )
        return np.flatnonzero(~bulk).tolist()

    def zero_padded(self, names: Sequence[str]) -> Mask:
        if all(self._kinds[name] in _BULK for name in names):
            return np.zeros((len(names), self.rows), np.bool_)
        return super().zero_padded(names)
