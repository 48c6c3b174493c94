"""`inspect`."""

from typing import Annotated

from featscale.cli.console import start
from featscale.cli.declare import Argument, Option, Picture
from featscale.options import Columns, Filter, Reading, Running, Showing


def inspect(
    subject: Annotated[str, Argument("PARAMS|INPUT", "A sidecar, or data.")],
    *,
    params: Annotated[
        str | None, Option("-p --params", "FILE", "Show the data before and after this.")
    ] = None,
    plot: Picture = None,
    selection: Columns,
    showing: Showing,
    rows: Filter,
    reading: Reading,
    running: Running,
) -> None:
    """Show data, a sidecar, or what a sidecar does to data.

    # What is in this file, and what would fit scale?
    featscale inspect train.csv -t defaulted
    # The parameters in a sidecar
    featscale inspect train.scaler.json
    # Before and after scaling, with a picture
    featscale inspect test.csv -p train.scaler.json --plot scaling.png
    """
    from featscale.cli.show import show
    from featscale.jobs.inspect import inspect
    from featscale.jobs.plot import Plot
    from featscale.report.inspect import draw, page

    picture = Plot.of(plot, draw)
    with start(running) as session:
        document = inspect(session, subject, params, selection, rows, reading, picture)
    show(document, page, showing)
