"""Writing CSV: the input's own bytes, with the scaled cells spliced in."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Ints, adjacent_runs
from featscale.errors import UsageError, quote
from featscale.options import Writing
from featscale.tables.blocks import Block, Cells, File
from featscale.tables.compression import COMPRESSORS, split_suffix
from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.dialect import BOM, Dialect
from featscale.tables.csv.file import CsvFile, Header
from featscale.tables.csv.grid import Grid
from featscale.tables.splice import Splicer
from featscale.tables.writer import Writer
from featscale.workers.ordered import Sink

_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_VALUES_AT_ONCE = 50_000


class CsvWriter(Writer):
    def __init__(
        self, file: File, scaled: Sequence[str], writing: Writing, output: str, drops: bool
    ) -> None:
        super().__init__(file, scaled, writing, drops)
        _, extension, self.packing = split_suffix(output)
        source = file.dialect if isinstance(file, CsvFile) else Dialect()
        delimiter = _DELIMITERS.get(extension, source.delimiter)
        # Much of the world means semicolons by .csv, and an input so named may use anything.
        was_csv = split_suffix(file.location.filename)[1] == ".csv"
        if extension == ".csv" and not was_csv and delimiter in "\t| ":
            delimiter = ","
        self.copies = isinstance(file, CsvFile) and delimiter == source.delimiter
        self.dialect = (
            source
            if self.copies
            else replace(source, delimiter=delimiter, padded=False, tabbed=False)
        )
        self.decimal = file.notation.decimal if isinstance(file, CsvFile) else "."
        # An empty cell would vanish from a one-column or space-separated file.
        self.missing = (
            b"NaN" if len(self.names + tuple(self.added)) == 1 or delimiter == " " else b""
        )
        self.head = self._head(file)

    def _head(self, file: File) -> bytes:
        header = file.header if isinstance(file, CsvFile) else Header((b"",))
        if not header.lines:
            return BOM * self.dialect.bom
        if self.copies:
            rows = [[line] for line in header.lines]
        else:
            unique = (file.repeated.get(name, name) for name in self.names)
            names = [header.spelt.get(name, name) for name in unique]
            rows = [list(map(self._name, r)) for r in (names[header.short :], *header.subheader)]
        rows[0] += map(self._name, self.added)
        for row in rows[1:]:
            row += [b'""' * (self.dialect.delimiter == " ")] * len(self.added)
        lines = (self.dialect.joint.join(row) + self.dialect.line_end for row in rows)
        return BOM * self.dialect.bom + b"".join(lines)

    def _name(self, name: str) -> bytes:
        if set(name) & set('"\r\n' + self.dialect.delimiter):
            name = '"' + name.replace('"', '""') + '"'
        try:
            return name.encode(self.dialect.block_encoding)
        except UnicodeEncodeError:
            encoding = self.dialect.encoding
            raise UsageError(f"the name {quote(name)} cannot be written in {encoding}") from None

    @contextmanager
    def sink(self, stream: BinaryIO) -> Iterator[Sink]:
        stream.writelines(self._pack([self.head]))
        is_local = isinstance(stream, io.FileIO | io.BufferedIOBase)
        yield Sink(stream.writelines, stream if is_local else None)

    def encode(self, block: Block, cells: Cells, y: NDArray[Any], kept: Ints | None) -> Any:
        if not y.shape[1]:
            return []
        grid = self._grid(cells)
        grid = grid if kept is None else grid.take(kept)
        order = np.argsort(self.positions)
        positions = np.array(self.positions)[order]
        runs = (np.array([0]), np.array([len(order)])) if self.suffix else adjacent_runs(positions)
        # A few rows at a time keep the text in the processor's cache, and the buffers small.
        step = max(_VALUES_AT_ONCE // len(y), 1) * len(runs[0])
        strips = (slice(start, start + step) for start in range(0, y.shape[1], step))
        y = y if (order == np.arange(len(order))).all() else y[order]
        return self._pack([self._splice(grid.take(s), y[:, s], positions, *runs) for s in strips])

    def _splice(
        self, grid: Grid, y: NDArray[Any], positions: Ints, firsts: Ints, stops: Ints
    ) -> Any:
        """`y` goes into the columns `positions`, in runs of adjacent ones."""
        if self.suffix:
            cuts = resumes = grid.edges[:, -1:]
        else:
            cuts = grid.edges[:, positions[firsts]] + 1
            resumes = grid.edges[:, positions[stops - 1] + 1]

        splicer = Splicer()
        starts = np.column_stack([grid.edges[:, 0] + 1, resumes])
        copied = splicer.add(grid.data, starts, np.column_stack([cuts, grid.stops]))
        mark = b'"' * (self.decimal == self.dialect.delimiter)
        lead = self.dialect.joint * bool(self.suffix) + mark
        before, after = (
            [np.full(len(starts), splicer.literal(t))] if t else [] for t in (lead, mark)
        )
        pieces = [copied[:, 0]]
        for run, (first, stop) in enumerate(zip(firsts, stops, strict=True)):
            written = self._format(splicer, y[first:stop].T, mark)
            pieces += [*before, written, *after, copied[:, run + 1]]
        return splicer.join(np.column_stack(pieces))

    def _grid(self, cells: Cells) -> Grid:
        if not isinstance(cells, CsvCells):
            texts = {name: cells.text(name) for name in self.untouched}
        elif self.copies:
            return cells.grid
        else:
            texts = {name: cells.unquoted(name) for name in self.untouched}
        return Grid.of([texts.get(name) for name in self.names], cells.rows, self.dialect)

    def _format(self, splicer: Splicer, rows: NDArray[Any], mark: bytes) -> Ints:
        """Add each row's values as one piece. orjson writes the shortest digits, and fastest."""
        rows = np.ascontiguousarray(rows)
        text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)
        if np.isnan(rows).any():
            if self.missing:
                text = text.replace(b"null", self.missing)
            else:  # No number has these letters, and dropping them is quicker than replacing.
                text = text.translate(None, b"nul")
        separator = mark + self.dialect.joint + mark
        if mark:
            text = text.replace(b",", separator).replace(b".", b",")
        elif (separator, self.decimal) != (b",", "."):
            text = text.translate(bytes.maketrans(b",.", separator + self.decimal.encode()))
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("]"))[:-1]
        return splicer.add(text, np.append(2, ends[:-1] + len(separator) + 2), ends)

    def _pack(self, pieces: list[Any]) -> list[Any]:
        if self.dialect.recoded:
            pieces = [str(piece, "utf-8").encode(self.dialect.encoding) for piece in pieces]
        if self.packing:
            pieces = [COMPRESSORS[self.packing](b"".join(pieces))]
        return list(map(pa.py_buffer, pieces))
