"""`export`."""

from typing import Annotated

import typer

from featscale.options import Exporting


def export(
    params: Annotated[str, typer.Argument(metavar="PARAMS", help="The sidecar.")],
    exporting: Exporting,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", hidden=True)] = False,
) -> None:
    """Write a sidecar as SQL, a Python module or an ONNX graph (extra onnx)."""
    from featscale.jobs.export import export

    export(params, exporting)
