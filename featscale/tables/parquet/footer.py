"""The parts of a Parquet footer that move when column chunks do.

The numbers are those of the fields in the format's parquet.thrift.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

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
# An index page and a bloom filter, which lie outside the chunk. Counts of pages and of levels.
_ELSEWHERE, _COUNTS = (10, 14, 15), (13, 16)
# Statistics
_NULLS, _MAX, _MIN = 3, 5, 6
# SchemaElement
_REPETITION, _NAME, CHILDREN, _FIELD_ID = 3, 4, 5, 9
_FLOAT, _DOUBLE, _OPTIONAL = 4, 5, 1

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


@dataclass(frozen=True)
class Chunk:
    """One leaf column of one row group."""

    facts: Struct
    # Where it starts in the file that its offsets refer to.
    start: int

    @classmethod
    def of(cls, chunk: Struct) -> Self:
        if chunk.get(_OTHER_FILE, (BINARY, b""))[1]:
            raise ValueError("a column is in another file")
        facts = chunk[FACTS][1]
        # Some writers store an offset of 0 for a dictionary that is absent or comes first.
        if not 0 < facts.get(_DICTIONARY, (I64, 0))[1] <= facts[_DATA][1]:
            facts.pop(_DICTIONARY, None)
        return cls(facts, facts.get(_DICTIONARY, facts[_DATA])[1])

    @property
    def size(self) -> int:
        return int(self.facts[_STORED][1])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """For the pages of float chunks without dictionaries, end to end."""
        if len(parts) == 1:
            return parts[0]
        facts = {number: field for number, field in parts[0].facts.items() if number not in _COUNTS}
        for number in (_VALUES, _BYTES, _STORED):
            facts[number] = I64, sum(part.facts[number][1] for part in parts)
        found = [thrift.decode(part.facts[_STATISTICS][1], {}) for part in parts]
        statistics: Struct = {_NULLS: (I64, sum(each[_NULLS][1] for each in found))}
        for number, pick in ((_MIN, min), (_MAX, max)):
            if ends := [each[number][1] for each in found if number in each]:
                statistics[number] = BINARY, pick(ends, key=_as_float)
        return cls(facts | {_STATISTICS: (STRUCT, statistics)}, parts[0].start)

    def moved(self, start: int) -> bytes:
        """Its ColumnChunk in the new place. The page index and the bloom filter stay behind."""
        facts = {number: field for number, field in self.facts.items() if number not in _ELSEWHERE}
        for number in facts.keys() & {_DATA, _DICTIONARY}:
            facts[number] = I64, facts[number][1] + start - self.start
        return thrift.encode({_DEPRECATED_OFFSET: (I64, 0), FACTS: (STRUCT, facts)})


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
        self._bytes += chunk.facts[_BYTES][1]

    def encode(self) -> bytes:
        sizes: dict[int, Any] = {_GROUP_BYTES: self._bytes, _GROUP_STORED: self.end - self.start}
        fields = {number: (I64, size) for number, size in sizes.items()}
        return thrift.encode(self._fields | fields | {CHUNKS: (LIST, self.chunks)})
