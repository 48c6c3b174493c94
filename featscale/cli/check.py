"""`check`."""

from featscale.cli.console import start
from featscale.cli.declare import Input, Params, Picture
from featscale.options import Checked, Filter, Reading, Running, Showing, Thresholds


def check(
    data: Input,
    params: Params,
    *,
    plot: Picture = None,
    checked: Checked,
    thresholds: Thresholds,
    showing: Showing,
    rows: Filter,
    reading: Reading,
    running: Running,
) -> int:
    """Exit with 3 if data no longer looks like the training data.

    # Has the new file drifted?
    featscale check test.csv -p train.scaler.json
    # Only two columns, with a picture and a report for a pull request
    featscale check test.csv -p train.scaler.json -c age,income \\
      --plot drift.png --markdown
    """
    from featscale.cli.show import show
    from featscale.jobs.check import check
    from featscale.jobs.plot import Plot
    from featscale.report.check import draw, page

    picture = Plot.of(plot, draw)
    with start(running) as session:
        document = check(session, data, params, checked, thresholds, rows, reading, picture)
    show(document, page, showing, running.quiet and document["ok"])
    return 0 if document["ok"] else 3
