"""`fit` and `fit-transform`."""

from typing import Annotated

import typer

from featscale.cli.console import start
from featscale.cli.declare import Config
from featscale.options import Policy, Reading, Recipe, Running, Writing

Train = Annotated[
    list[str],
    typer.Argument(metavar="TRAIN", help="One file, directory or quoted glob, or - for stdin."),
]
_SIDECAR = "The sidecar to write. Default: NAME.scaler.json beside TRAIN."


def method_help() -> str:
    from featscale.steps.table import METHODS

    return "\n".join(
        [
            "\b",  # This keeps Click from rewrapping the paragraph.
            "A CHAIN is steps joined by +, such as log1p+standard. The steps:",
            *(f"  {method.usage:24} {method.summary}" for method in METHODS.values()),
            "auto picks steps for each column, alone or last in a chain. none leaves them alone.",
        ]
    )


def fit(
    train: Train,
    *,
    params: Annotated[
        str | None, typer.Option("-p", "--params", "-o", "--output", metavar="FILE", help=_SIDECAR)
    ] = None,
    config: Config = None,
    recipe: Recipe,
    reading: Reading,
    running: Running,
) -> None:
    """Learn a scaler from training data and save it as a sidecar."""
    from featscale.jobs.fit import fit_and_save

    with start(running) as session:
        fit_and_save(session, train, params, recipe, reading)


def fit_transform(
    train: Train,
    *,
    params: Annotated[
        str | None, typer.Option("-p", "--params", metavar="FILE", help=_SIDECAR)
    ] = None,
    config: Config = None,
    recipe: Recipe,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Fit on training data, save the sidecar, and write that data scaled."""
    from featscale.jobs.fit import fit_and_save

    with start(running, writing.output) as session:
        fit_and_save(session, train, params, recipe, reading, (writing, policy))
