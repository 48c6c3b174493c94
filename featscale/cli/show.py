"""A report on stdout: as tables, JSON or Markdown."""

import sys
from collections.abc import Callable
from itertools import batched
from typing import Any

import orjson
from rich.console import Console

from featscale.options import Showing
from featscale.report.markdown import as_markdown
from featscale.report.page import Page
from featscale.report.text import Screen
from featscale.report.tone import shows_colour

# NaN becomes null.
_JSON = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


def show(
    document: dict[str, Any],
    page: Callable[[dict[str, Any]], Page],
    showing: Showing,
    silent: bool = False,
) -> None:
    """`silent` leaves out the tables, but not a form that was asked for."""
    if showing.json:
        sys.stdout.buffer.write(orjson.dumps(document, option=_JSON))
    elif showing.markdown:
        sys.stdout.buffer.write(as_markdown(page(document)).encode())
    elif not silent:
        screen = Screen(Console(), shows_colour(sys.stdout), sys.stdout.isatty())
        for lines in batched(screen.lines(page(document)), 1000, strict=False):
            print("\n".join(lines))
