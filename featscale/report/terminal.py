"""Tables and JSON on stdout. Nothing that a user wrote is ever read as markup."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import orjson
from rich.console import Console

from featscale.errors import visible
from featscale.report.page import Page, Table, lay_out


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


def print_table(table: Table) -> None:
    head, rest = lay_out(table, screen := console())
    screen.print(head, style="bold", soft_wrap=True)
    print(rest)


def show(page: Page) -> None:
    for part in page:
        if isinstance(part, str):
            say(part)
        else:
            print_table(part)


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
    bars = (
        " ▁▂▃▄▅▆▇█" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else " .:-=+*#%"
    )
    step = len(counts) // width
    merged = [sum(counts[i : i + step]) for i in range(0, step * width, step)]
    # Rounding up keeps a lone outlier in sight.
    most = max(*merged, 1)
    return "".join(bars[math.ceil(8 * count / most)] for count in merged)
