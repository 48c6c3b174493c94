"""`compare`."""

from typing import Annotated

import typer

from featscale.cli.console import start
from featscale.cli.declare import Json
from featscale.options import Comparing, Reading, Running


def compare(
    train: Annotated[
        str,
        typer.Argument(metavar="TRAIN", help="A file, directory or quoted glob, or - for stdin."),
    ],
    *,
    comparing: Comparing,
    as_json: Json = False,
    reading: Reading,
    running: Running,
) -> None:
    """Cross-validate the main methods against raw data (extra sklearn)."""
    from featscale.jobs.compare import compare
    from featscale.report.compare.command import fit_command
    from featscale.report.terminal import print_json

    with start(running) as session:
        found = compare(session, train, comparing, reading)
    from featscale.report.compare import table

    command = fit_command(found.source, found.result.overall.best, found.recipe, reading)
    if as_json:
        print_json(table.document(found.data, found.problem, found.result, command))
    else:
        table.show(found.data, found.problem, found.result, command)
