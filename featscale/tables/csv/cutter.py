"""Cutting a stream of CSV text into blocks of whole rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featscale.arrays import Ints
from featscale.errors import FeatscaleError
from featscale.tables.blocks import block_bytes
from featscale.tables.csv.dialect import CR, Dialect, count_lines, line_ends, quoted

MOST_ROW_BYTES = 16 << 20


class Cut(NamedTuple):
    data: bytearray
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
    chunks: Iterator[bytes], dialect: Dialect, rows: int, tail: int, name: str, line: int
) -> Iterator[Cut]:
    """A page has `rows` rows, whatever their cells hold, and the last has at least `tail`.

    A block is a whole page, unless that would be too many bytes.
    """
    data, ends, most = bytearray(), np.zeros(0, np.intp), 3 * block_bytes()
    page, room = 0, rows
    while True:
        spare = len(ends) - (tail if len(data) < MOST_ROW_BYTES else 1)
        if spare < room and (len(data) <= most or spare < 1):
            scanned = int(ends[-1]) if len(ends) else 0
            if not (chunk := next(chunks, b"")):
                yield Cut(data, line, page, room < rows, True)
                return
            data += chunk
            more = scanned + _row_ends(data[scanned:], dialect)
            if (more[0] if len(more) else len(data)) - scanned > MOST_ROW_BYTES:
                raise row_too_long(name, line + count_lines(data, scanned))
            ends = np.append(ends, more)
            continue
        count = min(room, spare, max(int(np.searchsorted(ends, most)), 1))
        block = data[: ends[count - 1]]
        del data[: len(block)]
        yield Cut(block, line, page, count < rows, False)
        line += count_lines(block, len(block)) if b'"' in block else count
        ends = ends[count:] - len(block)
        page, room = (page + 1, rows) if count == room else (page, room - count)


def _row_ends(data: bytearray, dialect: Dialect) -> Ints:
    """Where each row stops. A final CR is passed over, because an LF may follow."""
    text = np.frombuffer(data, np.uint8, len(data) - (data[-1] == CR))
    ends = np.flatnonzero(line_ends(data, text))
    if b'"' in data:
        ends = ends[np.searchsorted(quoted(text, dialect), ends) % 2 == 0]
    return ends + 1
