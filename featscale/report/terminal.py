"""Tables and JSON on stdout. Nothing that a user wrote is ever read as markup."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from featscale.errors import quote, visible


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
    """A header that starts with > is right-aligned, and one with = is never wrapped."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for header in headers:
        table.add_column(
            header.lstrip(">="),
            justify="right" if header[0] == ">" else "left",
            no_wrap=header[0] in ">=",
            overflow="fold",
        )
    for name, *cells in rows:
        table.add_row(*(Text(visible(c)) for c in [name if name.strip() else quote(name), *cells]))
    console().print(table)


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
    bars = " .:-=+*#%" if console().options.ascii_only else " ▁▂▃▄▅▆▇█"
    step = len(counts) // width
    merged = [sum(counts[i : i + step]) for i in range(0, step * width, step)]
    # Rounding up keeps a lone outlier in sight.
    return "".join(bars[math.ceil(8 * count / max(*merged, 1))] for count in merged)
