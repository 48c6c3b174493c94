"""`compare`."""

from typing import Annotated, Literal

import typer

from featscale.cli.declare import Json
from featscale.extras import require
from featscale.options import Reading, Recipe, Running


def compare(
    train: Annotated[
        str,
        typer.Argument(metavar="TRAIN", help="A file, directory or quoted glob, or - for stdin."),
    ],
    *,
    target: Annotated[
        str, typer.Option("-t", "--target", metavar="COLUMN", help="The column to predict.")
    ],
    task: Annotated[
        Literal["classify", "regress"] | None,
        typer.Option("--task", help="Default: decided from the target's values."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("-c", "--columns", metavar="COLS", help="Use exactly these features."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option("-x", "--exclude", metavar="COLS", help="Leave these out.")
    ] = None,
    max_rows: Annotated[
        int,
        typer.Option("--max-rows", metavar="N", min=10, help="Sample a larger input down to this."),
    ] = 2000,
    json: Json = False,
    reading: Reading,
    running: Running,
) -> None:
    """Cross-validate the main methods against raw data (extra sklearn)."""
    require("sklearn", "compare")

    from featscale.cli.console import start
    from featscale.report import compare_rows
    from featscale.report.compare_command import fit_command
    from featscale.report.compare_task import pose
    from featscale.report.terminal import print_json
    from featscale.tables.location import Location
    from featscale.tables.source import Demands

    recipe = Recipe(columns=tuple(columns or ()), exclude=tuple(exclude or ()), target=target)
    with start(running) as run:
        source = run.open(Location.of(train), reading, Demands(text=True))
        data = compare_rows.read(run, source, recipe, task, max_rows)
        problem = pose(data, task)

        # scikit-learn is slow to load, so it waits until the input has proved usable.
        from featscale.report import compare, compare_view

        result = compare.compare(problem, run.listener)
    command = fit_command(source, result.overall.best, recipe, reading)
    if json:
        print_json(compare_view.document(data, problem, result, command))
    else:
        compare_view.show(data, problem, result, command)
