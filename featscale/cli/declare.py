"""What a command takes beside the groups of `featscale.options`.

These stand for Typer's own, so that the process which does the work need not import Typer.
"""

from typing import Annotated, NamedTuple


class Argument(NamedTuple):
    metavar: str
    help: str


class Option(NamedTuple):
    flags: str
    metavar: str | None
    # Without it, the option is hidden.
    help: str | None


DATA = "A file, a folder, a quoted glob, or - for stdin."

Input = Annotated[str, Argument("INPUT", DATA)]
Params = Annotated[str, Option("-p --params", "FILE", "The sidecar, as saved by fit.")]
Config = Annotated[str | None, Option("--config", "FILE", "Take options from this TOML file.")]
Picture = Annotated[
    str | None, Option("--plot", "FILE", "Also draw it: .png, .svg or .pdf (extra plot).")
]
