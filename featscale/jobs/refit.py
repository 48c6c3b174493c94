"""The guard against replacing a sidecar with one that was fitted on held-out data."""

import re
import shlex
from itertools import takewhile

from featscale.errors import FeatscaleError
from featscale.fitting import splits
from featscale.jobs.source_path import relative_source
from featscale.model.model import Model
from featscale.tables.location import Location


def check_refit(
    old: Model | None, new: Model, location: Location, held_out: bool | None
) -> str | None:
    """Refuse a refit on held-out data. Returns a note if the source differs.

    `held_out` is what the fit made of its source, or None under `--force`.
    """
    if old is None:
        return None
    before, now = relative_source(old, location), relative_source(new, location, bool(held_out))
    if (before, old.origin.where) == (now, new.origin.where):
        return None
    was = _describe(before, old)
    if held_out or (held_out is not None and _moved_to_held_out(old, new)):
        raise FeatscaleError(
            f"{location.name} was fitted on {was}, and {_describe(now, new)} is held out by name "
            "or label",
            "To scale held-out data, use: "
            f"featscale transform INPUT -p {shlex.quote(location.name)}\n"
            "To refit all the same, pass --force.",
        )
    return f"note: replaced {location.name}, which was fitted on {was}"


def _moved_to_held_out(old: Model, new: Model) -> bool:
    """By the part of the path that has changed, so that a project may lie below `test/`."""
    if old.origin.path is None or new.origin.path is None:
        return False
    before, now = (re.split(r"[/\\]", path) for path in (old.origin.path, new.origin.path))
    shared = len(list(takewhile(bool, map(str.__eq__, before, now, strict=False))))
    return splits.role(now[shared:], splits.role(before[shared:]) == "train") == "held out"


def _describe(path: str | None, model: Model) -> str:
    if model.profile is None:
        return "data given to scikit-learn"
    rows = "".join(f" where {condition}" for condition in model.origin.where)
    return (path or "a pipe or a DataFrame") + rows
