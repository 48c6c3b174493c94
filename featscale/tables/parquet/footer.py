"""The parts of a Parquet footer that move when column chunks do.

The numbers are those of the fields in the format's parquet.thrift.
"""

import re
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np

from featscale.tables.parquet import thrift
from featscale.tables.parquet.thrift import BINARY, I32, I64, LIST, STRUCT, Struct

MAGIC = b"PAR1"
# FileMetaData
SCHEMA, ROWS, GROUPS, RECORDS, ORDERS, ENCRYPTION = 2, 3, 4, 5, 7, 8
# RowGroup
CHUNKS, _GROUP_BYTES, GROUP_ROWS, SORTING, _GROUP_START, _GROUP_STORED = 1, 2, 3, 4, 5, 6
# ColumnChunk, and its ColumnMetaData
_OTHER_FILE, _DEPRECATED_OFFSET, FACTS = 1, 2, 3
_TYPE, _VALUES, _BYTES, _STORED, _DATA, _DICTIONARY, _STATISTICS = 1, 5, 6, 7, 9, 11, 12
# A bloom filter, which lies outside the chunk. Counts of pages and of levels.
_ELSEWHERE, _COUNTS = (14, 15), (13, 16)
# Statistics
_NULLS, _MAX, _MIN = 3, 5, 6
# SchemaElement
_REPETITION, _NAME, CHILDREN, _FIELD_ID = 3, 4, 5, 9
_FLOAT, _DOUBLE, _OPTIONAL = 4, 5, 1

_CHUNK_START = thrift.encode({_DEPRECATED_OFFSET: (I64, 0), FACTS: (STRUCT, b"")})[:-1]
TYPE_ORDER = thrift.encode({1: (STRUCT, {})})


def read(stream: BinaryIO, chunks: thrift.Plan | None) -> Struct:
    """`chunks` says what to open in each ColumnChunk."""
    stream.seek(-8, 2)
    size = int.from_bytes(stream.read(4), "little")
    stream.seek(-8 - size, 2)
    plan: thrift.Plan = {
        SCHEMA: {},
        GROUPS: {CHUNKS: chunks, SORTING: {}},
        RECORDS: {},
        ORDERS: None,
    }
    return thrift.decode(stream.read(size), plan)


def ending(footer: Struct, groups: list[bytes], rows: int) -> bytes:
    data = thrift.encode(footer | {ROWS: (I64, rows), GROUPS: (LIST, groups)})
    return data + len(data).to_bytes(4, "little") + MAGIC


def can_be_copied(writer: str | None) -> bool:
    """Before 1.2.9, parquet-mr left a dictionary's header out of its chunk's length."""
    return not re.match(r"parquet-mr($| version 1\.([01]\.|2\.[0-8]\b))", writer or "")


def float_element(name: str, dtype: str, replaced: Struct) -> Struct:
    kind = _DOUBLE if dtype == "float64" else _FLOAT
    kept = {number: field for number, field in replaced.items() if number == _FIELD_ID}
    return kept | {
        _TYPE: (I32, kind),
        _REPETITION: (I32, _OPTIONAL),
        _NAME: (BINARY, name.encode()),
    }


class Chunk(NamedTuple):
    """One leaf column of one row group. The page index and the bloom filter stay behind."""

    # Where it starts in the file that it is from, and how far on its first page of data does.
    start: int
    skip: int
    size: int
    unpacked: int
    # Its ColumnMetaData, encoded: up to the field `last`, and after the offsets.
    head: bytes
    last: int
    tail: bytes

    @classmethod
    def of(cls, chunk: Struct) -> Self:
        if chunk.get(_OTHER_FILE, (BINARY, b""))[1]:
            raise ValueError("a column is in another file")
        facts = chunk[FACTS][1]
        data, dictionary = facts[_DATA][1], facts.get(_DICTIONARY, (I64, 0))[1]
        # Some writers store an offset of 0 for a dictionary that is absent or comes first.
        start = dictionary if 0 < dictionary < data else data
        before = {n: field for n, field in facts.items() if n < _DATA}
        rest = {n: field for n, field in facts.items() if n > _DICTIONARY and n not in _ELSEWHERE}
        tail = thrift.encode(rest, _DICTIONARY if start < data else _DATA)
        sizes = int(facts[_STORED][1]), int(facts[_BYTES][1])
        return cls(start, data - start, *sizes, thrift.encode(before)[:-1], max(before), tail)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """For the pages of float chunks without dictionaries, end to end."""
        if len(parts) == 1:
            return parts[0]
        each = [
            thrift.decode(part.moved(0), {FACTS: {_STATISTICS: {}}})[FACTS][1] for part in parts
        ]
        facts = {number: field for number, field in each[0].items() if number not in _COUNTS}
        for number in (_VALUES, _BYTES, _STORED):
            facts[number] = I64, sum(part[number][1] for part in each)
        found = [part[_STATISTICS][1] for part in each]
        statistics: Struct = {_NULLS: (I64, sum(part[_NULLS][1] for part in found))}
        for number, pick in ((_MIN, min), (_MAX, max)):
            if ends := [part[number][1] for part in found if number in part]:
                statistics[number] = BINARY, pick(ends, key=_as_float)
        return cls.of({FACTS: (STRUCT, facts | {_STATISTICS: (STRUCT, statistics)})})

    def moved(self, start: int) -> bytes:
        """Its ColumnChunk in the new place."""
        offsets: Struct = {_DATA: (I64, start + self.skip)}
        if self.skip:
            offsets[_DICTIONARY] = I64, start
        return _CHUNK_START + self.head + thrift.encode(offsets, self.last)[:-1] + self.tail + b"\0"


def _as_float(data: bytes) -> float:
    return float(np.frombuffer(data, f"<f{len(data)}")[0])


class RowGroup:
    """The record of a row group, as its chunks are written one after the other."""

    def __init__(self, start: int, rows: int, fields: Struct) -> None:
        self.start = self.end = start
        self.chunks: list[bytes] = []
        self._fields = fields | {GROUP_ROWS: (I64, rows), _GROUP_START: (I64, start)}
        self._bytes = 0

    def add(self, chunk: Chunk) -> None:
        self.chunks.append(chunk.moved(self.end))
        self.end += chunk.size
        self._bytes += chunk.unpacked

    def encode(self) -> bytes:
        sizes: dict[int, Any] = {_GROUP_BYTES: self._bytes, _GROUP_STORED: self.end - self.start}
        fields = {number: (I64, size) for number, size in sizes.items()}
        return thrift.encode(self._fields | fields | {CHUNKS: (LIST, self.chunks)})
