"""A Parquet file, read in batches so that even one huge row group stays out of memory."""

import os
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib import import_module
from itertools import accumulate, chain
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from featscale.errors import FeatscaleError, quote
from featscale.tables.arrow import widened
from featscale.tables.arrow_cells import BatchCells, decoded, is_label, is_numeric, kind_of
from featscale.tables.blocks import Block, File, Part, Span, block_cells, block_rows
from featscale.tables.location import Location
from featscale.tables.parquet import Parquet
from featscale.tables.parquet.int96 import safe_unit
from featscale.tables.parquet.records import RangeIndex, pandas_kinds, pandas_record
from featscale.workers.pool import ShortPart

_PREVIEW_ROWS = 256
# Streaming holds more than this many rows for each column, which adds up in a wide file.
_FEW_ROWS = 16384
_MOST_BLOCKS_AT_ONCE = 16
_SHORT_BYTES = 32
_STRIP = 1000
_WIDE = 100


# Opening takes time for every column of a file, so each thread keeps its last reader.
_this_thread = threading.local()


def _open(location: Location, metadata: Any = None, int96: str = "ns") -> Any:
    """The file is closed when the reader is dropped."""
    with location.errors("read"):
        return pq.ParquetFile(
            location.open() if location.store else pa.OSFile(os.fsencode(location.path)),
            metadata=metadata,
            pre_buffer=False,
            # Without a buffer, pyarrow reads each column's whole chunk at once.
            buffer_size=1 << 20 if location.store else 1 << 13,
            coerce_int96_timestamp_unit=int96,
            page_checksum_verification=True,
        )


@lru_cache(4)
def _footer_of(location: Location, opening: bytes) -> Any:
    """A dataset's footers would add up, so only the last few are kept."""
    metadata = _open(location).metadata
    record = (metadata.metadata or {}).get(b"pandas", b"")
    if b'"period[' in record or b'"interval[' in record:
        # Until pandas has registered these types, a period passes for an integer.
        pa.array(import_module("pandas").PeriodIndex([], freq="D").array)
    return metadata


@dataclass(frozen=True)
class _Stretch:
    """Consecutive row groups: one large one, or small ones that fill less than two blocks."""

    groups: range
    start: int
    rows: int

    @property
    def fits_a_tile(self) -> bool:
        return self.rows <= 2 * block_cells()


