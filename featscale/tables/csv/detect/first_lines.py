"""The start of a file's text, from which its layout is judged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from featscale.tables.csv.cutter import MOST_ROW_BYTES, row_too_long
from featscale.tables.csv.dialect import BOM, DOUBLED_RETURN

_USUAL_BYTES = 1 << 17
_MOST_LINES = 1000


@dataclass(frozen=True)
class Head:
    data: bytes
    # Whether `data` is all of the text.
    whole: bool
    # Its first complete lines, with their line ends and without the byte order mark.
    lines: list[bytes]

    @classmethod
    def read(cls, chunks: Iterator[bytes], name: str, skip: int) -> Self:
        """Take enough of `chunks` to hold a few lines beyond the first `skip`."""
        data, whole = b"", False
        for chunk in chunks:
            data += chunk
            if len(data) > 2 * _USUAL_BYTES:
                ends = len(list(islice(re.finditer(rb"[\r\n]+", data), skip + 4)))
                if ends == skip + 4 or len(data) > MOST_ROW_BYTES:
                    break
        else:
            whole = True

        text, most = data.removeprefix(BOM), skip + _MOST_LINES
        # Splitting a little is usually enough, and a dataset has many files to open.
        lines = _split(text[:_USUAL_BYTES])
        if len(lines) <= most:
            lines = _split(text)
        lines = lines[:most] if whole or len(lines) > most else lines[:-1]
        if not lines and not whole:
            raise row_too_long(name, 1)
        return cls(data, whole, lines)

    @property
    def has_bom(self) -> bool:
        return self.data.startswith(BOM)

    def above_footer(self, footer: int) -> list[bytes]:
        """The lines, without the last `footer` of the text if those are in sight."""
        if not footer or not self.whole:
            return self.lines
        lines = _split(self.data.removeprefix(BOM))
        filled = [number for number, line in enumerate(lines) if line.strip(b" \r\n")]
        return self.lines[: filled[-footer]] if footer < len(filled) else self.lines

    def text(self, start: int, stop: int) -> bytes:
        """Some lines, without the last line end."""
        return b"".join(self.lines[start:stop]).rstrip(b"\r\n")

    def offset(self, line: int) -> int:
        """Where a line starts, counting lines from 0."""
        return len(BOM) * self.has_bom + sum(map(len, self.lines[:line]))


def _split(text: bytes) -> list[bytes]:
    if DOUBLED_RETURN not in text:
        return text.splitlines(keepends=True)
    return re.findall(rb"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+", text)
