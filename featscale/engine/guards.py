"""Guards against fitting on held-out data, and against overwriting an input."""

from collections.abc import Iterable, Sequence
from itertools import permutations

from featscale.errors import FeatscaleError, UsageError
from featscale.names import words
from featscale.tables.blocks import File
from featscale.tables.location import Location
from featscale.tables.source import Source
from featscale.tables.staging import identity

_HELD_OUT = {"test", "val", "valid", "validation", "holdout"}


def _held_out_words(names: Iterable[str]) -> frozenset[str]:
    """The words that mark these file and folder names as held out."""
    found: set[str] = set()
    for name in names:
        # In `is_test=false` or `valid_from=2020` the key says nothing about the rows.
        key, _, value = name.rpartition("=")
        found.update(words(f"{key} {value}" if value.lower() in ("true", "1") else value))
    return frozenset(found & _HELD_OUT)


def _file_words(file: File) -> frozenset[str]:
    return _held_out_words(file.relative.split("/"))


def check_pooling(source: Source, used: Sequence[File], force: bool) -> bool:
    """`used` are the files that have training rows. Returns whether they are held out by name."""
    marks = [_file_words(file) for file in used]
    if len(set(marks)) > 1 and not force:
        held = next(file for file, mark in zip(used, marks, strict=True) if mark)
        other = next(file for file in used if _file_words(file) != _file_words(held))
        raise FeatscaleError(
            f"{held.location.name} is held out by name, and would be fitted together with "
            f"{other.location.name}",
            "Select the training files with a quoted glob or --where, or pass --force.",
        )
    return bool(marks and all(marks)) or (source.location.descriptor is None and _by_path(source))


def _by_path(source: Source) -> bool:
    """By its own name, or by a folder such as `test` or `split=test` that it lies in."""
    place = source.root or source.location
    names = [place.filename] if source.root is None or place.name != "." else []
    if place.parent.filename.lower() in _HELD_OUT and "train" not in place.filename.lower():
        names.append(place.parent.filename)
    while "=" in (place := place.parent).filename:
        names.append(place.filename)
    return bool(_held_out_words(names))


def check_outputs(
    source: Source | None, read: Sequence[Location], outputs: Sequence[Location]
) -> None:
    """Refuse an output that is the source, one of the files `read`, or another output."""
    taken = {identity(location): "an input" for location in read}
    if source is not None:
        for location, status in source.stamps or [(source.location, source.location.status())]:
            if status and status.kind == "file":
                taken[status.identity or location.address] = "an input"
    if sum(output.descriptor == 1 for output in outputs) > 1:
        raise UsageError("the data and the sidecar cannot both go to stdout")
    for outer, inner in permutations(outputs, 2):
        if source and source.root and inner.address.startswith(outer.address + "/"):
            raise UsageError(
                f"{inner.name} is inside {outer.name}, which is replaced as a whole",
                "Keep the sidecar beside the directory.",
            )
    for output in outputs:
        key = identity(output)
        if key is not None and key in taken:
            raise UsageError(f"the output {output.name} is also {taken[key]}", "Name another.")
        taken[key] = "the other output"


def check_directory(source: Source, output: Location) -> None:
    """The output of a dataset may neither hold its files nor become a part of it."""
    inside = output.address + "/"
    nested = source.root == source.location and inside.startswith(source.location.address + "/")
    if nested or any(file.location.address.startswith(inside) for file in source.files):
        raise UsageError(
            f"the output {output.name} overlaps the input {source.location.name}",
            "Name a directory beside it.",
        )
