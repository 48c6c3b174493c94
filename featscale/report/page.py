"""A report as lines and tables, and how those look as text and as HTML."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from featscale.errors import quote, visible

_NARROWEST = 8


class Table(NamedTuple):
    # One that starts with > is right-aligned, and one with = is never wrapped.
    headers: Sequence[str]
    rows: Iterable[Sequence[str]]

    @property
    def titles(self) -> list[str]:
        return [header.lstrip(">=") for header in self.headers]

    def cells(self) -> list[list[str]]:
        named = ([name if name.strip() else quote(name), *rest] for name, *rest in self.rows)
        return [list(map(visible, row)) for row in named]


type Page = Iterator[str | Table]


def lay_out(table: Table, screen: Console) -> tuple[str, str]:
    """The head and the rest. rich's own table takes 0.1 ms a cell, and there can be a million."""
    headers, body = table.headers, table.cells()
    widths = [max(map(cell_len, column)) for column in zip(table.titles, *body, strict=True)]
    soft = [i for i, header in enumerate(headers) if header[0] not in ">="]
    for _ in range(sum(widths) + len(widths) - 1 - screen.width):
        widest = max(soft, key=widths.__getitem__, default=None)
        if widest is None or widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1

    def wrap(cell: str, width: int) -> list[str]:
        if cell_len(cell) <= width:
            return [cell]
        return [line.plain.rstrip() for line in Text(cell).wrap(screen, width)]

    def pad(cell: str, width: int, header: str) -> str:
        spaces = " " * (width - cell_len(cell))
        return spaces + cell if header[0] == ">" else cell + spaces

    def lines(row: Sequence[str]) -> str:
        wrapped = zip_longest(*map(wrap, row, widths, strict=True), fillvalue="")
        return "\n".join(
            " ".join(map(pad, line, widths, headers, strict=True)).rstrip() for line in wrapped
        )

    rule = ("-" if screen.options.ascii_only else "─") * (sum(widths) + len(widths) - 1)
    return lines(table.titles), "\n".join([rule, *map(lines, body)])


def as_text(page: Page) -> str:
    screen = Console(width=100)
    parts = ([visible(part)] if isinstance(part, str) else lay_out(part, screen) for part in page)
    return "\n".join(line for lines in parts for line in lines)


def as_html(page: Page) -> str:
    """The classes keep a notebook from reading a name between two $ signs as a formula."""
    parts = (f"<p>{escape(visible(p))}</p>" if isinstance(p, str) else _html(p) for p in page if p)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _html(table: Table) -> str:
    sides = ["right" if header[0] == ">" else "left" for header in table.headers]

    def row(tag: str, cells: Sequence[str]) -> str:
        styled = (
            f'<{tag} style="text-align: {side}; white-space: pre-wrap">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(styled)}</tr>"

    body = "".join(row("td", cells) for cells in table.cells())
    return f"<table><thead>{row('th', table.titles)}</thead><tbody>{body}</tbody></table>"
