"""The path of the training data, which a sidecar stores as seen from its own folder."""

import os
import posixpath
from dataclasses import replace

from featscale.errors import as_utf8
from featscale.fitting import splits
from featscale.model.model import Model
from featscale.tables.location import Location


def relative_source(model: Model, location: Location, held_out: bool = False) -> str | None:
    path = model.origin.path
    if path is None:
        return None
    if "://" in path:
        together = location.store and path.split("/")[:3] == location.name.split("/")[:3]
        return posixpath.relpath(path, posixpath.dirname(location.name)) if together else path
    if location.store:
        # No path leads here from a store, but test/a.csv must not pass for train/a.csv.
        above, name = os.path.basename(os.path.dirname(path)), os.path.basename(path)
        return as_utf8(f"{above}/{name}" if held_out and not splits.role([name]) else name)
    folder = os.path.dirname(location.address) if location.descriptor is None else os.getcwd()
    try:
        return as_utf8(os.path.relpath(path, folder).replace(os.sep, "/"))
    except ValueError:  # Another drive, on Windows.
        return as_utf8(os.path.basename(path))


def with_full_source(model: Model, location: Location) -> Model:
    """Undo `relative_source`, for a model that was read from `location`."""
    path = model.origin.path
    if path is not None and "://" not in path:
        folder = posixpath.dirname(location.path if location.store else location.address)
        scheme = location.name.partition("://")[0] + "://" if location.store else ""
        path = scheme + posixpath.normpath(posixpath.join(folder, path))
    return replace(model, origin=replace(model.origin, path=path))
