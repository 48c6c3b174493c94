"""`check`: does a file still look like the training data?"""

from typing import Any

from featscale.jobs import sidecar_file
from featscale.jobs.check.columns import measure
from featscale.jobs.session import Session
from featscale.options import Reading, Thresholds
from featscale.tables.location import Location


def check(
    session: Session, data: str, params: str, thresholds: Thresholds, reading: Reading
) -> dict[str, Any]:
    """The document that `--json` prints."""
    model = sidecar_file.load(Location.of(params))
    return measure(session.open(data, reading, model, passes=False), model, thresholds)
