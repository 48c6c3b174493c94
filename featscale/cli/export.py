"""`export`."""

from typing import Annotated

import typer

from featscale.options import Exporting


def export(
    params: Annotated[str, typer.Argument(metavar="PARAMS", help="The sidecar.")],
    exporting: Exporting,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", hidden=True)] = False,
) -> None:
    """Write a sidecar as an SQL query that does what transform does."""
    from featscale.jobs.export import export

    export(params, exporting)
