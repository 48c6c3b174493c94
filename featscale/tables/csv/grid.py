"""Where each cell of a block lies in its bytes.

Copying by these offsets is what keeps untouched cells exactly as they were, quoting included.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Ints, adjacent_runs
from featscale.tables.csv.dialect import (
    BOM,
    CR,
    DOUBLED_RETURN,
    LF,
    QUOTE,
    SPACE,
    TAB,
    Bytes,
    Dialect,
    count_lines,
    line_ends,
    quoted,
)
from featscale.tables.splice import Splicer, content

type Outline = tuple[Ints, Ints, NDArray[np.unsignedinteger]]


class RowError(Exception):
    """A row that does not fit the table, by where it starts in its block."""

    def __init__(self, start: int, fields: int) -> None:
        self.start = start
        self.fields = fields


class QuoteError(Exception):
    """A quote that is never closed, by the lines above it in its block."""

    def __init__(self, lines: int) -> None:
        self.lines = lines


class OverrunError(Exception):
    """A cell that goes on after its closing quote."""

    def __init__(self, column: int, row: int) -> None:
        self.column = column
        self.row = row


@dataclass(frozen=True)
class Grid:
    data: bytes
    dialect: Dialect
    # Where each row starts, and where it stops, after its line end.
    starts: Ints
    stops: Ints
    # Rows × (fields + 1): the `edges`, cut down to as many low bytes as the longest row needs.
    low_bytes: NDArray[np.unsignedinteger]
    # Whether `data` is other than what was scanned.
    mended: bool = False
    # Whether any lines were left out, and whether some of them repeat the top of the file.
    gapped: bool = False
    joined: bool = False

    @classmethod
    def scan(cls, data: bytes, dialect: Dialect, width: int, footer: int = 0) -> Self:
        """Find the cells, leaving out blank lines, repeated headers and the last `footer` rows."""
        data = _ended(data, dialect)
        marks, last, starts, ends, unclosed = _lines(data, dialect)
        stops, fields = marks[last] + 1, np.diff(last, prepend=-1)

        wanted = np.ones(len(stops), np.bool_)
        row = len(stops)
        for _ in range(min(footer, row)):
            row -= 1
            while row > 0 and not data[starts[row] : ends[row]].strip(b" "):
                row -= 1
            wanted[max(row, 0) :] = False
        repeats = _repeats(data, starts, ends, dialect.top_lines)
        wanted[repeats] = False
        short = []
        for row in np.flatnonzero(wanted & (fields != width)).tolist():
            if unclosed is not None and unclosed < stops[row]:
                break
            line = data[starts[row] : ends[row]]
            if line.strip(b" \t\x1a" + dialect.delimiter.encode()):
                raise RowError(int(starts[row]), int(fields[row]))
            wanted[row] = False
            if fields[row] > 1:
                short.append(row)
        if unclosed is not None:
            raise QuoteError(count_lines(data, unclosed))
        if short:
            # A row of separators alone is a row of missing values, however many it has.
            kept = zip([0, *ends[short]], [*starts[short], len(data)], strict=True)
            empty = dialect.delimiter.encode() * (width - 1) or b'""'
            mended = cls.scan(empty.join(data[a:b] for a, b in kept), dialect, width, footer)
            return replace(mended, mended=True)

        if gapped := not wanted.all():
            marks = marks[np.repeat(wanted, fields)]
            starts, ends, stops = starts[wanted], ends[wanted], stops[wanted]
        edges = np.empty((len(stops), width + 1), _enough_for(stops - starts))
        edges[:, 1:] = marks.reshape(-1, width)
        edges[:, 0], edges[:, -1] = starts - 1, ends
        return cls(data, dialect, starts, stops, edges, gapped=gapped, joined=bool(repeats))

    @classmethod
    def of(cls, columns: Sequence[Any | None], rows: int, dialect: Dialect) -> Self:
        """Write Arrow arrays of text as CSV. A column that is None is left empty."""
        import pyarrow.compute as pc

        def binary(value: bytes) -> Any:
            return pa.scalar(value, pa.large_binary())

        delimiter, nothing, quote = dialect.delimiter.encode(), binary(b""), binary(b'"')
        special = b'"\r\n' + delimiter
        cells = []
        edges = np.zeros((rows, len(columns) + 1), np.intp)
        for position, column in enumerate(columns):
            if column is not None:
                column = column.cast(pa.large_binary()).fill_null(nothing)
                raw = content(column).to_pybytes()
                if any(byte in raw for byte in special):
                    escaped = pc.replace_substring(column, '"', '""')
                    needed = pc.match_substring_regex(column, f"[{re.escape(special.decode())}]")
                    wrapped = pc.binary_join_element_wise(quote, escaped, quote, nothing)
                    column = pc.if_else(needed, wrapped, column)
                edges[:, position + 1] = pc.binary_length(column).to_numpy()
            cells.append(nothing if column is None else column)
        lines = pc.binary_join_element_wise(*cells, binary(delimiter))
        lines = pc.binary_join_element_wise(
            lines, pa.repeat(nothing, rows), binary(dialect.line_end)
        )
        np.cumsum(edges + 1, axis=1, out=edges)
        lengths = edges[:, -1] - 2 + len(dialect.line_end)
        stops = np.cumsum(lengths)
        data = content(lines).to_pybytes()
        return cls(data, dialect, stops - lengths, stops, edges.astype(_enough_for(lengths)))

    @property
    def width(self) -> int:
        return int(self.low_bytes.shape[1]) - 1

    def edges(self, positions: Ints | list[int]) -> Ints:
        """For each row, the byte before each of these cells. That at `width` ends the row."""
        # The difference wraps round, which makes up for the bytes that were cut off.
        within = self.low_bytes[:, positions] - self.low_bytes[:, :1]
        edges: Ints = within + (self.starts - 1)[:, None]
        return edges

    def bounds(self, firsts: Ints, lasts: Ints) -> tuple[Ints, Ints]:
        """For each row, where the cells `firsts` start and where the cells `lasts` end."""
        return self.edges(firsts) + 1, self.edges(lasts + 1)

    def outline(self) -> Outline | None:
        """All that `restored` needs beside the text, which spares a second scan."""
        return None if self.mended else (self.starts, self.stops, self.low_bytes)

    @classmethod
    def restored(cls, data: bytes, dialect: Dialect, outline: Outline) -> Self:
        return cls(_ended(data, dialect), dialect, *outline)

    def take(self, rows: Ints | slice) -> Self:
        outline = self.starts[rows], self.stops[rows], self.low_bytes[rows]
        return type(self)(self.data, self.dialect, *outline)

    def rows_alone(self) -> bytes:
        """The text without blank lines and footer, which is usually all of it."""
        data = self.data
        if (self.stops - self.starts).sum() != len(data):
            splicer = Splicer()
            data = bytes(splicer.join(splicer.add(data, self.starts, self.stops)))
        if self.dialect.line_end == DOUBLED_RETURN:
            data = data.replace(DOUBLED_RETURN, b"\n")
        # After a lone CR, pandas would take the padding for a separator.
        spaced = self.dialect.delimiter == " "
        return data.replace(b"\t", b" ").replace(b"\r ", b"\n ") if spaced else data

    def cells_alone(self, positions: Ints, across: int) -> bytes:
        """The cells of some columns. Each row is folded into lines of at most `across` cells."""
        firsts, stops = adjacent_runs(positions + np.arange(len(positions)) // across)
        starts, ends = self.bounds(positions[firsts], positions[stops - 1])
        splicer = Splicer()
        # Each run comes with the byte after it, which then becomes what should follow it here.
        text = bytearray(splicer.join(splicer.add(self.data, starts, ends + 1)))
        last_bytes = np.cumsum(ends + 1 - starts).reshape(starts.shape) - 1
        inside = (stops % across > 0) & (stops < len(positions))
        np.frombuffer(text, np.uint8)[last_bytes] = np.where(
            inside, ord(self.dialect.delimiter), LF
        )
        return bytes(text)

    def share_of(self, positions: Ints) -> float:
        """Roughly how much of the text these columns are."""
        sizes = np.diff(self.low_bytes[:: len(self.starts) // 32 + 1]).sum(axis=0)
        return float(sizes[positions].sum() / sizes.sum())

    def lines_above(self, row: int) -> int:
        return count_lines(self.data, int(self.starts[row]))

    def has_only_first(self, row: int) -> bool:
        return bool(np.diff(self.low_bytes[row, [1, -1]])[0] < self.width)

    def after_gaps(self) -> Ints:
        """The rows that follow a blank line, or a row of separators alone."""
        starts = self.starts
        empty = self.edges([self.width])[:, 0] - starts < self.width
        return np.flatnonzero((starts[1:] > self.stops[:-1]) | (empty[:-1] & ~empty[1:])) + 1

    def empty_rows_at_end(self) -> int:
        if not len(self.stops):
            return 0
        filled = self.data[: self.stops[-1]].rstrip(blanks(self.dialect, self.width))
        return int(np.count_nonzero(self.starts >= len(filled)))

    def columns(self, positions: Ints, strict: bool = False) -> Any:
        """Some columns, one after the other, as an Arrow array of bytes without their quoting."""
        splicer, rising = Splicer(), np.sort(positions)
        starts, ends = self.bounds(rising, rising)

        def between(starts: Ints, ends: Ints) -> Any:
            pieces = splicer.add(self.data, starts, ends)
            return splicer.array(pieces.T[np.searchsorted(rising, positions)])

        cells = between(starts, ends)
        lead, trail = " *" * self.dialect.padded, " *" * (self.dialect.delimiter == " ")
        if not trail and b'"' not in content(cells).to_pybytes():
            return cells
        import pyarrow.compute as pc

        if trail:
            cells = pc.replace_substring_regex(cells, r"^[ \t]+|[ \t]+$", "")
        if not lead:
            # Usually every quote is the first or last byte of its cell, and slicing is enough.
            text = np.frombuffer(self.data, np.uint8)
            whole = (ends - starts > 1) & (text[starts] == ord('"')) & (text[ends - 1] == ord('"'))
            if not trail and content(cells).to_pybytes().count(b'"') == 2 * whole.sum():
                return between(starts + whole, ends - whole)
        wrapped = pc.match_substring_regex(cells, f'^{lead}"')
        inner = pc.replace_substring_regex(cells, f'(?s)^{lead}"((?:[^"]|"")*)".*$', r"\1")
        after = pc.replace_substring_regex(cells, f'(?s)^{lead}"(?:[^"]|"")*"(.*)$', r"\1")
        if strict:
            overrun = pc.and_(wrapped, pc.match_substring_regex(after, r"\S"))
            if (cell := pc.index(overrun, True).as_py()) >= 0:
                raise OverrunError(*divmod(cell, len(starts)))
        nothing = pa.scalar(b"", pa.large_binary())
        plain = pc.binary_join_element_wise(pc.replace_substring(inner, '""', '"'), after, nothing)
        return pc.if_else(wrapped, plain, cells)


def _enough_for(lengths: Ints) -> np.dtype[Any]:
    return np.min_scalar_type(lengths.max(initial=0))


def _lines(data: bytes, dialect: Dialect) -> tuple[Ints, Ints, Ints, Ints, int | None]:
    """The marks, which of them end a row, and where each row's text starts and ends."""
    text = np.frombuffer(data, np.uint8)
    marks, unclosed = _marks(data, text, dialect)
    found = text[marks]
    spaced = dialect.delimiter == " "
    last = np.flatnonzero(
        (found == LF) | (found == CR) if spaced else found != ord(dialect.delimiter)
    )
    ends = marks[last]
    starts = np.append(0, ends + 1)[:-1]
    returns = text[ends] == LF
    for _ in range(2):
        returns &= (text[ends - 1] == CR) & (ends > starts)
        ends -= returns
    return marks, last, starts, ends, unclosed


