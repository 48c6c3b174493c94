"""Which files a directory or glob stands for."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from featscale.errors import FeatscaleError, listing
from featscale.tables.blocks import File, text_columns
from featscale.tables.compression import split_suffix
from featscale.tables.formats import by_suffix
from featscale.tables.location import Location
from featscale.tables.staging import SUCCESS, is_marker
from featscale.values.keys import canonical

_WILDCARD = re.compile(r"[*?\[]")
_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi"}
_ICEBERG = re.compile(r"v?\d+(-[0-9a-f-]{36})?(\.gz)?\.metadata\.json(\.gz)?")
# The system follows no more, so a loop ends here too.
_MOST_LINKS = 40
# For the path of each file below the root.
type _Addresses = Mapping[str, list[str]]


def is_glob(location: Location) -> bool:
    return bool(_WILDCARD.search(location.name)) and location.status() is None


def list_files(location: Location) -> tuple[Location, list[str], list[str]]:
    """The dataset's root, and as paths below it its data files and the tables that are skipped."""
    root = location
    pattern: list[str] = []
    while is_glob(root):
        root, pattern = root.parent, [root.filename, *pattern]
    if not pattern:
        found = root.walk()
    elif root.store:
        found = [path for path in root.walk() if _reaches(pattern, path.split("/"))]
    else:
        found = []
        for match in glob.glob("/".join(pattern), root_dir=root.path, recursive=True):
            match = match.replace(os.sep, "/").rstrip("/")
            inside = os.path.isdir(root.child(match).path)
            found += [f"{match}/{path}" for path in root.child(match).walk()] if inside else [match]
    files = sorted({path for path in found if _is_data(path)})
    skipped = sorted({path for path in found if _is_set_aside(path)})
    if not files:
        hint = f"Names that start with _ are skipped: {listing(skipped)}." * bool(skipped)
        raise FeatscaleError(f"{location.name} has no data files", hint)
    if odd := [path for path in files if "" in path.split("/")]:
        raise FeatscaleError(
            f"{root.child(odd[0]).name} has two slashes in a row, and cannot be read",
            "Give the object another key.",
        )
    real = {path: _addresses(root.child(path)) for path in files}
    folders, outputs = _folders(root, real), []
    for folder, names in zip(folders, root.each(Location.entries, folders), strict=True):
        _check_folder(folder, names)
        outputs += [folder] * _is_output(names)
    _refuse_mixed(real, outputs)
    _refuse_repeats(root, real)
    return root, files, skipped


def _addresses(file: Location) -> list[str]:
    """Where its name is once links to folders are followed, and then each link that it leads to."""
    if file.store:
        return [file.address]
    path, found = file.path, list[str]()
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(path))
        found.append(path := os.path.join(folder, os.path.basename(path)))
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return found


def _folders(root: Location, real: _Addresses) -> list[Location]:
    """Every folder that a file lies below, above the root too."""
    below = {path[: slash.start()] for path in real for slash in re.finditer("/", path)}
    folders = [root, *map(root.child, sorted(below))]
    above: dict[Location, None] = {}
    # A link can lead into a table from anywhere.
    for place in [root] if root.store else real_folders(each[-1] for each in real.values()):
        while place.path and place not in above:
            above[place], place = None, place.parent
    return [*folders, *above]


def real_folders(addresses: Iterable[str]) -> list[Location]:
    """Where the local files with these addresses are."""
    return list(map(Location.of, dict.fromkeys(map(os.path.dirname, addresses))))


def _refuse_mixed(real: _Addresses, outputs: Sequence[Location]) -> None:
    """Scaled rows would be pooled with raw ones, or scaled a second time."""
    if not outputs:
        return
    inside = tuple(f"{folder.address}/" for folder in outputs)
    are_scaled = {any(address.startswith(inside) for address in each) for each in real.values()}
    if len(are_scaled) > 1:
        raise FeatscaleError(
            f"featscale wrote {outputs[0].name}, and the input has other files beside it",
            "Move that directory away, or pick the files with a quoted glob.",
        )


