"""A page as HTML, for notebooks."""

from collections.abc import Sequence
from html import escape

from featscale.errors import visible
from featscale.report.page import Page, Table


def as_html(page: Page) -> str:
    """The classes keep a notebook from reading a name between two $ signs as a formula."""
    parts = (f"<p>{escape(visible(p))}</p>" if isinstance(p, str) else _table(p) for p in page if p)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(table: Table) -> str:
    sides = ["right" if header[0] == ">" else "left" for header in table.headers]

    def row(tag: str, cells: Sequence[str]) -> str:
        styled = (
            f'<{tag} style="text-align: {side}; white-space: pre-wrap">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(styled)}</tr>"

    body = "".join(row("td", cells) for cells in table.cells())
    return f"<table><thead>{row('th', table.titles)}</thead><tbody>{body}</tbody></table>"
