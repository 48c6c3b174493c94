"""Cutting a stream of CSV text into blocks of whole rows."""

from collections.abc import Iterator

import numpy as np

from featscale.errors import FeatscaleError
from featscale.tables.csv.dialect import Dialect, count_lines, quoted

MOST_ROW_BYTES = 16 << 20


def row_too_long(name: str, line: int) -> FeatscaleError:
    return FeatscaleError(
        f"{name}, line {line}: this row is longer than the limit of {MOST_ROW_BYTES >> 20} MB",
        "A quote that is never closed has this effect.",
    )


def cut(
    chunks: Iterator[bytes], dialect: Dialect, size: int, tail: int, name: str, line: int
) -> Iterator[tuple[memoryview, int, bool]]:
    """Yield each block, its first line and whether it is the last.

    A block ends at the last row end within `size` bytes, and the last has at least `tail` bytes.
    """
    data, window = b"", size
    while True:
        pieces, held = [data], len(data)
        while held <= window + tail and (chunk := next(chunks, b"")):
            pieces.append(chunk)
            held += len(chunk)
        data = b"".join(pieces)
        if held <= window + tail:
            yield memoryview(data), line, True
            return
        end = _last_row_end(data, window, dialect)
        if end:
            yield memoryview(data)[:end], line, False
            line += count_lines(data, end)
            data, window = data[end:], size
        elif window < MOST_ROW_BYTES:
            window = min(2 * window, MOST_ROW_BYTES)
        else:
            raise row_too_long(name, line)


def _last_row_end(data: bytes, stop: int, dialect: Dialect) -> int:
    has_quotes = data.find(b'"', 0, stop) >= 0
    changes = quoted(np.frombuffer(data, np.uint8, stop), dialect) if has_quotes else np.zeros(0)
    while True:
        feed = data.rfind(b"\n", 0, stop)
        end = max(feed, data.rfind(b"\r", feed + 1, stop))
        opened = int(np.searchsorted(changes, end))
        if opened % 2 == 0:
            return end + 1 + (data[end : end + 2] == b"\r\n")
        stop = int(changes[opened - 1])
