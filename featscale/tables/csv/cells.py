"""Reading the cells of a CSV block."""

import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from featscale.arrays import Floats, Ints, Mask
from featscale.errors import FeatscaleError, quote
from featscale.tables.blocks import Cells, Numbers
from featscale.tables.csv.column_types import convert
from featscale.tables.csv.detect.encoding import check_guess
from featscale.tables.csv.dialect import QUOTE, SPACE, TAB
from featscale.tables.csv.grid import Grid, OverrunError
from featscale.tables.numbers import read_numbers
from featscale.tables.splice import content

if TYPE_CHECKING:
    from featscale.tables.csv.file import CsvFile

_MOST_SIDE_BY_SIDE = 256


@dataclass
class CsvCells(Cells):
    file: "CsvFile"
    grid: Grid
    line: int
    padding: int = 0

    def __post_init__(self) -> None:
        self.rows, self.notation = len(self.grid.stops), self.file.notation

    def place(self, row: int) -> str:
        return f"{self.file.location.name}, line {self.line + self.grid.lines_above(row)}"

    def outline(self) -> Any:
        return self.grid.pack()

    def _positions(self, names: Sequence[str]) -> Ints:
        return np.array([self.file.index[name] for name in names], np.intp)

    def spellings(self, names: Sequence[str], rows: Ints) -> list[list[str]]:
        data, encoding = self.grid.data, self.grid.dialect.block_encoding
        edges, positions = self.grid.edges[rows].T, self._positions(names)

        def spell(before: int, end: int) -> str:
            return str(data[before + 1 : end].strip(b' \t"'), encoding, "replace")

        pairs = zip(edges[positions].tolist(), edges[positions + 1].tolist(), strict=True)
        return [list(map(spell, *bounds)) for bounds in pairs]

    def numbers(
        self, names: Sequence[str], booleans: Collection[str] = (), unread: Collection[str] = ()
    ) -> Numbers:
        notation, positions = self.file.notation, self._positions(names)
        plain = np.array([name not in self.file.wordy for name in names], np.bool_)
        parsed, values = self._parse(np.sort(positions[plain]))
        if np.array_equal(parsed, positions):
            return Numbers(
                notation.blank_sentinels(np.require(values, requirements=["C", "W"])), {}
            )
        x, text, plain = np.empty((len(names), self.rows)), {}, np.isin(positions, parsed)
        x[np.flatnonzero(plain)[np.argsort(positions[plain])]] = values
        # This slower route reads what pandas does not, and finds the cells that are no numbers.
        for column in np.flatnonzero(~plain).tolist():
            if (name := names[column]) in unread:
                x[column] = np.nan
                continue
            cells = self.text(names[column], strict=False)
            x[column], rejected = read_numbers(cells, notation, name in booleans, name)
            if rejected.any():
                text[column] = rejected
        return Numbers(notation.blank_sentinels(x), text)

    def _parse(self, positions: Ints) -> tuple[Ints, Floats]:
        """Those of the columns that pandas finds only plain numbers in, and their values."""
        import pandas as pd

        dialect, notation = self.grid.dialect, self.file.notation
        # pandas has a fixed cost for each column, so it gets very many as a single long one.
        stacked = len(positions) > _MOST_SIDE_BY_SIDE and dialect.delimiter != " "
        shape: dict[str, Any]
        if stacked:
            data, rows = self.grid.cells_alone(positions), self.rows * len(positions)
            shape = {"sep": "\x1f", "lineterminator": dialect.delimiter, "names": [0]}
        else:
            data, rows = self.grid.rows_alone(), self.rows
            names = range(len(self.file.names))
            shape = {"sep": dialect.delimiter, "names": names, "usecols": positions.tolist()}
        # pandas would take a NUL, or that separator, for the end of a cell.
        cut_short = b"\0" in data or (stacked and b"\x1f" in data)
        doubtful = cut_short or (notation.wary and re.search(rb"[.,]\d{3}(?!\d)", data))
        with suppress(ValueError, OverflowError):
            if len(positions) and self.rows and not doubtful:
                frame = pd.read_csv(
                    io.BytesIO(data),
                    **shape,
                    index_col=False,
                    decimal=notation.decimal,
                    na_values=notation.markers,
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=dialect.padded or dialect.delimiter == " ",
                    encoding_errors="replace",
                    low_memory=False,
                )
                numeric = np.array([dtype.kind in "if" for dtype in frame.dtypes])
                if len(frame) == rows and numeric.any():
                    frame = frame if numeric.all() else frame.iloc[:, numeric]
                    values = frame.to_numpy(np.float64).reshape(self.rows, -1).T
                    return positions if stacked else positions[numeric], values
        return positions[:0], np.empty((0, self.rows))

    def text(self, name: str, strict: bool = True) -> Any:
        return self._decode(name, self.grid.column(self.file.index[name]), strict)

    def unquoted(self, name: str) -> Any:
        """A column's bytes, to be quoted anew."""
        try:
            return self.grid.column(self.file.index[name], strict=True)
        except OverrunError as error:
            raise FeatscaleError(
                f"{self.place(error.row)}, column {quote(name)}: this cell goes on after its "
                "closing quote, so its text is unclear",
                'Save a quote as "", not as \\". CSV with the same separator just copies it.',
            ) from None

    def typed(self, name: str) -> Any:
        return convert(self.exact(name), self.file.types[name], self.file.notation)

    def exact(self, name: str) -> Any:
        """`text`, to be written in another format. It raises where that might change a cell."""
        cells, dialect = self.unquoted(name), self.grid.dialect
        if len(dialect.candidates) > 1 and not content(cells).to_pybytes().isascii():
            for raw in cells.unique().to_pylist():
                check_guess(raw, dialect, f"{self.file.location.name}, column {quote(name)}")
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
        starts = self.grid.edges.take(self._positions(names), axis=1) + 1
        first, tab = text[starts], TAB if self.grid.dialect.delimiter == " " else SPACE
        while (lead := (first == SPACE) | (first == QUOTE) | (first == tab)).any():
            starts += lead
            first = text[starts]
        padded: Mask = first == ord("0")
        padded[padded] = text[starts[padded] + 1] - np.uint8(ord("0")) < 10
        return padded.T
