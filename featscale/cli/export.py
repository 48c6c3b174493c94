"""`export`."""

from typing import Annotated

from featscale.cli.declare import Argument, Option
from featscale.options import Exporting


def export(
    params: Annotated[str, Argument("PARAMS", "The sidecar.")],
    exporting: Exporting,
    quiet: Annotated[bool, Option("-q --quiet", None, None)] = False,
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
