"""`--help`, in panels. Typer's own give half of a narrow screen to flags and type names."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from featscale.report.tone import shows_colour

# Each panel's options, by their long names, the common ones first.
_PANELS = {
    "Columns": "target columns exclude map",
    "Method": "method scale by shared weight config task metric max-rows out-of-range unseen",
    "Limits": "max-drift max-missing-increase max-shift",
    "Reading": "where date-format force na delimiter decimal thousands encoding header "
    "header-rows no-header skip-footer",
    "Output": "output to inverse dialect table json markdown plot format suffix digits dtype",
    "Running": "quiet jobs scheduler install-completion show-completion version help",
}
_WIDEST = 110

type _Rows = list[tuple[str, str]]


def render(command: Any, context: Any) -> str:
    """A command's docstring has a summary, and below an empty line its examples."""
    coloured = shows_colour(sys.stdout)
    console = Console(color_system="standard" if coloured else None, highlight=False, markup=False)
    console.width = min(console.width, _WIDEST)
    summary, _, examples = command.help.partition("\n\n")
    parameters = [p for p in command.get_params(context) if not p.hidden]
    arguments = [p for p in parameters if p.param_type_name == "argument"]
    needed = [f"{p.opts[0]} {p.metavar}" for p in parameters if p.required and p not in arguments]
    commands = [(n, c.help.partition("\n")[0]) for n, c in getattr(command, "commands", {}).items()]
    words = [*["COMMAND"] * bool(commands), *(p.metavar for p in arguments), *needed, "[OPTIONS]"]
    panels = _panels(parameters, arguments)
    with console.capture() as captured:
        console.print(summary, end="\n\n")
        console.print(Text.assemble(("Usage: ", "bold"), " ".join([context.command_path, *words])))
        console.print()
        if commands:
            console.print(_panel("Commands", commands, max(len(name) for name, _ in commands)))
        width = max(len(flags) for rows in panels.values() for flags, _ in rows)
        for title, rows in panels.items():
            if rows:
                console.print(_panel(title, rows, width))
            if title == "Method" and command.name in ("fit", "fit-transform"):
                console.print(_panel("Steps", list(_steps()), width))
        console.print(Text("\nExamples:", "bold"))
        for line in examples.splitlines():
            console.print(f"  {line}", style="dim" if line[0] == "#" else "", soft_wrap=True)
    return re.sub(r" +$", "", captured.get(), flags=re.M)


def _panels(parameters: Sequence[Any], arguments: Sequence[Any]) -> dict[str, _Rows]:
    options = {
        next(flag for flag in p.opts if flag.startswith("--")).removeprefix("--"): p
        for p in parameters
        if p not in arguments
    }
    panels = {
        title: [_row(options.pop(name)) for name in names.split() if name in options]
        for title, names in _PANELS.items()
    }
    # What no panel names, such as the sidecar, stands with the arguments.
    files = [*((p.metavar, p.help) for p in arguments), *map(_row, options.values())]
    return {"Files": files, **panels}


def _row(option: Any) -> tuple[str, str]:
    flags = ", ".join(sorted(option.opts[:2], key=len))
    indent = "    " * flags.startswith("--")
    return indent + flags + f" {option.metavar}" * bool(option.metavar), option.help


def _steps() -> Iterator[tuple[str, str]]:
    from featscale.steps.table import AUTO, METHODS, NONE

    yield from ((method.usage, method.summary) for method in METHODS.values() if method.summary)
    yield AUTO, "Picks each column's steps. It may end a chain."
    yield NONE, "Leaves the columns alone."
    others = (method.usage for method in METHODS.values() if not method.summary)
    yield "", f"Also {', '.join(others)}."


def _panel(title: str, rows: Iterable[tuple[str, str]], width: int) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", width=width, no_wrap=True)
    table.add_column(overflow="fold")
    for flags, text in rows:
        table.add_row(Text(flags), Text(text))
    heading = Text(title, "bold not dim")
    return Panel(table, title=heading, title_align="left", border_style="dim")
