"""A report as lines and tables, before it is text, Markdown or HTML."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from featscale.errors import quote, visible
from featscale.report.tone import Toned


class Table(NamedTuple):
    # One that starts with > is right-aligned, and one with = is never wrapped.
    headers: Sequence[str]
    rows: Iterable[Sequence[str]]
    # On a narrow screen, the columns from this one on become a second table.
    fold: int | None = None

    @property
    def titles(self) -> list[str]:
        return [header.lstrip(">=") for header in self.headers]

    def cells(self) -> list[list[str]]:
        named = ([name if name.strip() else quote(name), *rest] for name, *rest in self.rows)
        return [list(map(printable, row)) for row in named]


type Page = Iterator[str | Table]


def printable(text: str) -> str:
    """`visible`, but it keeps the tone."""
    return text.tone(visible(text)) if isinstance(text, Toned) else visible(text)