@dataclass(eq=False, kw_only=True)
class ParquetFile(File):
    # Tells this opening of the file from others.
    opening: bytes
    stretches: tuple[_Stretch, ...]
    texts: frozenset[str]
    # The bytes of one value, for the columns in which all have the same.
    widths: dict[str, int]
    # The categoricals whose codes may be too narrow for the labels of several row groups.
    narrow: frozenset[str]
    # The columns that may hold INT96 timestamps.
    nanoseconds: frozenset[str]
    implied: RangeIndex | None
    # The name of the column that stands for it, once `with_index` has made one.
    index_column: str | None = None

    format = Parquet

    @classmethod
    def of(cls, location: Location) -> Self:
        metadata = _footer_of(location, opening := os.urandom(8))
        with location.errors("read"):
            schema = _open(location, metadata).schema_arrow
        for name, count in Counter(names := tuple(schema.names)).most_common(1):
            if count > 1:
                raise FeatscaleError(f"{location.name} has two columns called {quote(name)}")
        kinds, record = dict(zip(names, schema.types, strict=True)), pandas_record(schema.metadata)
        others = {name: kind for name, kind in kinds.items() if not is_numeric(kind)}
        passed_over = {name: kind_of(kind) for name, kind in others.items()} | pandas_kinds(record)
        return cls(
            location=location,
            names=names,
            weight=metadata.num_rows * len(names),
            passed_over={
                name: kind for name, kind in passed_over.items() if name in kinds and kind
            },
            opening=opening,
            stretches=(stretches := tuple(_stretches(metadata))),
            narrow=frozenset(
                name
                for name, kind in others.items()
                if widened(kind) != kind and any(len(s.groups) > 1 for s in stretches)
            ),
            texts=frozenset(name for name, kind in others.items() if is_label(decoded(kind))),
            widths={name: kind.byte_width for name, kind in kinds.items() if name not in others},
            nanoseconds=frozenset(name for name, kind in others.items() if "[ns]" in str(kind)),
            implied=RangeIndex.of(record, metadata.num_rows),
        )

    @property
    def metadata(self) -> Any:
        return _footer_of(self.location, self.opening)

    @cached_property
    def _int96_unit(self) -> str:
        fine, coarse = _open(self.location), _open(self.location, int96="us")
        with self.location.errors("read"):
            return safe_unit(fine, coarse, self.location.name)

    @contextmanager
    def reader(self, names: Sequence[str] | None) -> Iterator[Any]:
        """pyarrow's reader, which is to read these columns."""
        exact = self.nanoseconds.isdisjoint(self.names if names is None else names)
        unit = "ns" if exact else self._int96_unit
        kept, parquet = vars(_this_thread).pop("idle", {}).get(self, (None, None))
        parquet = parquet if kept == unit else _open(self.location, self.metadata, unit)
        with self.location.errors("read"):
            yield parquet
        _this_thread.idle = WeakKeyDictionary({self: (unit, parquet)})

    def stored(self, names: Sequence[str] | None) -> list[str] | None:
        """Without the keys that only its folders have. polars stores them in the file too."""
        absent = {key for key in self.partition if key not in self.names}
        return None if names is None else [n for n in dict.fromkeys(names) if n not in absent]

    @property
    def has_shifted_index(self) -> bool:
        return self.implied is not None and self.implied.is_shifted

    def with_index(self, unnamed: bool) -> ParquetFile:
        if self.implied is None or (self.implied.name is None and not unnamed):
            return self
        column = self.implied.column_name(self.names)
        return replace(self, names=(*self.names, column), index_column=column)

    def schema(self) -> Any:
        with self.reader(None) as parquet:
            schema = self.widen(parquet.schema_arrow)
        if self.implied and self.index_column:
            return self.implied.added_to(schema, self.index_column)
        return schema

    def widen(self, schema: Any) -> Any:
        for position in (i for i in map(schema.get_field_index, self.narrow) if i >= 0):
            field = schema.field(position)
            schema = schema.set(position, field.with_type(widened(field.type)))
        return schema

    def holds_text(self, name: str) -> bool:
        return name in self.texts

    def blank_columns(self, names: Collection[str]) -> set[str]:
        blank = [name for name in self.names if name in names]
        blocks = chain.from_iterable(self.parts(blank))
        while blank and (block := next(blocks, None)):
            blank = [name for name in blank if _is_blank(block.payload[name])]
        return set(blank)

    def share(self, span: Span) -> float:
        return (span.start + span.size) * len(self.names) / max(self.weight, 1)

    def preview(self, names: Sequence[str]) -> Iterator[Block]:
        for stretch in self.stretches:
            yield from _Batches(self, stretch, self.stored(names), _PREVIEW_ROWS)

    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        stored, alone = self.stored(names), len(self.stretches) == 1 and not self.relative
        for stretch in self.stretches:
            short = not alone and stretch.rows * len(stored or self.names) <= 6 * block_cells()
            yield (_ShortBatches if short else _Batches)(self, stretch, stored)

    def strips(self, names: Sequence[str], beside: Sequence[str]) -> Iterator[Part]:
        """A stream holds a page and a dictionary of every column, which can take 2 MB each."""
        short = all(stretch.fits_a_tile for stretch in self.stretches)
        return self.tiles(names) if short and len(names) > _WIDE else super().strips(names, beside)

    def tiles(self, names: Sequence[str]) -> Iterator[Part]:
        """Blocks that each have whole chunks of a few of these columns, for workers to read."""
        for stretch in self.stretches:
            if not stretch.fits_a_tile:
                yield _Batches(self, stretch, self.stored(names))
                continue
            count = -(-len(names) // max(round(block_cells() / stretch.rows), 1))
            # A writer must finish one row group before it starts the next.
            count = count if len(stretch.groups) == 1 else 1
            span, width = Span(self.number, stretch.start, stretch.rows), -(-len(names) // count)
            for first in range(0, len(names), width):
                yield [Block(self, span, columns=slice(first, first + width))]

    def read(self, block: Block, names: Sequence[str] | None) -> BatchCells:
        span, batch = block.span, block.payload
        if batch is None:
            batch = self._fetch(span, self.stored(names))
        if self.implied and self.index_column:
            rows = np.arange(span.start, span.start + span.size)
            batch = batch.append_column(self.index_column, self.implied.at(rows))
        return BatchCells.of(batch, self.location.name, span.start, self.notation)

    def _fetch(self, span: Span, names: list[str] | None) -> Any:
        stretch = next(s for s in self.stretches if span.start < s.start + s.rows)
        rows = span.size if span.size == stretch.rows else None
        found = []
        for block in _Batches(self, stretch, names, rows):
            skipped = span.start - block.span.start
            found.append(block.payload.slice(max(skipped, 0), max(span.size + min(skipped, 0), 0)))
            if skipped + span.size <= block.span.size and span.size < stretch.rows:
                break
        return found[0] if len(found) == 1 else pa.concat_batches(found)


@dataclass(frozen=True)
class _Batches:
    file: ParquetFile
    stretch: _Stretch
    names: list[str] | None
    # By default, as many as fill a block.
    batch_rows: int | None = None

    def __iter__(self) -> Iterator[Block]:
        file, stretch, start = self.file, self.stretch, self.stretch.start
        threads = not isinstance(self, ShortPart)
        with file.reader(self.names) as parquet:
            rows, at_once = self.batch_rows or 0, self.batch_rows == stretch.rows
            if not rows:
                stored, cells = self._row_size(parquet)
                count = max(round(stretch.rows / block_rows(round(cells))), 1)
                rows = -(-stretch.rows // count)
                small = stretch.rows * stored <= _MOST_BLOCKS_AT_ONCE * 8 * block_cells()
                at_once = small and stretch.rows <= _FEW_ROWS
            if at_once:
                batches = _slices(self._whole(parquet, threads and rows < stretch.rows), rows)
            else:
                batches = parquet.iter_batches(rows, list(stretch.groups), self.names, threads)
            if file.narrow:
                batches = (batch.cast(file.widen(batch.schema)) for batch in batches)
            for batch in _evenly(batches, rows):
                yield Block(file, Span(file.number, start, batch.num_rows), batch)
                start += batch.num_rows
        if start != stretch.start + stretch.rows:
            raise FeatscaleError(f"{file.location.name} has fewer rows than its footer says")

    def _whole(self, parquet: Any, threads: bool) -> Any:
        """pyarrow holds several times a column's size until it has read all that it was asked."""
        groups, file = self.stretch.groups, self.file
        names = self.names or [name for name in file.names if name != file.index_column]
        if len(names) <= _STRIP:
            return parquet.read_row_groups(groups, self.names, threads)
        strips = (names[i : i + _STRIP] for i in range(0, len(names), _STRIP))
        tables = [parquet.read_row_groups(groups, strip, threads) for strip in strips]
        return pa.table([column for table in tables for column in table.columns], names=names)

    def _row_size(self, parquet: Any) -> tuple[float, float]:
        """A row's bytes in memory, and its cells, of which any other value takes 6 bytes each.

        A footer has only the encoded size, which with a dictionary can be a thousandth of that.
        """
        file, widths = self.file, self.file.widths
        names = [n for n in self.names or file.names if n != file.index_column]
        fixed = [widths[name] for name in names if name in widths]
        other = 0.0
        if others := [name for name in names if name not in widths]:
            top = next(parquet.iter_batches(_PREVIEW_ROWS, list(self.stretch.groups), others), None)
            other = top.get_total_buffer_size() / len(top) if top else 0
            group = file.metadata.row_group(self.stretch.groups[-1])
            chunks = [group.column(i) for i in range(group.num_columns)]
            roots = tuple(f"{name}." for name in others)
            chunks = [c for c in chunks if f"{c.path_in_schema}.".startswith(roots)]
            # The first rows may not be typical, and a list has a cell for each of its values.
            encoded = sum(max(c.total_uncompressed_size, 8 * c.num_values) for c in chunks)
            other = max(other, encoded / max(group.num_rows, 1))
        # A short label, such as a row's split, does not count, and so cannot move a rounding.
        # Plain numbers count for less, as larger blocks of them save 3% and stay under 500 MB.
        return sum(fixed) + other, len(fixed) / 1.5 + other / 6 * (other > _SHORT_BYTES)


class _ShortBatches(_Batches, ShortPart):
    pass


def _is_blank(column: Any) -> bool:
    return not column.is_null(nan_is_null=True).false_count


def _slices(table: Any, rows: int) -> Iterator[Any]:
    for batch in table.to_batches():
        yield from (batch.slice(start, rows) for start in range(0, len(batch), rows))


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
    sizes = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
    starts, first = [0, *accumulate(sizes)], 0
    enough = block_cells() / max(metadata.num_columns, 1)
    for stop in range(1, len(starts)):
        rows = starts[stop] - starts[first]
        if not rows or rows >= enough or stop == len(sizes) or sizes[stop] >= enough:
            if rows:
                yield _Stretch(range(first, stop), starts[first], rows)
            first = stop
