"""`check`."""

from typing import Annotated

import typer

from featscale.cli.declare import Input, Json, Params
from featscale.options import Reading, Running


def check(
    data: Input,
    params: Params,
    *,
    as_json: Json = False,
    max_drift: Annotated[
        float,
        typer.Option(
            min=0, max=1, metavar="D", help="The largest Kolmogorov-Smirnov distance that passes."
        ),
    ] = 0.1,
    max_missing_increase: Annotated[
        float,
        typer.Option(
            min=0, max=1, metavar="SHARE", help="The largest rise in the missing share that passes."
        ),
    ] = 0.05,
    reading: Reading,
    running: Running,
) -> None:
    """Exit with 3 if data no longer looks like the training data."""
    from featscale.cli.console import start
    from featscale.engine import sidecars
    from featscale.engine.binding import reading_for
    from featscale.report import drift, drift_view
    from featscale.report.terminal import print_json
    from featscale.tables.location import Location
    from featscale.tables.source import Demands

    model = sidecars.load(Location.of(params))
    with start(running) as run:
        source = run.open(
            Location.of(data), reading_for(model, reading), Demands(False, bool(model.by), model)
        )
        document = drift.check(run, source, model, max_drift, max_missing_increase)
    if as_json:
        print_json(document)
    elif not (running.quiet and document["ok"]):
        drift_view.show(document)
    if not document["ok"]:
        raise typer.Exit(3)
