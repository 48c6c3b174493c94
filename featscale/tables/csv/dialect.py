"""The shape of a CSV file's text, and where its quoted stretches lie."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Ints, Mask

type Bytes = NDArray[np.uint8]
LF, CR, SPACE, TAB, QUOTE = b'\n\r \t"'
BOM = b"\xef\xbb\xbf"
# On Windows, Python's csv module ends lines so in a file that was opened without newline="".
DOUBLED_RETURN = b"\r\r\n"


@dataclass(frozen=True)
class Dialect:
    # A space stands for any run of spaces and tabs.
    delimiter: str = ","
    # Whether those runs are of tabs alone, so that new cells should get tabs too.
    tabbed: bool = False
    # Whether spaces may stand between a separator and an opening quote.
    padded: bool = False
    line_end: bytes = b"\n"
    encoding: str = "utf-8"
    # If the encoding is a guess: those that are nearly as likely, itself included.
    candidates: tuple[str, ...] = ()
    # Whether blocks hold the text as UTF-8 rather than as the file's own bytes. That is needed
    # only where a character's bytes can pass for a separator, as in UTF-16.
    recoded: bool = False
    bom: bool = False
    # The header and titles. Where they come again, as in joined files, they are no rows.
    top_lines: frozenset[bytes] = frozenset()

    @property
    def joint(self) -> bytes:
        """What is written between two cells."""
        return b"\t" if self.tabbed else self.delimiter.encode()

    @property
    def block_encoding(self) -> str:
        return "utf-8" if self.recoded else self.encoding


def quoted(text: Bytes, dialect: Dialect) -> Ints:
    """The positions at which quoting opens and closes, in turn. `text` starts at a row's start.

    A quote opens a cell only at the cell's start, so the one in `5" pipe` is ordinary text.
    """
    quotes = np.flatnonzero(text == QUOTE)
    # An even run of quotes changes nothing, inside a cell or out.
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) != 1)
    odd: Ints = quotes[firsts[np.diff(firsts, append=len(quotes)) & 1 == 1]]

    before = odd - 1
    if dialect.padded:
        moving = np.flatnonzero((text[before] == SPACE) & (before >= 0))
        while len(moving):
            before[moving] -= 1
            moving = moving[(text[before[moving]] == SPACE) & (before[moving] >= 0)]
    byte = text[before]
    at_start = (before < 0) | (byte == ord(dialect.delimiter)) | (byte == LF) | (byte == CR)
    if dialect.delimiter == " ":
        at_start |= byte == TAB
    if at_start[::2].all():
        return odd

    # An odd run at a cell's start flips the state, and one anywhere else leaves us outside.
    flips = np.cumsum(at_start)
    inside = (flips - np.maximum.accumulate(np.where(at_start, 0, flips))) & 1
    changes: Ints = odd[np.diff(inside, prepend=0) != 0]
    return changes


def line_ends(text: Bytes, has_returns: bool) -> Mask:
    """The last byte of each LF, CRLF, CR or `DOUBLED_RETURN`."""
    ends: Mask = text == LF
    if has_returns:
        lone = text == CR
        lone[:-1] &= ~ends[1:]
        if lone.any():
            lone[:-2] &= ~(ends[2:] & (text[1:-1] == CR))
            ends |= lone
    return ends


def count_lines(data: bytes | bytearray, stop: int) -> int:
    text = np.frombuffer(data, np.uint8, stop)
    return int(np.count_nonzero(line_ends(text, data.find(b"\r", 0, stop) >= 0)))
