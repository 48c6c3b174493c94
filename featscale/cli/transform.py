"""`transform` and `inverse`."""

from typing import Annotated

import typer

from featscale.cli.console import start
from featscale.cli.declare import Config, Input, Params
from featscale.errors import UsageError
from featscale.options import Policy, Reading, Running, Undoing, Writing


def transform(
    data: Input,
    *,
    params: Annotated[
        str | None, typer.Option("-p", "--params", metavar="FILE", help="The sidecar.  [required]")
    ] = None,
    config: Config = None,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Scale data with a sidecar. It never fits."""
    if params is None:
        raise UsageError("transform needs a sidecar", "Name it with -p. `featscale fit` makes one.")
    from featscale.jobs.apply import apply_to_file

    with start(running, writing.output) as session:
        apply_to_file(session, data, params, policy, reading, writing)


def inverse(
    data: Input,
    params: Params,
    undoing: Undoing,
    writing: Writing,
    reading: Reading,
    running: Running,
) -> None:
    """Map scaled values back to their original units."""
    from featscale.jobs.apply import apply_to_file

    with start(running, writing.output) as session:
        apply_to_file(session, data, params, undoing, reading, writing)
