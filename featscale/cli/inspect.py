"""`inspect`."""

from typing import Annotated

import typer

from featscale.cli.console import start
from featscale.cli.declare import Json
from featscale.options import Columns, Filter, Reading, Running


def inspect(
    subject: Annotated[str, typer.Argument(metavar="PARAMS|INPUT", help="A sidecar, or data.")],
    *,
    params: Annotated[
        str | None,
        typer.Option("-p", "--params", metavar="FILE", help="Show the data before and after this."),
    ] = None,
    as_json: Json = False,
    plot: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Also draw it: .png, .svg or .pdf (extra plot)."),
    ] = None,
    selection: Columns,
    rows: Filter,
    reading: Reading,
    running: Running,
) -> None:
    """Show data, a sidecar, or what a sidecar does to data."""
    from featscale.jobs.inspect import inspect
    from featscale.report.inspect import draw, tables
    from featscale.report.terminal import print_json, show

    with start(running) as session:
        document = inspect(session, subject, params, selection, rows, reading, plot, draw)
    if as_json:
        print_json(document)
    else:
        show(tables.page(document))
