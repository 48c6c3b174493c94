"""`check`."""

from featscale.cli.console import start
from featscale.cli.declare import Input, Json, Params
from featscale.options import Filter, Reading, Running, Thresholds


def check(
    data: Input,
    params: Params,
    *,
    as_json: Json = False,
    thresholds: Thresholds,
    rows: Filter,
    reading: Reading,
    running: Running,
) -> int:
    """Exit with 3 if data no longer looks like the training data."""
    from featscale.jobs.check import check
    from featscale.report.check import page
    from featscale.report.terminal import print_json, show

    with start(running) as session:
        document = check(session, data, params, thresholds, rows, reading)
    if as_json:
        print_json(document)
    elif not (running.quiet and document["ok"]):
        show(page(document))
    return 0 if document["ok"] else 3
