"""Reading the cells of a CSV block."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from featscale.arrays import Floats, Ints, Mask, adjacent_runs
from featscale.errors import FeatscaleError, quote
from featscale.tables.blocks import Cells, Numbers
from featscale.tables.csv.column_types import convert
from featscale.tables.csv.detect.encoding import check_guess
from featscale.tables.csv.dialect import QUOTE, SPACE
from featscale.tables.csv.grid import Grid, OverrunError
from featscale.tables.numbers import read_numbers
from featscale.tables.splice import Splicer, content
from featscale.values.numbers import Notation


@dataclass
class CsvCells(Cells):
    grid: Grid
    name: str
    line: int
    index: dict[str, int]
    notation: Notation
    # Columns in which the top of the file has more than plain numbers. Only a hint, for speed.
    wordy: frozenset[str]
    types: dict[str, Any] = field(default_factory=dict)
    padding: int = 0

    def __post_init__(self) -> None:
        self.rows = len(self.grid.stops)

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.line + self.grid.lines_above(row)}"

    def spellings(self, names: Sequence[str], rows: Ints) -> list[list[str]]:
        data, edges = self.grid.data, self.grid.edges[rows].T
        positions = np.array([self.index[name] for name in names], np.intp)
        encoding = self.grid.dialect.block_encoding
        return [
            [
                str(data[a:b].strip(b' \t"'), encoding, "replace")
                for a, b in zip(*bounds, strict=True)
            ]
            for bounds in zip(
                (edges[positions] + 1).tolist(), edges[positions + 1].tolist(), strict=True
            )
        ]

    def numbers(self, names: Sequence[str], booleans: Collection[str] = ()) -> Numbers:
        x = np.empty((len(names), self.rows))
        positions = np.array([self.index[name] for name in names], np.intp)
        wordy = np.array([name in self.wordy or name in booleans for name in names], np.bool_)
        order = np.argsort(positions)
        leftover: list[int] = np.flatnonzero(wordy).tolist()
        pending = [order[~wordy[order]]] if self.rows and not wordy.all() else []
        while pending:
            columns = pending.pop()
            parsed = self._parse(positions[columns])
            if parsed is not None:
                x[columns] = parsed.T
            elif len(columns) > 1:
                pending += np.array_split(columns, 2)
            else:
                leftover.append(int(columns[0]))

        text = {}
        for column in leftover:
            cells = self.text(names[column], strict=False)
            x[column], rejected = read_numbers(cells, self.notation, names[column] in booleans)
            if rejected.any():
                text[column] = rejected
        return Numbers(self.notation.blank_sentinels(x), text)

    def _parse(self, positions: Ints) -> Floats | None:
        """Rows × columns from pandas, or None if any cell is more than a plain number.

        pandas is handed these cells alone, which keeps its lenience with ragged rows out of play.
        """
        import pandas as pd

        grid, count = self.grid, len(positions)
        spaced = grid.dialect.delimiter == " "
        between = "\t" if spaced else grid.dialect.delimiter
        # pandas has a fixed cost for each column, so a wide block goes in as one long column.
        width, sep, end = (1, "\x1f", between) if count > 64 else (count, between, "\n")
        every = np.arange(count)
        firsts, lasts = (every, every + 1) if spaced else adjacent_runs(positions)
        splicer = Splicer()
        starts, ends = grid.edges[:, positions[firsts]] + 1, grid.edges[:, positions[lasts - 1] + 1]
        ids = np.full((self.rows, len(firsts), 2), splicer.literal(between.encode()))
        ids[:, -1, 1] = splicer.literal(end.encode())
        # Without a number on top, pandas would read a column of True and False as 1 and 0.
        top = splicer.literal((sep.join("2" * width) + end).encode())
        ids[:, :, 0] = splicer.add(grid.data, starts, ends)
        data = splicer.join(np.append(top, ids)).to_pybytes()
        # pandas would take any of these for the end of a cell.
        if b"\0" in data or b"\x1f" in data or (spaced and b"\t" in grid.data):
            return None
        if self.notation.wary and re.search(rb"[.,]\d{3}(?!\d)", data):
            return None
        try:
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=sep,
                lineterminator=end,
                header=None,
                dtype=np.float64,
                decimal=self.notation.decimal,
                na_values=self.notation.markers,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=grid.dialect.padded,
                low_memory=False,
            )
        except ValueError:
            return None
        values: Floats = frame.to_numpy()[1:]
        return values.reshape(self.rows, -1) if values.size == self.rows * count else None

    def text(self, name: str, strict: bool = True) -> Any:
        return self._decode(name, self.grid.column(self.index[name]), strict)

    def unquoted(self, name: str) -> Any:
        """A column's bytes, to be quoted anew."""
        try:
            return self.grid.column(self.index[name], strict=True)
        except OverrunError as error:
            raise FeatscaleError(
                f"{self.place(error.row)}, column {quote(name)}: this cell goes on after its "
                "closing quote, so its text is unclear",
                'Save a quote as "", not as \\". CSV with the same separator just copies it.',
            ) from None

    def typed(self, name: str) -> Any:
        return convert(self.exact(name), self.types[name], self.notation)

    def exact(self, name: str) -> Any:
        """`text`, to be written in another format. It raises where that might change a cell."""
        cells, dialect = self.unquoted(name), self.grid.dialect
        if len(dialect.candidates) > 1 and not content(cells).to_pybytes().isascii():
            for raw in cells.unique().to_pylist():
                check_guess(raw, dialect, f"{self.name}, column {quote(name)}")
        return self._decode(name, cells, strict=True)

    def _decode(self, name: str, cells: Any, strict: bool) -> Any:
        encoding = self.grid.dialect.block_encoding
        if encoding == "utf-8" or content(cells).to_pybytes().isascii():
            try:
                return cells.cast(pa.large_string())
            except pa.ArrowInvalid:
                pass
        coded = cells.dictionary_encode()
        words = []
        for code, raw in enumerate(coded.dictionary.to_pylist()):
            try:
                words.append(raw.decode(encoding, "strict" if strict else "replace"))
            except UnicodeDecodeError:
                place = self.place(coded.indices.index(code).as_py())
                raise FeatscaleError(
                    f"{place}, column {quote(name)}: this cell is not {encoding} text",
                    "Name the file's encoding with --encoding.",
                ) from None
        return pa.array(words, pa.large_string()).take(coded.indices)

    def zero_padded(self, names: Sequence[str]) -> Mask:
        text = np.frombuffer(self.grid.data, np.uint8)
        starts = self.grid.edges.take([self.index[name] for name in names], axis=1) + 1
        first = text[starts]
        while (lead := (first == SPACE) | (first == QUOTE)).any():
            starts += lead
            first = text[starts]
        padded: Mask = first == ord("0")
        padded[padded] = text[starts[padded] + 1] - np.uint8(ord("0")) < 10
        return padded.T
