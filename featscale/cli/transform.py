"""`transform` and `inverse`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from featscale.cli.declare import Input, Params
from featscale.errors import UsageError
from featscale.options import Policy, Reading, Running, Unseen, Writing


def transform(
    data: Input,
    params: Params,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Scale data with a sidecar. It never fits."""
    _apply(data, params, writing, policy, reading, running, None)


def inverse(
    data: Input,
    params: Params,
    *,
    columns: Annotated[
        list[str] | None,
        typer.Option("-c", "--columns", metavar="COLS", help="Only these fitted columns."),
    ] = None,
    maps: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FILE_COLUMN=FITTED_COLUMN",
            help="Treat a column, such as predictions, as a fitted one.",
        ),
    ] = None,
    unseen: Annotated[Unseen, typer.Option("--unseen", help="As in transform.")] = "error",
    writing: Writing,
    reading: Reading,
    running: Running,
) -> None:
    """Map scaled values back to their original units."""
    _apply(
        data, params, writing, Policy(unseen=unseen), reading, running, (columns or (), maps or ())
    )


def _apply(
    data: str,
    params: str,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
    undo: tuple[Sequence[str], Sequence[str]] | None,
) -> None:
    from featscale.cli.console import start
    from featscale.engine import guards, sidecars
    from featscale.engine.binding import bind, bind_inverse, reading_for
    from featscale.engine.outputs import staged_output, stated_format
    from featscale.engine.tally import tell
    from featscale.engine.transform import transform
    from featscale.tables.location import Location
    from featscale.tables.source import Demands
    from featscale.tables.staging import commit

    if data == params == "-":
        raise UsageError("the data and the sidecar cannot both come from stdin")
    parquet = stated_format(writing) == "parquet"
    model = sidecars.load(Location.of(params))
    with start(running, writing.output) as run:
        demands = Demands(parquet, parquet or bool(model.by), model)
        source = run.open(Location.of(data), reading_for(model, reading), demands)
        guards.check_outputs(source, [Location.of(params)], [Location.of(writing.output, "stdout")])
        if undo is None:
            binding = bind(model, source.names, policy)
        else:
            binding = bind_inverse(model, source.names, policy, *undo)
        with staged_output(run, source, writing) as output:
            tally = transform(run, source, binding, writing, output)
            commit(output)
        tell(run, binding, tally, output.location)
