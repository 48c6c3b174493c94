"""A page as plain or coloured text. rich's own table takes 0.1 ms a cell, of maybe a million."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from featscale.report.page import Page, Table, printable
from featscale.report.tone import Tone, paint, tone_of

_NARROWEST = 8
# A table is folded only if wrapping its cells down to this width would not be enough.
_COMFORTABLE = 20

type _Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Screen:
    console: Console
    coloured: bool = False
    # A pipe gets each sentence on one line, where grep can find it.
    wraps: bool = False

    def lines(self, page: Page) -> Iterator[str]:
        for part in page:
            if isinstance(part, Table):
                yield from self._folded(part)
            else:
                yield from self._sentence(self._spelt(printable(part)))

    def _spelt(self, text: str) -> str:
        if "→" in text and self.console.options.ascii_only:
            plain = text.replace("→", "->")
            return tone(plain) if (tone := tone_of(text)) else plain
        return text

    def _paint(self, text: str, tone: Tone | None) -> str:
        return paint(text, tone) if self.coloured else text

    def _wrap(self, text: str, width: int) -> list[str]:
        if cell_len(text) <= width:
            return [text]
        return [line.plain.rstrip() for line in Text(text).wrap(self.console, width)]

    def _sentence(self, text: str) -> list[str]:
        tone, lines, width = tone_of(text), [text], self.console.width
        if self.wraps and tone is not Tone.COMMAND and cell_len(text) > width:
            first, *others = self._wrap(text, max(width - 2, _NARROWEST))
            lines = [first, *(f"  {line}" for line in others)]
        return [self._paint(line, tone) for line in lines]

    def _folded(self, table: Table) -> Iterator[str]:
        headers, fold = table.headers, table.fold
        rows = [table.titles, *(list(map(self._spelt, row)) for row in table.cells())]
        widths = _widths(rows)
        least = (
            width if header[0] in ">=" else min(width, _COMFORTABLE)
            for header, width in zip(headers, widths, strict=True)
        )
        if fold is None or sum(least) + len(headers) - 1 <= self.console.width:
            yield from self._table(headers, rows, widths)
            return
        first = [row[:fold] for row in rows if any(row[1:fold])]
        yield from self._table(headers[:fold], first, _widths(first))
        yield ""
        rest = [[row[0], *row[fold:]] for row in rows if any(row[fold:])]
        yield from self._table([headers[0], *headers[fold:]], rest, _widths(rest))

    def _table(self, headers: Sequence[str], rows: _Rows, widths: list[int]) -> Iterator[str]:
        gaps = len(headers) - 1
        gap = " " * (2 if sum(widths) + 2 * gaps <= self.console.width else 1)
        soft = [i for i, header in enumerate(headers) if header[0] not in ">="]
        for _ in range(sum(widths) + gaps - self.console.width):
            widest = max(soft, key=widths.__getitem__, default=None)
            if widest is None or widths[widest] <= _NARROWEST:
                break
            widths[widest] -= 1

        def pad(piece: str, cell: str, width: int, header: str) -> str:
            spaces, piece = " " * (width - cell_len(piece)), self._paint(piece, tone_of(cell))
            return spaces + piece if header[0] == ">" else piece + spaces

        def lines(row: Sequence[str]) -> Iterator[str]:
            for pieces in zip_longest(*map(self._wrap, row, widths, strict=True), fillvalue=""):
                yield gap.join(map(pad, pieces, row, widths, headers, strict=True)).rstrip()

        yield from (self._paint(line, Tone.TITLE) for line in lines(rows[0]))
        rule = "-" if self.console.options.ascii_only else "─"
        yield self._paint(rule * (sum(widths) + len(gap) * gaps), Tone.FAINT)
        for row in rows[1:]:
            yield from lines(row)


def _widths(rows: _Rows) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def as_text(page: Page) -> str:
    return "\n".join(Screen(Console(width=120)).lines(page))
