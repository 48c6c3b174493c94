"""`check`: does a file still look like the training data?"""

from typing import Any

from featscale.jobs import sidecar_file
from featscale.jobs.check.columns import measure
from featscale.jobs.session import Session
from featscale.model.model import Model
from featscale.options import Filter, Reading, Thresholds
from featscale.scan.notation import where_of


def check(
    session: Session,
    data: Any,
    params: str | Model,
    thresholds: Thresholds,
    rows: Filter,
    reading: Reading,
) -> dict[str, Any]:
    """The document that `--json` prints."""
    model = sidecar_file.model_of(params)
    scan = session.open(data, reading, model, passes=False, decodes=bool(rows.where))
    return measure(scan, model, thresholds, where_of(rows, scan.source))