def _refuse_repeats(root: Location, real: _Addresses) -> None:
    """A link such as `latest` would have the rows of `v2` counted twice.

    Links to some other file may meet, since a cache such as DVC's keeps equal files once.
    """
    paths = {addresses[0]: path for path, addresses in real.items()}
    for path, addresses in real.items():
        if others := {paths.get(address, path) for address in addresses} - {path}:
            raise FeatscaleError(
                f"{root.child(path).name} and {root.child(min(others)).name} are the same file, "
                "through a link",
                "Remove the link, or pick the files with a quoted glob.",
            )


def _check_folder(folder: Location, names: Sequence[str]) -> None:
    """Refuse files that are not simply the rows of a table."""
    kind = next((_TABLE_LOGS[name] for name in names if name in _TABLE_LOGS), None)
    if "metadata" in names and any(map(_ICEBERG.fullmatch, folder.child("metadata").entries())):
        kind = "an Iceberg"
    if kind:
        raise FeatscaleError(
            f"{folder.name} is {kind} table, whose files may hold rows that were deleted",
            "Export its current version as plain Parquet.",
        )
    if folder.store and SUCCESS not in names and _is_output(names):
        raise FeatscaleError(
            f"{folder.name} was written by featscale and has no {SUCCESS}, so it may mix the "
            "files of two runs",
            f"Write it again. If it is a whole copy of a local directory, add an empty {SUCCESS}.",
        )


def _is_output(names: Sequence[str]) -> bool:
    return any(map(is_marker, names))


def _reaches(pattern: list[str], parts: list[str]) -> bool:
    """Whether the pattern matches the path or a folder above it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_reaches(pattern[1:], parts[skip:]) for skip in range(len(parts)))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _reaches(pattern[1:], parts[1:])


def _is_data(path: str) -> bool:
    parts = filter(None, path.split("/"))
    hidden = any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in parts)
    return not hidden and not path.lower().endswith((".crc", ".json", ".md", "_$folder$"))


def _is_set_aside(path: str) -> bool:
    """Whether it is named like a table, as the markers that start with _ too are not."""
    folder, _, name = path.rpartition("/")
    is_table = by_suffix(split_suffix(name)[1]) is not None
    return is_table and name[0] == "_" and not _is_data(name) and (not folder or _is_data(folder))


def is_job_output(path: str) -> bool:
    """Spark, Hadoop and Hive leave such a file empty for an empty partition."""
    return re.search(r"part-|(^|/)\d+_\d+[^/]*$", path) is not None


def partition_of(relative: str) -> dict[str, str]:
    """The Hive keys in a path such as `year=2024/part-0.parquet`."""
    pairs = (folder.split("=", 1) for folder in relative.split("/")[:-1] if "=" in folder)
    return {
        unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }


def integer_keys(files: Sequence[File]) -> frozenset[str]:
    """Whatever reads such folders takes month=01 for 1, unless the key is shown to be text."""
    pairs = {pair for file in files for pair in file.partition.items() if pair[1]}
    keys = {key for key, _ in pairs}
    words = {key for key, value in pairs if not re.fullmatch("-?[0-9]+", canonical(value))}
    stored = text_columns(files, keys) if files[0].format.is_typed() else ()
    return frozenset(keys.difference(words, stored))


def check_alike(files: Sequence[File]) -> None:
    first = files[0]
    columns = {*first.names, *first.partition}
    apart = "Pick the files that belong together with a quoted glob."
    for file in files[1:]:
        both = f"{first.location.name} and {file.location.name}"
        if file.format != first.format:
            raise FeatscaleError(
                f"{both} are not in the same format", "Pick one kind with a quoted glob."
            )
        if differing := columns ^ {*file.names, *file.partition}:
            hint = apart
            if all(name.startswith("__index_level_") for name in differing):
                hint = "That is pandas' row index. Save the files with index=False."
            raise FeatscaleError(
                f"{both} have different columns: only one has {listing(sorted(differing))}", hint
            )
        if keys := (first.partition.keys() ^ file.partition.keys()) & (
            set(first.names) ^ set(file.names)
        ):
            raise FeatscaleError(
                f"{both} differ: {listing(sorted(keys))} is a folder's key for one, and a column "
                "of the other",
                apart,
            )
        if file.names == first.names:
            file.names = first.names  # One copy, however many files there are.
