"""`export`."""

from typing import Annotated

import typer

from featscale.options import Exporting


def export(
    params: Annotated[str, typer.Argument(metavar="PARAMS", help="The sidecar.")],
    exporting: Exporting,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", hidden=True)] = False,
) -> None:
    """Write a sidecar as SQL, a Python module or an ONNX graph.

    # A Python module that needs only the standard library
    featscale export train.scaler.json -o scale.py
    # A query for PostgreSQL
    featscale export train.scaler.json --dialect postgres --table sales
    # An ONNX graph, which needs the onnx extra
    featscale export train.scaler.json -o scale.onnx
    """
    from featscale.jobs.export import export

    export(params, exporting)
