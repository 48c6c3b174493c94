"""Opening whatever the user named as one input."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from featscale.errors import FeatscaleError, UsageError
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Reading
from featscale.tables import dataset
from featscale.tables.blocks import File, Part, Span
from featscale.tables.compression import CHUNK, split_suffix, unpack
from featscale.tables.location import Location, Status
from featscale.tables.scratch import Scratch

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class Demands:
    """What a command will ask of its input."""

    # Whether it reads the input more than once, so that a pipe must be saved first.
    passes: bool = True
    # Whether it decodes cells, so that the encoding must be right for the whole file.
    text: bool = False
    # The sidecar that will be applied, which knows the columns and how training was read.
    model: Model | None = None


@dataclass(eq=False)
class Source:
    location: Location
    files: list[File]
    reading: Reading
    # The folder that a dataset's files are below; None for a single file.
    root: Location | None = None
    stamps: list[tuple[Location, Status | None]] = field(default_factory=list)
    # Whether it came through a pipe, and so has no path worth recording.
    piped: bool = False

    @cached_property
    def names(self) -> Names:
        """The columns, followed by any partition keys."""
        first = self.files[0]
        return Names(tuple(dict.fromkeys([*first.names, *first.partition])), self.location.name)

    @cached_property
    def passed_over(self) -> dict[str, str]:
        """Columns whose type rules them out of automatic selection in every file."""
        first = self.files[0]
        reasons = dict.fromkeys(first.partition, "a partition key") | first.passed_over
        ruled_out = set(first.partition).union(
            set.intersection(*(set(file.passed_over) for file in self.files))
        )
        return {name: reason for name, reason in reasons.items() if name in ruled_out}

    @property
    def is_text(self) -> bool:
        return self.files[0].format == "csv"

    @property
    def weight(self) -> int:
        return sum(file.weight for file in self.files)

    @property
    def notes(self) -> list[str]:
        return [note for file in self.files for note in file.notes][:4]

    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        return chain.from_iterable(file.parts(names) for file in self.files)

    def share(self, span: Span) -> float:
        return (span.file + self.files[span.file].share(span)) / len(self.files)

    def verify(self) -> None:
        """Refuse results that were put together from two versions of a file."""
        now = self.location.each(Location.status, (location for location, _ in self.stamps))
        for (location, stamp), status in zip(self.stamps, now, strict=True):
            if status != stamp:
                raise FeatscaleError(
                    f"{location.name} changed while it was being read",
                    "Run again once whatever writes it has finished.",
                )


def open_source(location: Location, reading: Reading, demands: Demands, scratch: Scratch) -> Source:
    status = location.status()
    if (status and status.kind == "directory") or dataset.is_glob(location):
        return _open_dataset(location, reading, demands, scratch)
    if status is None:
        raise FeatscaleError(f"{location.name} does not exist")
    piped = location.descriptor is not None or status.kind == "stream"
    opener = _Opener(reading, demands, scratch)
    if not piped:
        return Source(
            location, [opener.open(location, status)], reading, stamps=[(location, status)]
        )
    if location.is_dash and status.kind == "stream":
        with location.open() as stream:
            if stream.isatty():
                raise UsageError("- means stdin, but nothing is piped in")
    return Source(location, [opener.open_pipe(location)], reading, piped=True)


def _open_dataset(
    location: Location, reading: Reading, demands: Demands, scratch: Scratch
) -> Source:
    root, paths = dataset.list_files(location)
    opener = _Opener(reading, demands, scratch)

    def open_one(path: str) -> tuple[File, Status | None] | None:
        child = root.child(path)
        status = child.status()
        if status is not None and status.size == 0 and len(paths) > 1 and "part-" in path:
            return None  # Spark and Hadoop leave an empty file for an empty partition.
        file = opener.open(child, status)
        file.relative, file.partition = path, dataset.partition_of(path)
        return file, status

    opened = list(filter(None, root.each(open_one, paths)))
    if not opened:
        raise FeatscaleError(f"{location.name} has only empty files")
    files = [file for file, _ in opened]
    for number, file in enumerate(files):
        file.number = number
    dataset.check_alike(files)
    return Source(
        location, files, reading, root, [(file.location, status) for file, status in opened]
    )


@dataclass(frozen=True)
class _Opener:
    reading: Reading
    demands: Demands
    scratch: Scratch

    def open(self, location: Location, status: Status | None) -> File:
        with location.open() as stream, location.errors("read"):
            if _is_parquet(stream.read(8), location):
                return self._parquet(location)
            stream.seek(0)
            packed, chunks = unpack(stream)
            size = None if packed or status is None else status.size
            return self._open(location, chunks, size, again=True)

    def open_pipe(self, location: Location) -> File:
        stream = location.open()
        if not (self.demands.passes or self.demands.text):
            with location.errors("read"):
                return self._open(location, unpack(stream)[1], None, again=False)
        with stream:
            copy = self._keep(location, iter(lambda: stream.read(CHUNK), b""))
        return self.open(copy, copy.status())

    def _keep(self, location: Location, chunks: Iterator[bytes]) -> Location:
        """A copy in scratch space, which messages still call by the original's name."""
        copy = Location(location.name, self.scratch.path(f"input-{os.urandom(8).hex()}"))
        with self.scratch.errors(f"keep a copy of {location.name} in"), copy.create() as out:
            out.writelines(_checked(location, chunks))
        return copy

    def _open(
        self, location: Location, chunks: Iterator[bytes], size: int | None, again: bool
    ) -> File:
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if _is_parquet(first, location):  # Piped or compressed, but it is read from its end.
            return self._parquet(self._keep(location, chunks))
        if first.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise FeatscaleError(
                f"{location.name} is a spreadsheet or a zip archive", "Save or unpack it as CSV."
            )
        from featscale.tables.csv.opening import open_csv

        demands = self.demands
        scan = demands.text and again and first.isascii() and len(first) >= 1 << 20
        trained, expected = (
            (demands.model.origin, demands.model.features) if demands.model else (None, ())
        )
        file = open_csv(location, chunks, size, self.reading, trained, expected, scan)
        if again:
            file.pending, file.rereadable = None, True
        return file

    def _parquet(self, location: Location) -> File:
        from featscale.tables.parquet.file import ParquetFile

        return ParquetFile.of(location)


def _checked(location: Location, chunks: Iterator[bytes]) -> Iterator[bytes]:
    with location.errors("read"):
        yield from chunks


def _is_parquet(first: bytes, location: Location) -> bool:
    named = split_suffix(location.filename)[1:] in [(end, "") for end in PARQUET_SUFFIXES]
    return named or re.match(rb"PAR1[^\t\r\n -~]", first) is not None
