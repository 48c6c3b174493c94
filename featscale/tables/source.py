"""Opening whatever the user named as one input."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from featscale.errors import FeatscaleError, UsageError, listing
from featscale.names import Names
from featscale.tables import dataset
from featscale.tables.blocks import File, Kind, Part, Span
from featscale.tables.compression import CHUNK, split_suffix, unpack
from featscale.tables.format import Content, Format, Request
from featscale.tables.formats import FORMATS, TEXT, by_suffix
from featscale.tables.location import Location, Status
from featscale.tables.scratch import Scratch
from featscale.workers.pool import Work


@dataclass(eq=False)
class Source:
    location: Location
    files: list[File]
    request: Request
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
    def passed_over(self) -> dict[str, Kind]:
        """Columns whose type rules them out of automatic selection in every file with a value."""
        counts = Counter(name for file in self.files for name in file.passed_over)
        disputed = {name for name, count in counts.items() if count < len(self.files)}
        kinds: dict[str, Kind] = {}
        numeric: set[str] = set()
        for file in self.files:
            blank = file.blank_columns(disputed) if disputed else set()
            numeric |= disputed - blank - file.passed_over.keys()
            for name in file.passed_over.keys() - blank:
                kinds.setdefault(name, file.passed_over[name])
        ruled_out = {name: kinds[name] for name in counts if name in kinds and name not in numeric}
        return dict.fromkeys(self.files[0].partition, Kind.KEY) | ruled_out

    @property
    def format(self) -> type[Format]:
        return self.files[0].format

    @property
    def is_slow_to_read(self) -> bool:
        """Whether values that were read once are worth keeping for the next pass."""
        return self.format.work is Work.TEXT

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


def open_source(data: Any, request: Request, scratch: Scratch) -> Source:
    """`data` is a `Location` or a table in memory."""
    if not isinstance(data, Location):
        from featscale.tables.memory import open_table

        file = open_table(data, request.model)
        return Source(file.location, [file], request)
    status, opener = data.status(), _Opener(request, scratch)
    if (status and status.kind == "directory") or dataset.is_glob(data):
        return opener.open_dataset(data)
    if status is None:
        raise FeatscaleError(f"{data.name} does not exist")
    if data.descriptor is None and status.kind != "stream":
        return Source(data, [opener.open(data, status)], request, stamps=[(data, status)])
    return Source(data, [opener.open_pipe(data)], request, piped=True)


@dataclass(frozen=True)
class _Opener:
    request: Request
    scratch: Scratch

    def open_dataset(self, location: Location) -> Source:
        root, paths, skipped = dataset.list_files(location)

        def open_one(opener: _Opener, path: str) -> tuple[File, Status | None] | None:
            child = root.child(path)
            status = child.status()
            if status is not None and status.kind == "stream":
                raise FeatscaleError(
                    f"{child.name} is a pipe or a device, which cannot be part of a dataset",
                    "Save it as a file, or pick the files with a quoted glob.",
                )
            if status is not None and status.size == 0 and dataset.is_job_output(path):
                return None
            file = opener.open(child, status)
            file.relative, file.partition = path, dataset.partition_of(path)
            return file, status

        opener = self
        if self.request.reading.header_rows:
            for file, _ in islice(filter(None, map(partial(open_one, self), paths)), 1):
                header = file.location.name, file.layout.subheader
                opener = replace(self, request=replace(self.request, first_header=header))
        opened = list(filter(None, root.each(partial(open_one, opener), paths)))
        if not opened:
            raise FeatscaleError(f"{location.name} has only empty files")
        files = [file for file, _ in opened]
        integer_keys = dataset.integer_keys(files)
        for number, file in enumerate(files):
            file.number, file.integer_keys = number, integer_keys
        dataset.check_alike(files)
        if skipped:
            note = (
                f"skipped {listing(skipped)} in {root.name}: a name that starts with _ is no data"
            )
            files[0].notes = (note, *files[0].notes)
        stamps = [(file.location, status) for file, status in opened]
        return Source(location, files, self.request, root, stamps)

    def open(self, location: Location, status: Status | None) -> File:
        with location.open() as stream, location.errors("read"):
            if (format := _recognise(stream.read(8), location)).is_typed():
                return format.open(location, self.request, Content(iter([]), None, True))
            stream.seek(0)
            packed, chunks = unpack(stream)
            size = None if packed or status is None else status.size
            return self._open(location, Content(chunks, size, rereadable=True))

    def open_pipe(self, location: Location) -> File:
        stream = location.open()
        if location.is_dash and stream.isatty():
            raise UsageError("- means stdin, but nothing is piped in")
        if not (self.request.passes or self.request.decodes):
            with location.errors("read"):
                return self._open(location, Content(unpack(stream)[1], None, rereadable=False))
        with stream:
            copy = self._keep(location, iter(lambda: stream.read(CHUNK), b""))
        return self.open(copy, copy.status())

    def _keep(self, location: Location, chunks: Iterator[bytes]) -> Location:
        """A copy in scratch space, which messages still call by the original's name."""
        copy = Location(location.name, self.scratch.path(f"input-{os.urandom(8).hex()}"))
        with self.scratch.errors(f"keep a copy of {location.name} in"), copy.create() as out:
            out.writelines(_checked(location, chunks))
        return copy

    def _open(self, location: Location, content: Content) -> File:
        first = next(content.chunks, b"")
        format = _recognise(first, location)
        content = replace(content, chunks=chain([first], content.chunks))
        if format.is_typed():  # It was piped or compressed, and cannot be read as a stream.
            location = self._keep(location, content.chunks)
        return format.open(location, self.request, content)


def _checked(location: Location, chunks: Iterator[bytes]) -> Iterator[bytes]:
    with location.errors("read"):
        yield from chunks


def _recognise(first: bytes, location: Location) -> type[Format]:
    _, suffix, packing = split_suffix(location.filename)
    if (named := by_suffix(suffix)) and named.is_typed() and not packing:
        return named
    return next((f for f in FORMATS.values() if f.magic and re.match(f.magic, first)), TEXT)
