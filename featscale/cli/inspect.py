"""`inspect`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from featscale.cli.declare import Json
from featscale.errors import FeatscaleError, UsageError, plural
from featscale.extras import require
from featscale.names import Names
from featscale.options import Policy, Reading, Running, Selection

if TYPE_CHECKING:
    from featscale.engine.run import Run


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
    selection: Selection,
    reading: Reading,
    running: Running,
) -> None:
    """Show data, a sidecar, or what a sidecar does to data."""
    from dataclasses import asdict

    from featscale.cli.console import start
    from featscale.engine import guards, sidecars
    from featscale.engine.binding import bind, reading_for
    from featscale.options import Recipe
    from featscale.report import inspect_view
    from featscale.report.describe_data import describe_data
    from featscale.report.describe_effect import describe_effect
    from featscale.report.describe_model import describe_model, describe_profile
    from featscale.report.terminal import print_json
    from featscale.tables.location import Location
    from featscale.tables.source import Demands

    if plot is not None:
        if not plot.lower().endswith((".png", ".svg", ".pdf")):
            raise UsageError("--plot takes a file that ends in .png, .svg or .pdf")
        require("plot", "--plot")
    place, source = Location.of(subject), None
    with start(running) as run:
        if sidecars.is_sidecar(place):
            if params is not None:
                raise UsageError(
                    "-p goes with data", "For example: inspect test.csv -p scaler.json"
                )
            model = sidecars.load(place)
            document = describe_model(model, sidecars.relative_source(model, place))
            drawn = describe_profile(model) if plot else []
        elif params is not None:
            model = sidecars.load(Location.of(params))
            source = run.open(
                place, reading_for(model, reading), Demands(True, bool(model.by), model)
            )
            document = describe_effect(run, source, bind(model, source.names, Policy()))
            drawn = document["columns"]
        else:
            source = run.open(place, reading, Demands())
            document = describe_data(run, source, Recipe(**asdict(selection)))
            drawn = [c | {"before": c["statistics"]} for c in document["columns"] if c["scaled"]]

        if document["kind"] != "data":
            names = source.names if source else Names(model.origin.columns, place.name)
            shown = set(names.select(selection.columns) or names.names)
            shown -= set(names.select(selection.exclude))
            document["columns"] = [c for c in document["columns"] if c["name"] in shown]
            drawn = [column for column in drawn if column["name"] in shown]
        if plot is not None:
            guards.check_outputs(
                source, [place, Location.of(params or subject)], [Location.of(plot)]
            )
            _plot(run, plot, place.name if source else f"{place.name}: the training profile", drawn)
    if as_json:
        print_json(document)
    else:
        inspect_view.show(document)


def _plot(run: "Run", path: str, title: str, columns: list[dict[str, Any]]) -> None:
    from featscale.report.plot import MOST_COLUMNS, draw
    from featscale.tables.location import Location
    from featscale.tables.staging import StagedFile, commit

    # matplotlib cannot place an axis that reaches the largest floats.
    columns = [c for c in columns if (s := c["before"]) and max(s["max"], -s["min"]) < 1e305]
    if not columns:
        raise FeatscaleError("there is no column to plot", "-c names columns.")
    with StagedFile(Location.of(path)) as staged:
        staged.write(draw(title, columns[:MOST_COLUMNS], path[-3:].lower()))
        commit(staged)
    shown = plural(min(len(columns), MOST_COLUMNS), "column")
    more = f" of {len(columns):,} (-c picks others)" * (len(columns) > MOST_COLUMNS)
    run.listener.note(f"drew {shown}{more} in {staged.location.name}")
