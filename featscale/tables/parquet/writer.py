"""Writing Parquet. Workers encode the columns that change, and the others are copied as stored."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featscale.arrays import Ints
from featscale.errors import FeatscaleError, quote
from featscale.options import Writing
from featscale.tables.arrow import from_numbers
from featscale.tables.blocks import Block, File, Part
from featscale.tables.cells import Cells
from featscale.tables.parquet import footer
from featscale.tables.parquet.assembly import Assembly, Original, Piece, damaged
from featscale.tables.parquet.file import ParquetFile
from featscale.tables.parquet.footer import CHUNKS, FACTS, GROUPS, Chunk
from featscale.tables.parquet.records import ARROW, retyped
from featscale.tables.writer import TypedWriter
from featscale.workers.ordered import Sink

_COLUMNS_AT_ONCE = 1000
_VARIANT = re.compile(r"group field_id=\S+ (.*) \(Variant")


class ParquetWriter(TypedWriter):
    def __init__(self, file: File, scaled: Sequence[str], writing: Writing, drops: bool) -> None:
        super().__init__(file, scaled, writing)
        self.compression, self.coded = "snappy", set[str]()
        self.options: dict[str, Any] = {}
        # The first row of each of the input's row groups, and the end. None if nothing is copied.
        self.starts: list[int] | None = None
        if not isinstance(file, ParquetFile):
            self.coded = {name for name, kind in file.types.items() if kind == pa.string()}
            return
        with file.location.errors("read"):
            groups = list(map(file.metadata.row_group, range(file.metadata.num_row_groups)))
            if groups:
                self._imitate_storage(groups[0], file)
            if not drops and footer.can_be_copied(file.metadata.created_by):
                self.starts = [0, *accumulate(group.num_rows for group in groups)]
            else:
                self._imitate_types(file)

    def _imitate_storage(self, group: Any, file: ParquetFile) -> None:
        codec = group.column(0).compression
        self.compression = {"UNCOMPRESSED": "NONE", "UNKNOWN": "LZ4"}.get(codec, codec)
        numeric = set(file.names).difference(file.passed_over)
        for chunk in map(group.column, range(group.num_columns)):
            # A dictionary halves the speed of writing numbers unless they repeat a lot.
            repeats = chunk.total_uncompressed_size < 1.5 * chunk.num_values
            if chunk.path_in_schema not in numeric or (repeats and chunk.has_dictionary_page):
                self.coded.add(chunk.path_in_schema)

    def _imitate_types(self, file: ParquetFile) -> None:
        """For columns that have to go through pyarrow. It refuses those that would change."""
        before = file.metadata.schema
        leaves = [before.column(i) for i in range(file.metadata.num_columns)]
        kinds = {kind for leaf in leaves for kind in (leaf.physical_type, leaf.logical_type.type)}
        self.options = {
            "use_deprecated_int96_timestamps": "INT96" in kinds and "TIMESTAMP" not in kinds,
            "write_time_adjusted_to_utc": any(_in_utc(leaf.logical_type) for leaf in leaves),
        }

        def refusal(column: str, kind: object) -> FeatscaleError:
            return FeatscaleError(
                f"{file.location.name}, column {quote(column)}: pyarrow cannot carry over its "
                f"type, {kind}",
                "Without --out-of-range drop, it is copied as it is.",
            )

        after = pq.ParquetFile(self._file(self.schema, [], ())).schema
        replaced = set(self.names).difference(self.untouched)
        for position, leaf in enumerate(leaves):
            old, new = leaf.logical_type, after.column(position).logical_type
            # pyarrow has one setting for whether all the times of day in a file are in UTC.
            changed = _in_utc(old) != _in_utc(new) or old.type not in ("NONE", "INT", new.type)
            if changed and leaf.path not in replaced:
                raise refusal(leaf.path, old)
        # The type of a group shows only in the schema's text.
        if (variant := _VARIANT.search(str(before))) and not _VARIANT.search(str(after)):
            raise refusal(variant[1], "Variant")

    def parts(self, needed: Sequence[str], separable: bool) -> Iterator[Part]:
        if self.starts is None or not isinstance(self.file, ParquetFile):
            return super().parts(needed, separable)
        return self.file.tiles(needed) if separable else self.file.parts(needed)

    def reads(self, needed: Sequence[str]) -> Sequence[str] | None:
        return None if self.starts is None else needed

    def encode(self, block: Block, cells: Cells, y: NDArray[Any], kept: Ints | None) -> list[Piece]:
        if self.starts is None:
            batch = pa.record_batch(self.arrays(cells, y, kept), schema=self.schema)
            chunks = dict(enumerate(self._chunks(batch, self.coded))) if len(batch) else {}
            return [Piece(chunks, len(batch))] if chunks else []

        numbers = range(len(self.scaled))[block.columns]
        names = [self.written[number] for number in numbers]
        batch = pa.record_batch(list(map(from_numbers, y)), names)
        start, stop = block.span.start, block.span.start + block.span.size
        pieces = []
        while start < stop:
            group = bisect_right(self.starts, start) - 1
            first, end = self.starts[group : group + 2]
            rows = batch.slice(start - block.span.start, min(stop, end) - start)
            # A chunk has one dictionary, so those that are joined from several pieces have none.
            coded = self.coded.intersection(names) if len(rows) == end - first else ()
            fresh = self._chunks(rows, coded)
            start += len(rows)
            pieces.append(
                Piece(dict(zip(numbers, fresh, strict=True)), end - first, group, start == end)
            )
        return pieces

    def _chunks(self, batch: Any, coded: Collection[str]) -> Iterator[tuple[Chunk, Any]]:
        """A few columns at a time, because pyarrow takes several kB for each."""
        for start in range(0, batch.num_columns, _COLUMNS_AT_ONCE):
            strip = batch.select(range(start, min(start + _COLUMNS_AT_ONCE, batch.num_columns)))
            data = self._file(strip.schema, [strip], coded, store_schema=False)
            (group,) = footer.read(pa.BufferReader(data), {FACTS: {}})[GROUPS][1]
            yield from ((c, data.slice(c.start, c.size)) for c in map(Chunk.of, group[CHUNKS][1]))

    def _file(self, schema: Any, batches: list[Any], coded: Any, **options: Any) -> Any:
        """A whole Parquet file in memory. Version 1 pages are the ones that every reader takes."""
        sink, options = pa.BufferOutputStream(), self.options | options
        with pq.ParquetWriter(
            sink,
            schema,
            compression=self.compression,
            use_dictionary=sorted(coded),
            data_page_version="1.0",
            write_batch_size=20_000,
            **options,
        ) as writer:
            for batch in batches:
                writer.write_batch(batch, row_group_size=len(batch))
        return sink.getvalue()

    @contextmanager
    def sink(self, stream: BinaryIO) -> Iterator[Sink]:
        place = self.file.location
        with ExitStack() as stack:
            if self.starts is None:
                original, (base, fresh) = None, self._blank_footer()
            else:
                try:
                    with place.errors("read"):
                        original = Original(place, stack.enter_context(place.open()))
                        fresh = original.retype(self.names, self.written, self.dtype)
                except (ValueError, LookupError, TypeError) as error:
                    raise damaged(place, error) from None
                base = original.footer
            yield Sink(stack.enter_context(Assembly(stream, base, fresh, original)).add)

    def _blank_footer(self) -> tuple[Any, dict[int, int]]:
        """For an output in which every leaf is fresh."""
        stored = self.file.metadata.metadata if isinstance(self.file, ParquetFile) else None
        records = (stored or {}) | (self.schema.metadata or {})
        records.pop(ARROW, None)
        schema = self.schema.with_metadata(retyped(records, self.written, self.dtype))
        base = footer.read(pa.BufferReader(self._file(schema, [], ())), None)
        return base, {leaf: leaf for leaf in range(len(base[footer.ORDERS][1]))}


def _in_utc(logical_type: Any) -> bool:
    return logical_type.type == "TIME" and "isAdjustedToUTC=true" in str(logical_type)
