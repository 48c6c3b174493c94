"""A Parquet file, read in batches so that even one huge row group stays out of memory."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from featscale.errors import FeatscaleError, quote
from featscale.tables.arrays import to_floats, view
from featscale.tables.arrow_cells import ArrowCells, is_numeric, is_text
from featscale.tables.blocks import Block, File, Part, Span, block_bytes, block_rows
from featscale.tables.location import Location
from featscale.tables.numbers import Notation


@contextmanager
def open_parquet(location: Location, columns: int = 1, int96: str = "ns") -> Iterator[Any]:
    with location.errors("read"):
        stream = location.open() if location.store else pa.OSFile(location.path)
        # Without a buffer, pyarrow reads each column's whole chunk at once.
        buffer = max(min((32 << 20) // max(columns, 1), 1 << 20), 1 << 14)
        with stream:
            yield pq.ParquetFile(
                stream,
                pre_buffer=False,
                buffer_size=buffer,
                coerce_int96_timestamp_unit=int96,
                page_checksum_verification=True,
            )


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
    # The unit in which its INT96 timestamps can be read without loss.
    int96: str

    format = "parquet"

    @classmethod
    def of(cls, location: Location, na: Sequence[str]) -> Self:
        with open_parquet(location) as parquet:
            schema, metadata = parquet.schema_arrow, parquet.metadata
            names = tuple(schema.names)
            for name, count in Counter(names).most_common(1):
                if count > 1:
                    raise FeatscaleError(f"{location.name} has two columns called {quote(name)}")
            kinds = schema.types
            passed_over = {
                n: r for n, kind in zip(names, kinds, strict=True) if (r := _reason(kind))
            }
            for name in pandas_metadata(schema).get("index_columns", ()):
                if name in names:
                    passed_over[name] = "an index"
            maybe_int96 = any("timestamp[ns]" in str(k) for k in kinds if not is_numeric(k))
            return cls(
                location=location,
                names=names,
                weight=metadata.num_rows * len(names),
                notation=Notation(na=tuple(na)),
                passed_over=passed_over,
                stretches=tuple(_stretches(metadata)),
                int96=_int96_unit(location, parquet) if maybe_int96 else "ns",
            )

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
        with open_parquet(file.location, len(file.names), file.int96) as parquet:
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


def _reason(kind: Any) -> str | None:
    if is_numeric(kind):
        return None
    if pa.types.is_dictionary(kind):
        return "categorical"
    if pa.types.is_boolean(kind):
        return "boolean"
    return "stored as text (-c reads numbers from it)" if is_text(kind) else "not numbers"


def pandas_metadata(schema: Any) -> dict[str, Any]:
    try:
        return dict(json.loads((schema.metadata or {})[b"pandas"]))
    except (KeyError, ValueError, TypeError):
        return {}


def _int96_unit(location: Location, parquet: Any) -> str:
    """Nanoseconds turn year 9999 into 1816, and microseconds drop digits. See which is safe."""
    leaves = [parquet.schema.column(i) for i in range(parquet.metadata.num_columns)]
    lost: dict[str, str] = {}
    with open_parquet(location, int96="us") as coarse:
        for path in (leaf.path for leaf in leaves if leaf.physical_type == "INT96"):
            batches = (reader.iter_batches(columns=[path]) for reader in (parquet, coarse))
            for pair in zip(*batches, strict=True):
                nanos, micros = (_leaf(batch.column(0)).view(pa.int64()) for batch in pair)
                fits = abs(to_floats(micros)) < 2**63 // 1000
                if (abs(to_floats(micros)) >= 2**63 // 1000).any():
                    lost["ns"] = path
                if (view(nanos)[fits] % 1000).any():
                    lost["us"] = path
    if len(lost) == 2:
        raise FeatscaleError(
            f"{location.name}, column {quote(lost['ns'])}: INT96 timestamps with both nanoseconds "
            "and years outside 1677 to 2262 cannot be carried over by pyarrow"
        )
    return "us" if "ns" in lost else "ns"


def _leaf(array: Any) -> Any:
    while pa.types.is_nested(array.type):
        array = array.field(0) if pa.types.is_struct(array.type) else array.values
    return array
