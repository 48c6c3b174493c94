"""`transform` and `inverse`."""

from featscale.cli.console import start
from featscale.cli.declare import Input, Params
from featscale.options import Policy, Reading, Running, Undoing, Writing


def transform(
    data: Input,
    params: Params,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Scale data with a sidecar. It never fits."""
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
    """Map scaled values back to their original units."""
    from featscale.jobs.apply import apply_to_file

    with start(running, writing.output) as session:
        apply_to_file(session, data, params, undoing, reading, writing)
