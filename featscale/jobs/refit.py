"""The guard against replacing a sidecar with one that was fitted on held-out data."""

import os
import re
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
    before, now = relative_source(old, location), relative_source(new, location)
    same = (before, old.origin.where) == (now, new.origin.where)
    if same and not (held_out and _is_namesake(old, new, location)):
        return None
    was = _describe(before, old)
    if held_out or (held_out is not None and _moved_to_held_out(old, new)):
        raise FeatscaleError(
            f"{location.name} was fitted on {was}, and {_describe(now, new)} is held out by name",
            f"To scale held-out data, use: featscale transform INPUT -p {location.name}\n"
            "To refit all the same, pass --force.",
        )
    return f"note: replaced {location.name}, which was fitted on {was}"


def _is_namesake(old: Model, new: Model, location: Location) -> bool:
    """A sidecar in a store knows only the name of a local file, as of test/a.csv or train/a.csv."""
    path = new.origin.path
    if not (location.store and path and old.profile and new.profile) or "://" in path:
        return False
    # Under a name such as test.csv, the earlier source was held out too.
    is_neutral = splits.role([os.path.basename(path)]) != "held out"
    return is_neutral and set(old.profile.mean).isdisjoint(new.profile.mean)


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
