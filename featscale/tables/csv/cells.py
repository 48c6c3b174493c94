"""Reading the cells of a CSV block."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Ints, Mask
from featscale.errors import FeatscaleError, quote
from featscale.tables.cells import Cells, Numbers
from featscale.tables.csv.column_types import convert
from featscale.tables.csv.detect.encoding import check_guess
from featscale.tables.csv.dialect import QUOTE, SPACE, TAB
from featscale.tables.csv.grid import Grid, OverrunError
from featscale.tables.numbers import read_numbers
from featscale.tables.splice import content

if TYPE_CHECKING:
    from featscale.tables.csv.file import CsvFile

_FEW_ROWS = 2500
_SMALL_SHARE = 0.4
# pandas is fastest on lines of about this many cells, if there are thousands of lines.
_BEST_WIDTH, _FEWEST_LINES = 24, 5000
_STRIP_CELLS = 100_000


@dataclass
class CsvCells(Cells):
    file: CsvFile
    grid: Grid
    line: int
    padding: int = 0

    def __post_init__(self) -> None:
        self.rows, self.notation = len(self.grid.stops), self.file.notation

    def place(self, row: int) -> str:
        return f"{self.file.location.name}, line {self.line + self.grid.lines_above(row)}"

    def outline(self) -> Any:
        return self.grid.outline()

    def _positions(self, names: Sequence[str]) -> Ints:
        return np.array([self.file.index[name] for name in names], np.intp)

    def spellings(self, names: Sequence[str], rows: Ints) -> list[list[str]]:
        data, encoding = self.grid.data, self.grid.dialect.block_encoding
        positions = self._positions(names)
        starts, ends = self.grid.take(rows).bounds(positions, positions)

        def spell(start: int, end: int) -> str:
            return str(data[start:end].strip(b' \t"'), encoding, "replace").strip()

        pairs = zip(starts.T.tolist(), ends.T.tolist(), strict=True)
        return [list(map(spell, *bounds, strict=True)) for bounds in pairs]

    def numbers(
        self, names: Sequence[str], booleans: Collection[str] = (), unread: Collection[str] = ()
    ) -> Numbers:
        notation, positions = self.file.notation, self._positions(names)
        x, text = np.empty((len(names), self.rows)), {}
        plain = np.flatnonzero([name not in self.file.wordy for name in names])
        plain = plain[np.argsort(positions[plain])]
        left = np.ones(len(names), np.bool_)
        for which, values in self._parse(positions[plain]):
            x[plain[which]], left[plain[which]] = values, False
        # This slower route reads what pandas does not, and finds the cells that are no numbers.
        for column in np.flatnonzero(left).tolist():
            if (name := names[column]) in unread:
                x[column] = np.nan
                continue
            cells = self.text(names[column], strict=False)
            x[column], rejected = read_numbers(cells, notation, name in booleans, name)
            if rejected.any():
                text[column] = rejected
        return Numbers(notation.blank_sentinels(x), text)

    def _parse(self, positions: Ints) -> Iterator[tuple[int | slice, Any]]:
        """Those of the columns that pandas finds only plain numbers in, with their values."""
        grid, count = self.grid, len(positions)
        if not (count and self.rows):
            return
        # pandas pays for each column, and for each byte of the cells that it is to skip. Where
        # that would be most of its work, it gets just these cells, in a few long columns.
        wasteful = self.rows < _FEW_ROWS or grid.share_of(positions) < _SMALL_SHARE
        if wasteful and grid.dialect.delimiter != " ":
            across = min(count * self.rows // _FEWEST_LINES + 1, _BEST_WIDTH, count)
            folds = -(-count // across)
            columns = self._read(grid.cells_alone(positions, across), self.rows * folds, across)
            if len(columns) == across:
                for first, values in columns.items():
                    taken = range(first, count, across)
                    yield slice(first, count, across), values.reshape(-1, folds).T[: len(taken)]
                return
        width = len(self.file.names)
        yield from self._read(grid.rows_alone(), self.rows, width, positions.tolist()).items()

    def _read(
        self, data: bytes, lines: int, width: int, wanted: list[int] | None = None
    ) -> dict[int, NDArray[Any]]:
        """Those of the wanted columns that are numeric. None are if pandas might misread them."""
        import pandas as pd

        dialect, notation = self.grid.dialect, self.file.notation
        # pandas would take a NUL for the end of a cell.
        if b"\0" in data or (notation.wary and re.search(rb"[.,]\d{3}(?!\d)", data)):
            return {}
        with suppress(ValueError, OverflowError):
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=dialect.delimiter,
                names=range(width),
                usecols=wanted,
                index_col=False,
                decimal=notation.decimal,
                na_values=notation.markers,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=dialect.padded or dialect.delimiter == " ",
                encoding_errors="replace",
                low_memory=False,
            )
            if len(frame) == lines:
                columns = enumerate(column.to_numpy() for _, column in frame.items())
                return {number: values for number, values in columns if values.dtype.kind in "if"}
        return {}

    def text(self, name: str, strict: bool = True) -> Any:
        return self._decode(name, self.grid.columns(self._positions([name])), strict)

    def unquoted(self, *names: str) -> Any:
        """The bytes of some columns, end to end, to be written anew."""
        try:
            return self.grid.columns(self._positions(names), strict=True)
        except OverrunError as error:
            name = names[error.column]
            raise FeatscaleError(
                f"{self.place(error.row)}, column {quote(name)}: this cell goes on after its "
                "closing quote, so its text is unclear",
                'Save a quote as "", not as \\". CSV with the same separator just copies it.',
            ) from None

    def stacked(self, names: Sequence[str]) -> Any:
        """`unquoted` as text, of which only what is a number or a boolean is sure to be exact."""
        return self._decode("", self.unquoted(*names), strict=False)

    def in_strips(self, names: Sequence[str]) -> Iterator[tuple[Sequence[str], Any]]:
        """The columns a few at a time, each time `stacked`, which takes much room for a cell."""
        width = max(_STRIP_CELLS // max(self.rows, 1), 1)
        for start in range(0, len(names), width):
            yield (strip := names[start : start + width]), self.stacked(strip)

    def top(self, rows: int) -> CsvCells:
        return replace(self, grid=self.grid.take(slice(rows)))

    def typed(self, names: Sequence[str]) -> list[Any]:
        types, notation, rows = self.file.types, self.file.notation, self.rows
        by_type: dict[int, list[str]] = {}
        for name in names:
            by_type.setdefault(types[name].id, []).append(name)
        texts = by_type.pop(pa.string().id, [])
        columns = {name: convert(self._exact(name), pa.string(), notation) for name in texts}
        for alike in by_type.values():
            for strip, text in self.in_strips(alike):
                values = convert(text, types[alike[0]], notation)
                columns |= {name: values.slice(i * rows, rows) for i, name in enumerate(strip)}
        return [columns[name] for name in names]

    def _exact(self, name: str) -> Any:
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
        starts = self.grid.edges(self._positions(names)).T + 1
        first, tab = text[starts], TAB if self.grid.dialect.delimiter == " " else SPACE
        while (lead := (first == SPACE) | (first == QUOTE) | (first == tab)).any():
            starts += lead
            first = text[starts]
        padded: Mask = first == ord("0")
        zeros = np.flatnonzero(padded)
        padded.flat[zeros] = text.take(starts.take(zeros) + 1) - np.uint8(ord("0")) < 10
        return padded
