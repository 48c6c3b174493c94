"""Write docs/commands.md from the output of `--help`."""

import io
from contextlib import redirect_stdout
from pathlib import Path

from featscale.cli.main import COMMANDS, build

PAGE = Path(__file__).with_name("commands.md")


def help_text(*command):
    with redirect_stdout(io.StringIO()) as text:
        build(args := [*command, "--help"])(
            args, "featscale", standalone_mode=False, terminal_width=100
        )
    return f"```text\n{text.getvalue()}```\n"


def page():
    top = f"# Commands\n\nGenerated from `--help` by `make docs`.\n\n{help_text()}"
    return "\n".join([top, *(f"## {name}\n\n{help_text(name)}" for name in COMMANDS)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
