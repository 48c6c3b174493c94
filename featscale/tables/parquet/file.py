"""A Parquet file, read in batches so that even one huge row group stays out of memory."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import accumulate
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from featscale.errors import FeatscaleError, quote
from featscale.tables.arrow import from_numbers
from featscale.tables.arrow_cells import ArrowCells, decoded, is_numeric, is_text, kind_of
from featscale.tables.blocks import Block, File, Kind, Part, Span, block_bytes, block_rows
from featscale.tables.location import Location
from featscale.tables.parquet import Parquet
from featscale.tables.parquet.int96 import Int96

_FEW_ROWS = 16384
_PREVIEW_ROWS = 2048


@contextmanager
def open_parquet(location: Location, int96: str = "ns") -> Iterator[Any]:
    with location.errors("read"):
        stream = location.open() if location.store else pa.OSFile(os.fsencode(location.path))
        # Without a buffer, pyarrow reads each column's whole chunk at once.
        buffer = 1 << 20 if location.store else 1 << 13
        options = {
            "pre_buffer": False,
            "buffer_size": buffer,
            "coerce_int96_timestamp_unit": int96,
            "page_checksum_verification": True,
        }
        with stream:
            parquet = pq.ParquetFile(stream, **options)
            record = (parquet.metadata.metadata or {}).get(b"pandas", b"")
            if b'"period[' in record or b'"interval[' in record:
                # Until pandas has registered these types, a period passes for an integer.
                pa.array(import_module("pandas").PeriodIndex([], freq="D").array)
                parquet = pq.ParquetFile(stream, **options)
            yield parquet


@dataclass(frozen=True)
class _Stretch:
    """Consecutive row groups: one large one, or enough small ones to fill a block."""

    groups: range
    start: int
    rows: int
    batch_rows: int


@dataclass(eq=False, kw_only=True)
class ParquetFile(File):
    stretches: tuple[_Stretch, ...]
    texts: frozenset[str]
    int96: Int96
    # A pandas RangeIndex, which only the metadata holds: its name, start and step.
    implied: tuple[str | None, int, int] | None
    # The name of the column that stands for it, once `with_index` has made one.
    index_column: str | None = None

    format = Parquet

    @classmethod
    def of(cls, location: Location) -> Self:
        with open_parquet(location) as parquet:
            schema, metadata = parquet.schema_arrow, parquet.metadata
            names = tuple(schema.names)
            for name, count in Counter(names).most_common(1):
                if count > 1:
                    raise FeatscaleError(f"{location.name} has two columns called {quote(name)}")
            kinds = schema.types
            passed_over = {
                n: r for n, kind in zip(names, kinds, strict=True) if (r := kind_of(kind))
            }
            known = set(names)
            passed_over |= {n: r for n, r in _pandas_kinds(schema).items() if n in known}
            int96 = Int96()
            # That is how pyarrow presents INT96, and looking at every leaf is slow in a wide file.
            if any("timestamp[ns]" in str(kind) for kind in kinds if not is_numeric(kind)):
                with open_parquet(location, int96="us") as coarse:
                    int96 = Int96.of(parquet, coarse, location.name)
            return cls(
                location=location,
                names=names,
                weight=metadata.num_rows * len(names),
                texts=frozenset(
                    n for n, kind in zip(names, kinds, strict=True) if is_text(decoded(kind))
                ),
                passed_over=passed_over,
                stretches=tuple(_stretches(metadata)),
                int96=int96,
                implied=_range_index(schema, metadata.num_rows),
                notes=int96.notes(location.name),
            )

    def with_index(self, unnamed: bool) -> "ParquetFile":
        name, start, step = self.implied or (None, 0, 1)
        if name is None and not (unnamed and (start, step) != (0, 1)):
            return self
        column = "__index_level_0__" if name is None or name in self.names else name
        return replace(self, names=(*self.names, column), index_column=column)

    def schema(self) -> Any:
        with open_parquet(self.location, self.int96.unit) as parquet:
            schema = parquet.schema_arrow
        if not (self.implied and self.index_column):
            return schema
        # The index is recorded as pandas would record it.
        record: dict[str, Any] = pandas_metadata(schema) | {"index_columns": [self.index_column]}
        kind = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        record["columns"].append({"name": self.implied[0], "field_name": self.index_column} | kind)
        metadata = schema.metadata | {b"pandas": json.dumps(record).encode()}
        return schema.append(pa.field(self.index_column, pa.int64())).with_metadata(metadata)

    def holds_text(self, name: str) -> bool:
        return name in self.texts

    def preview(self, names: Sequence[str]) -> Iterator[Block]:
        for stretch in self.stretches:
            yield from _Batches(self, replace(stretch, batch_rows=_PREVIEW_ROWS), names)

    def share(self, span: Span) -> float:
        return (span.start + span.size) * len(self.names) / max(self.weight, 1)

    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        return (_Batches(self, stretch, names) for stretch in self.stretches)

    def read(self, block: Block, names: Sequence[str] | None) -> ArrowCells:
        span, batch = block.span, block.payload
        if batch is None:
            stretch = next(s for s in self.stretches if span.start < s.start + s.rows)
            batch = next(b.payload for b in _Batches(self, stretch, names) if b.span == span)
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        if self.implied and self.index_column:
            _, start, step = self.implied
            rows = np.arange(span.start, span.start + span.size, dtype=np.int64)
            columns[self.index_column] = from_numbers(start + step * rows)
        name = self.location.name
        return ArrowCells(columns.__getitem__, span.size, name, span.start, self.notation)


@dataclass(frozen=True)
class _Batches:
    file: ParquetFile
    stretch: _Stretch
    names: Sequence[str] | None

    def __iter__(self) -> Iterator[Block]:
        file, stretch = self.file, self.stretch
        names = self.names
        if names is not None:
            names = [name for name in dict.fromkeys(names) if name not in file.partition]
        start = stretch.start
        with open_parquet(file.location, file.int96.unit) as parquet:
            if stretch.rows <= _FEW_ROWS and stretch.rows <= 16 * stretch.batch_rows:
                # Streaming holds more than this for each column, which adds up in a wide file.
                table = parquet.read_row_groups(
                    stretch.groups, names, stretch.batch_rows < stretch.rows
                )
                batches = table.to_batches(stretch.batch_rows)
            else:
                batches = parquet.iter_batches(stretch.batch_rows, list(stretch.groups), names)
            for batch in _evenly(batches, stretch.batch_rows):
                yield Block(file, Span(file.number, start, batch.num_rows), batch)
                start += batch.num_rows
        if start != stretch.start + stretch.rows:
            raise FeatscaleError(f"{file.location.name} has fewer rows than its footer says")


def _evenly(batches: Iterator[Any], rows: int) -> Iterator[Any]:
    """pyarrow ends a batch early at some row groups, depending on which columns it reads."""
    held: list[Any] = []
    for batch in batches:
        held.append(batch)
        while sum(map(len, held)) >= rows:
            joined = held[0] if len(held) == 1 else pa.concat_batches(held)
            held = [joined.slice(rows)] if len(joined) > rows else []
            yield joined.slice(0, rows) if held else joined
    if sum(map(len, held)):
        yield held[0] if len(held) == 1 else pa.concat_batches(held)


def _stretches(metadata: Any) -> Iterator[_Stretch]:
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    starts = [0, *accumulate(group.num_rows for group in groups)]
    # Rows of long text are fewer to a block.
    row_bytes = sum(group.total_byte_size for group in groups) // max(starts[-1], 1) + 1
    target = min(block_rows(metadata.num_columns), max(8 * block_bytes() // row_bytes, 1))
    first = 0
    for stop in range(1, len(starts)):
        rows = starts[stop] - starts[first]
        if rows >= target or (stop == len(groups) and rows):
            batches = max(round(rows / target), 1)
            yield _Stretch(range(first, stop), starts[first], rows, -(-rows // batches))
            first = stop


def _pandas_kinds(schema: Any) -> dict[str, Kind]:
    """Categories that are numbers, and indexes, are known only to pandas' own record."""
    record = pandas_metadata(schema)
    reasons: dict[str, Kind] = {}
    with suppress(KeyError, TypeError):
        reasons |= {name: Kind.INDEX for name in record["index_columns"] if isinstance(name, str)}
        for column in record["columns"]:
            if column["pandas_type"] == "categorical":
                reasons.setdefault(column["field_name"], Kind.CATEGORY)
    return reasons


def _range_index(schema: Any, rows: int) -> tuple[str | None, int, int] | None:
    with suppress(KeyError, TypeError, ValueError):
        (index,) = pandas_metadata(schema)["index_columns"]
        if len(range(index["start"], index["stop"], index["step"])) == rows:
            name = index["name"]
            return None if name is None else str(name), index["start"], index["step"]
    return None


def pandas_metadata(schema: Any) -> dict[str, Any]:
    """Empty unless it has a list of columns."""
    try:
        record = json.loads((schema.metadata or {})[b"pandas"])
        return {**record, "columns": [{**column} for column in record["columns"]]}
    except (KeyError, ValueError, TypeError):
        return {}