def count_rows(data: bytes, dialect: Dialect) -> int:
    """As `--skip-footer` counts them: of any width, but not blank."""
    _, _, starts, ends, _ = _lines(data := _ended(data, dialect), dialect)
    return sum(
        1 for a, b in zip(starts.tolist(), ends.tolist(), strict=True) if data[a:b].strip(b" ")
    )


def _repeats(data: bytes, starts: Ints, ends: Ints, lines: frozenset[bytes]) -> list[int]:
    """The rows that are among these lines. Their first bytes rule out rows of numbers at once."""
    opens = np.zeros(256, np.bool_)
    opens[[BOM[0], *(line[0] for line in lines)]] = True
    rows = np.flatnonzero(opens.take(np.frombuffer(data, np.uint8).take(starts)))
    if len(rows):
        sizes = [len(line) + extra for line in lines for extra in (0, len(BOM))]
        rows = rows[np.isin(ends[rows] - starts[rows], sizes)]
    return [r for r in rows.tolist() if data[starts[r] : ends[r]].removeprefix(BOM) in lines]


def _ended(data: bytes, dialect: Dialect) -> bytes:
    return data + dialect.line_end if data and not data.endswith((b"\n", b"\r")) else data


def blanks(dialect: Dialect, width: int) -> bytes:
    """What an empty row is made of. In a file of one column, `""` is a missing value instead."""
    return b" \t\r\n\x1a" + dialect.delimiter.encode() + b'"' * (width > 1)


