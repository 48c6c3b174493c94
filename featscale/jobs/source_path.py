"""The path of the training data, which a sidecar stores as seen from its own folder."""

import os
import posixpath
import re

from featscale.errors import as_utf8
from featscale.model.model import Model
from featscale.tables.location import Location


def relative_source(model: Model, location: Location) -> str | None:
    path = model.origin.path
    if path is None:
        return None
    if "://" in path:
        together = location.store and path.split("/")[:3] == location.name.split("/")[:3]
        return posixpath.relpath(path, posixpath.dirname(location.name)) if together else path
    is_local = location.descriptor is None and not location.store
    try:
        path = os.path.relpath(path, os.path.dirname(location.address) if is_local else None)
    except ValueError:  # Another drive, on Windows.
        path = os.path.basename(path)
    path = as_utf8(path.replace(os.sep, "/"))
    # No way leads up and out of a bucket, but the folders still tell train/a.csv from test/a.csv.
    return re.sub(r"^(\.\./)+", "", path) if location.store else path


def full_source(path: str | None, location: Location) -> str | None:
    """Undo `relative_source`."""
    if path is None or "://" in path:
        return path
    folder = posixpath.dirname(location.path if location.store else location.address)
    scheme = location.name.partition("://")[0] + "://" if location.store else ""
    return scheme + posixpath.normpath(posixpath.join(folder, path))
