"""Writing CSV: the input's own bytes, with the scaled cells spliced in."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Ints
from featscale.errors import UsageError, quote
from featscale.options import Writing
from featscale.tables.blocks import Block, File
from featscale.tables.cells import Cells
from featscale.tables.compression import COMPRESSORS, split_suffix
from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.dialect import BOM, Dialect
from featscale.tables.csv.file import CsvFile, Header
from featscale.tables.csv.grid import Grid
from featscale.tables.csv.runs import Runs
from featscale.tables.splice import Splicer
from featscale.tables.writer import Writer
from featscale.workers.ordered import Sink

_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_VALUES_AT_ONCE = 50_000


class CsvWriter(Writer):
    def __init__(self, file: File, scaled: Sequence[str], writing: Writing, output: str) -> None:
        super().__init__(file, scaled, writing)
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
        decimal = file.notation.decimal if isinstance(file, CsvFile) else "."
        # An empty cell would vanish from a one-column or space-separated file.
        vanishes = len(self.names) + len(self.added) == 1 or delimiter == " "
        # With a suffix, the new columns stand side by side, in the order of their sources.
        places = np.argsort(np.argsort(self.positions)) if self.suffix else np.array(self.positions)
        self.runs = Runs(places, self.dialect.joint, decimal.encode(), b"NaN" * vanishes)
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
        if self.suffix:
            cuts = resumes = grid.edges([grid.width])
        else:
            cuts, resumes = grid.bounds(self.runs.firsts, self.runs.lasts)
        # The stretches of each row that are copied: before the first run, and after every run.
        starts, ends = np.column_stack([grid.starts, resumes]), np.column_stack([cuts, grid.stops])
        # A few rows at a time keep the text in the processor's cache, and the buffers small.
        step = max(_VALUES_AT_ONCE // len(y), 1)
        strips = (slice(start, start + step) for start in range(0, y.shape[1], step))
        return self._pack([self._splice(grid, starts[s], ends[s], y[:, s]) for s in strips])

    def _splice(self, grid: Grid, starts: Ints, ends: Ints, y: NDArray[Any]) -> Any:
        splicer = Splicer()
        lead = self.dialect.joint * bool(self.suffix) + self.runs.mark
        copied = splicer.add(grid.data, starts, ends)
        written = splicer.add(*self.runs.format(y)).reshape(len(starts), -1)
        before, after = ([splicer.literal(text)] if text else [] for text in (lead, self.runs.mark))
        each_run: list[Any] = [*before, written, *after, copied[:, 1:]]
        pieces = np.empty((len(starts), 1 + written.shape[1] * len(each_run)), np.intp)
        pieces[:, 0] = copied[:, 0]
        for place, numbers in enumerate(each_run, 1):
            pieces[:, place :: len(each_run)] = numbers
        return splicer.join(pieces)

    def _grid(self, cells: Cells) -> Grid:
        if not isinstance(cells, CsvCells):
            texts = {name: cells.text(name) for name in self.untouched}
        elif self.copies:
            return cells.grid
        else:
            texts = {name: cells.unquoted(name) for name in self.untouched}
        return Grid.of([texts.get(name) for name in self.names], cells.rows, self.dialect)

    def _pack(self, pieces: list[Any]) -> list[Any]:
        if self.dialect.recoded:
            pieces = [str(piece, "utf-8").encode(self.dialect.encoding) for piece in pieces]
        if self.packing:
            pieces = [COMPRESSORS[self.packing](b"".join(pieces))]
        return list(map(pa.py_buffer, pieces))
