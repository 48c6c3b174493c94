"""`check`: does a file still look like the training data?"""

from typing import Any

from featscale.apply.match import scaled_among
from featscale.errors import UsageError
from featscale.jobs import sidecar_file
from featscale.jobs.check.columns import measure
from featscale.jobs.plot import MOST_PLOTTED, Plot
from featscale.jobs.session import Session
from featscale.model.model import Model
from featscale.options import Checked, Filter, Reading, Thresholds
from featscale.scan.notation import where_of


def check(
    session: Session,
    data: Any,
    params: str | Model,
    checked: Checked,
    thresholds: Thresholds,
    rows: Filter,
    reading: Reading,
    plot: Plot | None,
) -> dict[str, Any]:
    """The document that `--json` prints."""
    read, model = sidecar_file.locations(data, params), sidecar_file.model_of(params)
    features = _chosen(model, checked)
    scan = session.open(data, reading, model, passes=False, decodes=bool(rows.where))
    document = measure(scan, model, features, thresholds, where_of(rows, scan.source), bool(plot))
    # With no column to draw, the report says why, and its exit code must not be lost.
    if plot and (columns := document["columns"]):
        if len(columns) > MOST_PLOTTED:
            columns = sorted(columns, key=lambda c: (c["ok"], -c["drift"]["value"]))
        plot.save(document["source"], columns, scan.source, read, session.listener)
    return document


def _chosen(model: Model, checked: Checked) -> list[str]:
    """The target is checked only if it is named outright."""
    trained = model.trained
    named, excluded = trained.select(checked.columns), trained.select(checked.exclude)
    wanted = scaled_among(model, named) if checked.columns else model.features
    chosen = [n for n in wanted if n not in excluded and (n != model.target or named[n])]
    if not chosen and (checked.columns or checked.exclude):
        raise UsageError("-c and -x leave no scaled column to check")
    return chosen
