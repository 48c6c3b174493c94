"""Sidecars as files: where they go, and what they may replace."""

import os
import re

from featscale.errors import FeatscaleError, UsageError
from featscale.fitting.learn import Fitted
from featscale.jobs.refit import check_refit
from featscale.jobs.source_path import relative_source, with_full_source
from featscale.model import sidecar
from featscale.model.model import Model
from featscale.tables import dataset
from featscale.tables.compression import split_suffix
from featscale.tables.location import Location, Status
from featscale.tables.output import is_data_name
from featscale.tables.source import Source
from featscale.tables.staging import StagedFile, commit

MOST_SIDECAR_BYTES = 512 << 20


class SidecarFile(StagedFile):
    """A place for a sidecar. Anything there that may not be replaced is refused at once."""

    def __init__(self, location: Location) -> None:
        self._stamp = _stamp(location)
        self._old = _earlier(location, self._stamp)
        super().__init__(location)

    def check(self, fitted: Fitted) -> str | None:
        """`check_refit` against what is there now, which another run may have saved meanwhile."""
        if (stamp := _stamp(self.location)) != self._stamp:
            self._stamp, self._old = stamp, _earlier(self.location, stamp)
        return check_refit(self._old, fitted.model, self.location, fitted.held_out)

    def stage(self, fitted: Fitted) -> list[str]:
        """Returns what to tell the user once it is committed."""
        replaced = self.check(fitted)
        source = relative_source(fitted.model, self.location, bool(fitted.held_out))
        data = sidecar.dumps(fitted.model, source)
        if len(data) > MOST_SIDECAR_BYTES:
            raise FeatscaleError(
                f"the sidecar would pass the limit of {MOST_SIDECAR_BYTES >> 20} MB"
            )
        self.write(data)
        return [*fitted.summary, *filter(None, [replaced]), f"saved {self.location.name}"]


def save(fitted: Fitted, location: Location) -> None:
    with SidecarFile(location) as staged:
        staged.stage(fitted)
        commit(staged)


def default_location(source: Source) -> Location:
    if source.piped:
        raise UsageError("a pipe has no name to give the sidecar", "Name it with -p.")
    place = source.root or source.location
    stem = place.filename if source.root else split_suffix(place.filename)[0]
    if source.root and dataset.is_glob(source.location):
        pattern = source.location.path[len(place.path) :].replace(os.sep, "/").lstrip("/")
        if prefix := re.split(r"[*?\[/=]", pattern)[0].rstrip("-_. "):
            return place.child(f"{prefix}.scaler.json")
        if place.name == ".":  # The folder above the current one is not ours to write in.
            return place.child(f"{stem}.scaler.json")
    if place.is_bucket:
        return place.child(f"{stem}.scaler.json")
    return place.parent.child(f"{stem}.scaler.json")


def is_sidecar(location: Location) -> bool:
    """By name or by its first bytes. Whether it is a sound one is for `load` to say."""
    status = None if location.is_dash else location.status()
    is_file = status is not None and status.kind == "file"
    return location.name.lower().endswith(".json") or (is_file and _is_signed(location))


def _is_signed(location: Location) -> bool:
    with location.open() as stream, location.errors("read"):
        head = stream.read(256)
    return re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"featscale"', head) is not None


def load(location: Location) -> Model:
    return _parse(_read(location), location)


def _read(location: Location) -> bytes:
    status = location.status()
    if status is None:
        raise FeatscaleError(f"{location.name} does not exist", "`featscale fit` makes a sidecar.")
    too_large = FeatscaleError(
        f"{location.name} is larger than the {MOST_SIDECAR_BYTES >> 20} MB limit on a sidecar"
    )
    if status.kind == "file" and status.size > MOST_SIDECAR_BYTES:
        raise too_large
    with location.open() as stream, location.errors("read"):
        data = bytearray(stream.read(4096))
        # A large data file named by mistake need not be read to the end.
        while b"{" in data[:4096] and (chunk := stream.read(1 << 20)):
            data += chunk
            if len(data) > MOST_SIDECAR_BYTES:
                raise too_large
    return bytes(data)


def _parse(data: bytes, location: Location) -> Model:
    return with_full_source(sidecar.loads(data, location.name), location)


def locations(data: object, params: object) -> list[Location]:
    """Of those that are paths. The library may have a table and a model instead."""
    places = [Location.of(path) for path in (data, params) if isinstance(path, str)]
    if sum(place.is_dash for place in places) > 1:
        raise UsageError("the data and the sidecar cannot both come from stdin")
    return places


def model_of(params: str | Model) -> Model:
    """The command has a sidecar's path, and the library a model."""
    return load(Location.of(params)) if isinstance(params, str) else params


def _stamp(location: Location) -> Status | None:
    return location.status() if location.descriptor is None else None


def _earlier(location: Location, status: Status | None) -> Model | None:
    """The sound sidecar that writing here would replace. Any other file is refused."""
    if status is None and is_data_name(location.filename):
        raise UsageError(
            f"the sidecar is JSON, and {location.name} looks like a name for data",
            "fit writes no data; fit-transform does.",
        )
    if status is None or status.kind != "file" or status.size == 0:
        return None
    try:
        # Only its source matters here.
        return _parse(sidecar.without_groups(_read(location)), location)
    except FeatscaleError:
        if _is_signed(location):
            return None
    raise FeatscaleError(
        f"{location.name} exists and is not a sidecar, so it will not be replaced",
        "Name another file for the sidecar.",
    )
