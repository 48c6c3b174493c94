"""Cutting a stream of CSV text into blocks of whole rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featscale.arrays import Ints
from featscale.errors import FeatscaleError
from featscale.tables.blocks import block_bytes
from featscale.tables.csv.dialect import Dialect, count_lines, line_ends, quoted

MOST_ROW_BYTES = 16 << 20


class Paging(NamedTuple):
    # A page has this many rows, whatever their cells hold, and the last has at least `tail`.
    rows: int
    tail: int
    # What an empty row is made of, and whether a block keeps its bytes.
    blanks: bytes
    keeps: bool


class Cut(NamedTuple):
    size: int
    # Its bytes, if they were asked for, and whether they are nothing but empty rows.
    data: bytes | None
    empty: bool
    # The numbers of its first line and of its page, and whether it is only a part of that page.
    line: int
    page: int
    partial: bool
    last: bool


def row_too_long(name: str, line: int) -> FeatscaleError:
    return FeatscaleError(
        f"{name}, line {line}: this row is longer than the limit of {MOST_ROW_BYTES >> 20} MB",
        "A quote that is never closed has this effect.",
    )


def cut(
    chunks: Iterator[bytes], dialect: Dialect, paging: Paging, name: str, line: int
) -> Iterator[Cut]:
    """A block is a whole page, unless that would be too many bytes."""
    data, ends, most = bytearray(), np.zeros(0, np.intp), 3 * block_bytes()
    page, room = 0, paging.rows
    content = re.compile(b"[^%s]" % re.escape(paging.blanks))

    def block(size: int, partial: bool, last: bool) -> Cut:
        kept = bytes(memoryview(data)[:size]) if paging.keeps else None
        return Cut(size, kept, not content.search(data, 0, size), line, page, partial, last)

    while True:
        spare = len(ends) - (paging.tail if len(data) < MOST_ROW_BYTES else 1)
        if spare < room and (len(data) <= most or spare < 1):
            scanned = int(ends[-1]) if len(ends) else 0
            if not (chunk := next(chunks, b"")):
                yield block(len(data), room < paging.rows, last=True)
                return
            data += chunk
            more = _row_ends(data, scanned, dialect)
            if (more[0] if len(more) else len(data)) - scanned > MOST_ROW_BYTES:
                raise row_too_long(name, line + count_lines(data, scanned))
            ends = np.append(ends, more)
            continue
        count = min(room, spare, max(int(np.searchsorted(ends, most)), 1))
        size = int(ends[count - 1])
        yield block(size, count < paging.rows, last=False)
        line += count_lines(data, size) if data.find(b'"', 0, size) >= 0 else count
        del data[:size]
        ends = ends[count:] - size
        page, room = (page + 1, paging.rows) if count == room else (page, room - count)


def _row_ends(data: bytearray, start: int, dialect: Dialect) -> Ints:
    """Where each row from `start` on stops. A final CR is passed over, because an LF may follow."""
    stop = len(data) - data.endswith(b"\r") - data.endswith(b"\r\r")
    text = np.frombuffer(data, np.uint8)[start:stop]
    ends = np.flatnonzero(line_ends(text, data.find(b"\r", start) >= 0))
    if data.find(b'"', start) >= 0:
        ends = ends[np.searchsorted(quoted(text, dialect), ends) % 2 == 0]
    return ends + start + 1
