"""`fit` and `fit-transform`."""

from typing import Annotated

from featscale.cli.console import start
from featscale.cli.declare import DATA, Argument, Config, Option
from featscale.options import Policy, Reading, Recipe, Running, Writing

Train = Annotated[list[str], Argument("TRAIN", DATA)]
_SIDECAR = "The sidecar to write. Default: NAME.scaler.json beside TRAIN."


def fit(
    train: Train,
    *,
    params: Annotated[str | None, Option("-p --params -o --output", "FILE", _SIDECAR)] = None,
    config: Config = None,
    recipe: Recipe,
    reading: Reading,
    running: Running,
) -> None:
    """Learn a scaler from training data, and save it as a sidecar.

    # Standardise every numeric column but the label
    featscale fit train.csv -t defaulted
    # Another method, and a chain of its own for two columns
    featscale fit train.csv -m robust -s income,price=log+standard -p scaler.json
    # Only some rows, and separate parameters for each group
    featscale fit train.csv --where 'customer_id<1300' --by region -p scaler.json
    """
    from featscale.jobs.fit import fit_and_save

    with start(running) as session:
        fit_and_save(session, train, params, recipe, reading)


def fit_transform(
    train: Train,
    *,
    params: Annotated[str | None, Option("-p --params", "FILE", _SIDECAR)] = None,
    config: Config = None,
    recipe: Recipe,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Fit, and also write the training data scaled.

    # Scale the training data, and keep train.scaler.json for other files
    featscale fit-transform train.csv -t defaulted -o train.scaled.csv
    # Fill the gaps, let auto pick the steps, and write Parquet
    featscale fit-transform train.csv -m fill:median+auto -o train.scaled.parquet
    """
    from featscale.jobs.fit import fit_and_save

    with start(running, writing.output) as session:
        fit_and_save(session, train, params, recipe, reading, (writing, policy))
