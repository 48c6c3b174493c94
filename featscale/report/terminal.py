"""Tables and JSON on stdout. Nothing that a user wrote is ever read as markup."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import orjson
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from featscale.errors import quote, visible

_NARROWEST = 8


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1.


def console() -> Console:
    return _Console(markup=False, highlight=False, emoji=False)


def say(text: str = "") -> None:
    """One line, not wrapped, so that it can be searched and pasted."""
    console().print(visible(text), soft_wrap=True)


def print_json(document: Any) -> None:
    """NaN becomes null."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(document, option=options))
    sys.stdout.buffer.flush()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A header that starts with > is right-aligned, and one with = is never wrapped.

    rich's own table takes a tenth of a millisecond for each cell, and there can be a million.
    """
    screen, titles = console(), [header.lstrip(">=") for header in headers]
    body = [
        list(map(visible, [name if name.strip() else quote(name), *rest])) for name, *rest in rows
    ]
    widths = [max(map(cell_len, column)) for column in zip(titles, *body, strict=True)]
    soft = [i for i, header in enumerate(headers) if header[0] not in ">="]
    for _ in range(sum(widths) + len(widths) - 1 - screen.width):
        widest = max(soft, key=widths.__getitem__, default=None)
        if widest is None or widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1

    def pad(cell: str, width: int, header: str) -> str:
        spaces = " " * (width - cell_len(cell))
        return spaces + cell if header[0] == ">" else cell + spaces

    def lines(row: Sequence[str]) -> Iterator[str]:
        cells = (
            [cell]
            if cell_len(cell) <= width
            else [line.plain.rstrip() for line in Text(cell).wrap(screen, width)]
            for cell, width in zip(row, widths, strict=True)
        )
        for line in zip_longest(*cells, fillvalue=""):
            yield " ".join(map(pad, line, widths, headers)).rstrip()

    rule = ("-" if screen.options.ascii_only else "─") * (sum(widths) + len(widths) - 1)
    screen.print("\n".join(lines(titles)), style="bold", soft_wrap=True)
    print(rule, *(line for row in body for line in lines(row)), sep="\n")


def number(value: float | None) -> str:
    """About seven characters. `--json` has every digit."""
    if value is None or math.isnan(value):
        return ""
    if 999.5 <= abs(value) < 999_999.5:
        return f"{value:.0f}"
    if 0.01 <= abs(value) < 999.5 or value == 0:
        return f"{value + 0.0:.{4 if abs(value) >= 1 else 3}g}"
    digits, _, exponent = f"{value:.1e}".partition("e")
    return f"{digits}e{int(exponent or 0)}"


def percent(share: float | None) -> str:
    if share is None or math.isnan(share):
        return ""
    return "0" if share == 0 else "<0.1%" if abs(share) < 0.0005 else f"{share:.1%}"


def sparkline(counts: Sequence[int], width: int = 12) -> str:
    bars = " ▁▂▃▄▅▆▇█" if (sys.stdout.encoding or "").lower().startswith("utf") else " .:-=+*#%"
    step = len(counts) // width
    merged = [sum(counts[i : i + step]) for i in range(0, step * width, step)]
    # Rounding up keeps a lone outlier in sight.
    most = max(*merged, 1)
    return "".join(bars[math.ceil(8 * count / most)] for count in merged)
