"""`compare`."""

from typing import Annotated

from featscale.cli.console import start
from featscale.cli.declare import DATA, Argument
from featscale.options import Comparing, Reading, Running, Showing


def compare(
    train: Annotated[str, Argument("TRAIN", DATA)],
    *,
    comparing: Comparing,
    showing: Showing,
    reading: Reading,
    running: Running,
) -> None:
    """Cross-validate methods against raw data, to find the best.

    # Try the usual methods. This needs the sklearn extra
    featscale compare train.csv -t defaulted
    # Your own candidates and metric
    featscale compare train.csv -t defaulted -m auto -m squash --metric roc_auc
    """
    from featscale.cli.show import show
    from featscale.jobs.compare import compare

    with start(running) as session:
        found = compare(session, train, comparing, reading)
    from featscale.report.compare import table  # It loads scikit-learn, which `compare` asks for.

    show(table.document(found, reading), table.page, showing)
