"""`transform` and `inverse`."""

from typing import Annotated

from featscale.cli.console import start
from featscale.cli.declare import Config, Input, Option, Params
from featscale.errors import UsageError
from featscale.options import Policy, Reading, Running, Undoing, Writing


def transform(
    data: Input,
    *,
    params: Annotated[
        str | None, Option("-p --params", "FILE", "The sidecar, as saved by fit. It is required.")
    ] = None,
    config: Config = None,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Scale data with a sidecar. It never fits.

    # Scale the test data by what was learnt from the training data
    featscale transform test.csv -p train.scaler.json -o test.scaled.csv
    # In a pipe, with values kept inside the training range
    cat test.csv | featscale transform - -p train.scaler.json --out-of-range clip
    """
    if params is None:
        raise UsageError("transform needs a sidecar", "Name it with -p. `featscale fit` makes one.")
    from featscale.jobs.apply import apply_to_file

    with start(running, writing.output) as session:
        apply_to_file(session, data, params, policy, reading, writing)


def inverse(
    data: Input,
    params: Params,
    undoing: Undoing,
    writing: Writing,
    reading: Reading,
    running: Running,
) -> None:
    """Map scaled values back to their original units.

    # Undo transform
    featscale inverse test.scaled.csv -p train.scaler.json -o back.csv
    # Turn a model's predictions of a scaled column into prices
    featscale inverse predictions.csv -p train.scaler.json --map predicted=price
    """
    from featscale.jobs.apply import apply_to_file

    with start(running, writing.output) as session:
        apply_to_file(session, data, params, undoing, reading, writing)