def _marks(data: bytes, text: Bytes, dialect: Dialect) -> tuple[Ints, int | None]:
    """The separators and the last bytes of line ends, and where an unclosed quote opens."""
    ends = line_ends(text, b"\r" in data)
    if dialect.delimiter == " ":
        # Only the last space of a run separates, and only between two cells.
        spaces, breaks = (text == SPACE) | (text == TAB), (text == LF) | (text == CR)
        runs = np.flatnonzero(np.diff(spaces, prepend=False, append=False)).reshape(-1, 2)
        ends[runs[~breaks[runs[:, 0] - 1] & ~breaks[runs[:, 1]], 1] - 1] = True
    else:
        ends |= text == ord(dialect.delimiter)
    marks = np.flatnonzero(ends)
    if b'"' not in data:
        return marks, None
    changes = quoted(text, dialect)
    counts = np.diff(np.searchsorted(marks, changes), prepend=0, append=len(marks))
    unclosed = int(changes[-1]) if len(changes) % 2 else None
    if counts[1::2].any():
        marks = marks[np.repeat(np.arange(len(counts)) % 2 == 0, counts)]
        unclosed = next(_stray_quotes(data, changes, dialect), unclosed)
    return marks, unclosed


def _stray_quotes(data: bytes, changes: Ints, dialect: Dialect) -> Iterator[int]:
    """A quote with no partner seems closed by the next one, lines later and inside a cell."""
    inside_cell = np.ones(256, np.bool_)
    inside_cell[[LF, CR, QUOTE, ord(dialect.delimiter)]] = False
    inside_cell[TAB] &= dialect.delimiter != " "
    padding = re.compile(rb"[ \t]+[\r\n%s]" % re.escape(dialect.delimiter.encode()))
    opens, closes = changes[:-1:2], changes[1::2]
    odd = inside_cell.take(np.frombuffer(data, np.uint8).take(closes + 1))
    for start, stop in zip(opens[odd].tolist(), closes[odd].tolist(), strict=True):
        cell = data[start:stop]
        if (b"\n" in cell or b"\r" in cell) and not padding.match(data, stop + 1):
            yield start
