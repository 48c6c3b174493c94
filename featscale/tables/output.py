"""Which format and which place the scaled data goes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

from featscale.errors import UsageError, either, quote
from featscale.options import Policy, Undoing, Writing
from featscale.tables import dataset
from featscale.tables.blocks import File
from featscale.tables.compression import split_suffix
from featscale.tables.format import Format
from featscale.tables.formats import FORMATS, TEXT, by_suffix
from featscale.tables.location import Location
from featscale.tables.source import Source
from featscale.tables.staging import StagedDirectory, StagedFile, identity
from featscale.tables.store import check_size

_FOREIGN = (".xls", ".xlsx", ".ods", ".jsonl", ".feather", ".arrow", ".orc", ".npy", ".zip")


@dataclass(frozen=True)
class Output:
    location: Location
    # What `--format` or the name asks for.
    stated: type[Format] | None
    # Whether it is compressed or rounded.
    compact: bool

    @classmethod
    def of(cls, writing: Writing) -> Self:
        location = Location.of(writing.output, "stdout")
        _, suffix, packing = split_suffix(location.filename)
        named, asked = by_suffix(suffix), FORMATS.get(writing.format or "")
        if writing.format and not asked:
            raise UsageError(f"--format takes {either(list(FORMATS))}, not {quote(writing.format)}")
        if writing.output.lower().endswith(".json"):
            raise UsageError(
                f"-o is where the data goes, and {quote(writing.output)} looks like a sidecar",
                "Name the sidecar with -p.",
            )
        if not named and writing.output.lower().endswith(_FOREIGN):
            raise UsageError(f"{quote(writing.output)} names a format other than CSV and Parquet")
        if asked and named and asked is not named:
            raise UsageError(f"--format {asked.name} contradicts the output's name")
        stated = asked or named or (TEXT if packing else None)
        if packing and stated and stated.is_typed():
            title = stated.name.title()
            raise UsageError(
                f"{title} is compressed inside, so drop {packing} from the output's name"
            )
        return cls(location, stated, bool(packing or writing.digits) or writing.dtype == "float32")

    @property
    def needs_types(self) -> bool:
        """Whether an input of text would have to be decoded, and read once more for its types."""
        return self.stated is not None and self.stated.is_typed()

    def format(self, source: Source) -> type[Format]:
        # With no word on it, a pipe gets text and any other output is like the input.
        return self.stated or (source.format if self.location.descriptor is None else TEXT)

    def member(self, source: Source, file: File) -> str:
        """The path that a dataset's file gets below the output."""
        if self.format(source) is source.format:
            return file.relative
        folder, slash, name = file.relative.rpartition("/")
        stem = split_suffix(name)[0].removesuffix(".snappy")
        return f"{folder}{slash}{stem}{self.format(source).suffixes[0]}"

    def staged(self, source: Source, how: Policy | Undoing) -> StagedFile | StagedDirectory:
        place = self.location
        if place.store and not self._may_shrink(source, how):
            for location, status in source.stamps:
                size = status.size if status else 0
                check_size(place.store, f"the output of {location.name}", size)
        if source.root is None:
            return StagedFile(place)
        if place.descriptor is not None:
            raise UsageError("the output of a dataset is a directory", "Name it with -o.")
        nested = source.root == source.location and source.location.holds(place)
        local = (file.location for file in source.files if not file.location.store)
        folders = dataset.real_folders(location.address for location in local)
        folders += {file.location.parent for file in source.files}
        if nested or any(map(place.holds, folders)):
            raise UsageError(
                f"the output {place.name} overlaps the input {source.location.name}",
                "Name a directory beside it.",
            )
        names = [self.member(source, file) for file in source.files]
        if len(set(names)) < len(names):
            raise UsageError("two files of the dataset would get the same name in the new format")
        return StagedDirectory(place, names)

    def _may_shrink(self, source: Source, how: Policy | Undoing) -> bool:
        """Scaling alone adds digits, so the output is otherwise taken to be at least as large."""
        shortens = isinstance(how, Undoing) or how.out_of_range == "drop"
        return shortens or self.compact or self.format(source) not in (source.format, TEXT)


def is_data_name(filename: str) -> bool:
    """A name that ends in .txt could be anything's."""
    suffix = split_suffix(filename)[1]
    return suffix != ".txt" and by_suffix(suffix) is not None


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
        if source and source.root and outer.holds(inner):
            raise UsageError(
                f"{inner.name} is inside {outer.name}, which is replaced as a whole",
                "Keep the sidecar beside the directory.",
            )
    for output in outputs:
        key = identity(output)
        if key is not None and key in taken:
            raise UsageError(f"the output {output.name} is also {taken[key]}", "Name another.")
        taken[key] = "the other output"
