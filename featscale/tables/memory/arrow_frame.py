"""A polars frame, an Arrow table or any other eager frame that narwhals knows, as a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa

from featscale.arrays import Floats, Mask
from featscale.errors import UsageError, quote
from featscale.tables.arrow import from_numbers, take, widened
from featscale.tables.arrow_cells import ArrowCells, kind_of
from featscale.tables.blocks import Block, Kind
from featscale.tables.location import Location
from featscale.tables.memory.base import MemoryFile
from featscale.tables.parquet.records import RangeIndex, pandas_kinds, pandas_record, retyped

_BEYOND_ARROW = (nw.Int128, nw.UInt128, nw.Object)


def as_frame(data: Any) -> nw.DataFrame[Any] | None:
    if isinstance(data, pa.RecordBatch):
        data = pa.table(data)
    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise UsageError("the table has two columns with one name", "Rename one.") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def _kind(dtype: Any) -> Kind | None:
    """Text may hold numbers, as in a pandas frame. Arrow has no integers of 128 bits."""
    if dtype == nw.String or (dtype.is_numeric() and dtype not in _BEYOND_ARROW):
        return None
    if dtype in (nw.Categorical, nw.Enum):
        return Kind.CATEGORY
    return Kind.BOOLEAN if dtype == nw.Boolean else Kind.OTHER


def _filtered(column: Any, kept: Mask) -> Any:
    """Chunk by chunk, because their dictionaries may not fit one."""
    masks = np.split(kept, np.cumsum([len(chunk) for chunk in column.chunks])[:-1])
    pairs = zip(column.chunks, masks, strict=True)
    return pa.chunked_array([take(chunk, np.flatnonzero(mask)) for chunk, mask in pairs])


def _only(table: Any, kept: Mask) -> Any:
    """As in Parquet output, an index that was only implied stays if it says anything."""
    schema, columns = table.schema, [_filtered(column, kept) for column in table.columns]
    index = RangeIndex.of(pandas_record(schema.metadata), len(table))
    if index and (index.is_shifted or index.name is not None):
        schema = index.added_to(schema, index.column_name(schema.names))
        columns.append(index.at(np.flatnonzero(kept)))
    return pa.table(columns, schema=schema)


@dataclass(eq=False, kw_only=True)
class ArrowFile(MemoryFile):
    frame: nw.DataFrame[Any]
    texts: frozenset[str]
    is_batch: bool
    # Only the columns that are read are ever converted.
    _columns: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: nw.DataFrame[Any], data: Any) -> Self:
        kinds: dict[str, Kind | None] = {n: _kind(dtype) for n, dtype in frame.schema.items()}
        for name in (name for name, dtype in frame.schema.items() if dtype == nw.Unknown):
            kinds[name] = kind_of(frame.get_column(name).head(0).to_arrow().type)
        kinds |= pandas_kinds(pandas_record(getattr(data.schema, "metadata", None)))
        return cls(
            location=Location("the table", "-"),
            names=tuple(frame.columns),
            weight=len(frame) * len(kinds),
            passed_over={name: kind for name in frame.columns if (kind := kinds[name])},
            rows=len(frame),
            frame=frame,
            texts=frozenset(
                name
                for name, t in frame.schema.items()
                if t in (nw.String, nw.Categorical, nw.Enum)
            ),
            is_batch=isinstance(data, pa.RecordBatch),
        )

    def holds_text(self, name: str) -> bool:
        return name in self.texts

    def read(self, block: Block, names: Sequence[str] | None) -> ArrowCells:
        _, start, size, *_ = block.span

        def column(name: str) -> Any:
            if name not in self._columns:
                if (dtype := self.frame.get_column(name).dtype) in _BEYOND_ARROW:
                    raise UsageError(f"column {quote(name)} is of type {dtype}", "Cast it first.")
                alone = self.frame.select(nw.nth(self.names.index(name)))
                whole = alone.to_arrow()[0]
                self._columns[name] = whole.cast(widened(whole.type))
            piece = self._columns[name].slice(start, size)
            return piece.chunk(0) if piece.num_chunks == 1 else piece.combine_chunks()

        return ArrowCells(column, size, self.location.name, start, self.notation)

    def rebuilt(self, scaled: Sequence[str], y: Floats, kept: Mask) -> Any:
        fresh = pa.table(list(map(from_numbers, y)), list(scaled))
        scaled_frame = nw.from_arrow(fresh, backend=self.frame.implementation)
        frame = self.frame.with_columns(*scaled_frame.iter_columns())
        result = frame.to_native()
        if not isinstance(result, pa.Table):
            return result if kept.all() else frame[np.flatnonzero(kept)].to_native()
        if not kept.all():
            result = _only(result, kept)
        if records := result.schema.metadata:
            result = result.replace_schema_metadata(retyped(records, scaled, "float64"))
        if self.is_batch:
            return pa.record_batch([c.combine_chunks() for c in result.columns], result.schema)
        return result
