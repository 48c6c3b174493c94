"""Write docs/commands.md from the output of `--help`."""

import io
import os
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

from featscale.cli.main import COMMANDS, run

PAGE = Path(__file__).with_name("commands.md")


def help_text(*command):
    with redirect_stdout(io.StringIO()) as text, patch.dict(os.environ, COLUMNS="100"):
        run([*command, "--help"])
    return f"```text\n{text.getvalue()}```\n"


def page():
    top = f"# Commands\n\nGenerated from `--help` by `make docs`.\n\n{help_text()}"
    return "\n".join([top, *(f"## {name}\n\n{help_text(name)}" for name in COMMANDS)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
