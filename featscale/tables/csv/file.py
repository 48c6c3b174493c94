"""A CSV file whose layout is known: cutting it, and reading its blocks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from featscale.errors import FeatscaleError
from featscale.model.model import Layout
from featscale.tables.blocks import Block, File, Part, Span, block_bytes
from featscale.tables.compression import unpack
from featscale.tables.csv import Csv
from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.column_types import find_types
from featscale.tables.csv.cutter import Paging, cut
from featscale.tables.csv.detect.encoding import check_guess, to_utf8
from featscale.tables.csv.detect.joins import Joins
from featscale.tables.csv.dialect import Dialect
from featscale.tables.csv.grid import Grid, QuoteError, RowError, blanks, count_rows
from featscale.tables.csv.misfits import misfit, refuse_footer
from featscale.tables.location import Location

_TAIL_ROWS = 16
# As many as may lie among the rows of a footer.
_BLANK_LINES = 1000


@contextmanager
def reading_text(location: Location, encoding: str) -> Iterator[None]:
    with location.errors("read"):
        try:
            yield
        except UnicodeError:
            raise FeatscaleError(
                f"{location.name} is not {encoding} text, or is cut short",
                "Name the file's encoding with --encoding.",
            ) from None


@dataclass(frozen=True)
class Header:
    # The own bytes of each of its rows. A file without a header has none.
    lines: tuple[bytes, ...] = ()
    # The cells of the rows below the names.
    subheader: tuple[tuple[str, ...], ...] = ()
    # The cells that differ from their column's name, and whether the first column has no cell.
    spelt: dict[str, str] = field(default_factory=dict)
    short: bool = False


@dataclass(eq=False, kw_only=True)
class CsvFile(File):
    dialect: Dialect
    header: Header
    joins: Joins
    # The cells that are missing values. Blocks are read before `notation` knows them.
    missing: frozenset[str]
    # Where the rows begin, as an offset into the text and as a line.
    body: int
    body_line: int
    footer: int | None
    # The line that `--header` named.
    header_line: int | None
    # Whether it is read without a sidecar.
    is_training: bool
    # Its size, if offsets into the text are offsets into the file.
    size: int | None
    # The text of a pipe, which can be read only once.
    pending: Iterator[bytes] | None = None
    rereadable: bool
    _stream: Iterator[Block] | None = None
    _spans: list[Span] = field(default_factory=list)

    format = Csv

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = self.__dict__ | {"pending": None, "_stream": None, "_spans": []}
        state.pop("index", None)
        return state

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def layout(self) -> Layout:
        dialect = self.dialect
        encoding = None if dialect.bom or dialect.encoding.startswith("utf") else dialect.encoding
        guessed = bool(encoding and dialect.candidates)
        return Layout(dialect.delimiter, encoding, guessed, self.header_line, self.header.subheader)

    find_types = staticmethod(find_types)

    def holds_text(self, name: str) -> bool:
        return True

    def schema(self) -> Any:
        for cell in b"".join(self.header.lines[:1]).split(self.dialect.joint):
            check_guess(cell, self.dialect, f"{self.location.name}, in the header")
        return pa.schema([(name, self.types.get(name, pa.float64())) for name in self.names])

    def preview(self, names: Sequence[str]) -> Iterator[Block]:
        if self.rereadable:
            return super().preview(names)
        rest = self._stream or self.blocks()
        first = list(islice(rest, 1))
        self._stream = chain(first, rest)
        return iter(first)

    def share(self, span: Span) -> float:
        return (span.start + span.size) / self.size if self.size else float(span.last)

    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        if self.size is None and self.relative:
            yield _Sequential(self)
        elif self.size is None:  # On its own, one part would keep a single worker busy.
            yield from zip(self._stream or self.blocks())
        elif self.size - self.body <= self._page_rows:  # No row is shorter than a byte.
            size = self.size - self.body
            yield [Block(self, Span(self.number, self.body, size, self.body_line, True, True, 0))]
        elif self.size <= block_bytes() and self.relative:
            yield _Sequential(self)
        elif self._spans:
            yield from ([Block(self, span)] for span in self._spans)
        else:
            spans = []
            for block in self.blocks():
                spans.append(block.span)
                yield [block]
            self._spans = spans

    @property
    def _page_rows(self) -> int:
        """Each block has a cost for each column, so a very wide file gets larger ones."""
        rows = block_bytes() // 12 / len(self.names)
        return int(max(rows, min(4 * rows, 128), 1))

    def blocks(self) -> Iterator[Block]:
        # The last block must hold the whole footer, and enough rows to judge a totals row by.
        start, tail = self.body, _TAIL_ROWS + (self.footer + _BLANK_LINES if self.footer else 0)
        empty = blanks(self.dialect, len(self.names))
        paging = Paging(self._page_rows, tail, empty, keeps=self.size is None)
        # A block waits until it is known whether anything but empty rows follows it.
        waiting: list[Block] = []
        text = self._checked(self._text(start))
        for c in cut(text, self.dialect, paging, self.location.name, self.body_line):
            if not c.empty:
                yield from waiting
                waiting = []
            span = Span(self.number, start, c.size, c.line, c.last, False, c.page, c.partial)
            waiting.append(Block(self, span, c.data))
            start += c.size
        counts = [count_rows(self.content(block), self.dialect) for block in waiting[1:]]
        for i, block in enumerate(waiting):
            span = block.span._replace(closes=True, rows_after=sum(counts[i:]))
            yield Block(self, span, block.payload)

    def _checked(self, text: Iterable[bytes]) -> Iterator[bytes]:
        name, width = self.location.name, len(self.names)
        return self.joins.checked(text, self.dialect, width, name, keep=self.footer == 0)

    def _text(self, skip: int) -> Iterator[bytes]:
        with reading_text(self.location, self.dialect.encoding):
            for chunk in self.pending or self._reopen():
                if len(chunk) > skip:
                    yield chunk[skip:]
                skip = max(skip - len(chunk), 0)

    def _reopen(self) -> Iterator[bytes]:
        with self.location.open() as stream:
            chunks = unpack(stream)[1]
            yield from to_utf8(chunks, self.dialect.encoding) if self.dialect.recoded else chunks

    def content(self, block: Block) -> bytes:
        return self._fetch(block.span) if block.payload is None else block.payload

    def _fetch(self, span: Span) -> bytes:
        if self.size is not None:
            with self.location.open() as stream, self.location.errors("read"):
                stream.seek(span.start)
                return stream.read(span.size)
        data = bytearray()
        for chunk in self._text(span.start):
            data += chunk
            if len(data) >= span.size:
                break
        return bytes(data[: span.size])

    def read(self, block: Block, names: Sequence[str] | None) -> CsvCells:
        span, name, width = block.span, self.location.name, len(self.names)
        data = self.content(block)
        if block.outline is not None:
            cells = CsvCells(self, Grid.restored(data, self.dialect, block.outline), span.line)
            cells.padding = cells.grid.empty_rows_at_end() if span.closes else 0
            return cells
        footer, whole = (self.footer or 0) if span.last else 0, span.start == self.body
        if whole and span.last:  # A small file is not cut.
            list(self._checked([data]))
        try:
            grid = Grid.scan(data, self.dialect, width, footer)
        except RowError as error:
            above = CsvCells(self, Grid.scan(data[: error.start], self.dialect, width), span.line)
            raise misfit(above, span, data[error.start :], error.fields) from None
        except QuoteError as error:
            raise unclosed_quote(f"{name}, line {span.line + error.lines}") from None
        cells = CsvCells(self, grid, span.line)
        if span.closes:
            cells.padding = grid.empty_rows_at_end()
        if footer and not cells.rows and not whole:
            raise FeatscaleError(
                f"{name}: its last rows are too long for --skip-footer", "Remove them beforehand."
            )
        if grid.joined:
            self.note(f"skipped the header where it comes again in {name}")
        if self.footer is None and (span.closes or grid.gapped):
            refuse_footer(cells, span)
        return cells


@dataclass(frozen=True)
class _Sequential:
    """A file that one worker goes through by itself, because it is small or compressed."""

    file: CsvFile

    def __iter__(self) -> Iterator[Block]:
        return self.file.blocks()


def unclosed_quote(place: str) -> FeatscaleError:
    return FeatscaleError(
        f"{place}: a quote opens here and is never closed",
        'Is the file cut short? A cell that starts with " must be quoted, with that " doubled.',
    )
