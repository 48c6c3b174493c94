"""Passes over one source."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from featscale.errors import FeatscaleError
from featscale.listener import Listener
from featscale.scan.cache import Cache
from featscale.scan.grouper import Grouper
from featscale.scan.reader import Reader
from featscale.tables.blocks import Block, Span, block_bytes, block_cells
from featscale.tables.location import Location
from featscale.tables.scratch import Scratch
from featscale.tables.source import Source
from featscale.values.keys import KeyIndex
from featscale.workers.ordered import Sink
from featscale.workers.pool import Work, Workers

_MANY_FILES = 64


@dataclass(frozen=True)
class _Tracked:
    """Adds an item's span to its result, and what reading it has shown of its file."""

    task: Callable[[Any], Any]
    writes: bool

    def __call__(self, item: Any) -> Any:
        output, result = self.task(item) if self.writes else (None, self.task(item))
        tracked = item.span, item.file.notes if hasattr(item, "file") else (), result
        return (output, tracked) if self.writes else tracked


@dataclass(frozen=True)
class Scan:
    source: Source
    workers: Workers
    scratch: Scratch
    listener: Listener
    _told: set[str] = field(default_factory=set)

    def tell_notes(self) -> None:
        """Pass on the source's notes that are new."""
        for note in self.source.notes:
            if note not in self._told:
                self._told.add(note)
                self.listener.note(note)

    @property
    def is_small(self) -> bool:
        return self.source.weight * 8 <= 2 * block_bytes()

    def blocks[R](
        self, label: str, task: Callable[[Block], R], names: Sequence[str]
    ) -> Iterator[R]:
        """One pass, in which `task` reads the columns `names` of each block."""
        return self.map(label, task, self.source.parts(names), self.source.format.work)

    def strips[R](
        self, label: str, task: Callable[[Block], R], names: Sequence[str], beside: Sequence[str]
    ) -> Iterator[R]:
        """The same, but a block may stand for only some of `names`. See `File.strips`."""
        parts = (part for file in self.source.files for part in file.strips(names, beside))
        return self.map(label, task, parts, self.source.format.work)

    def map(
        self,
        label: str,
        task: Callable[[Any], Any],
        parts: Iterable[Iterable[Any]],
        work: Work,
        sink: Sink | None = None,
    ) -> Iterator[Any]:
        """`Workers.map` over items that have a `span`, with progress."""
        source, files = self.source, len(self.source.files)
        if self.is_small:
            work = Work.LITTLE
        elif files >= _MANY_FILES and source.weight * 8 <= files * block_bytes():
            work = Work.FILES
        results: Iterator[tuple[Span, tuple[str, ...], Any]]
        try:
            tracked = _Tracked(task, sink is not None)
            with closing(self.workers.map(tracked, parts, work, sink)) as results:
                for span, notes, result in results:
                    for note in notes:
                        source.files[span.file].note(note)
                    yield result
                    self.listener.progress(label, source.share(span))
        except Exception:
            source.verify()  # A file that changed explains any error in it.
            raise
        source.verify()
        self.tell_notes()

    def cached(self, reader: Reader) -> Reader:
        """For a reader that makes several passes. It keeps what it parses, if that pays."""
        if self.workers.cluster or not (self.source.is_slow_to_read or reader.where):
            return reader
        folder = None if self.is_small else self.scratch.path()
        return replace(reader, cache=Cache(reader.columns, folder))

    def new_grouper(self, index: KeyIndex) -> Grouper:
        keeps = len(index.keys) > block_cells() // 100 and not self.workers.cluster
        return Grouper(index, self.scratch.path(f"groups-{os.urandom(8).hex()}") if keeps else None)

    def check_visible(self, *locations: Location) -> None:
        """Refuse places that are not the same on a cluster's workers as here."""
        cluster = self.workers.cluster
        for location in locations:
            if cluster and (worker := cluster.dissenter(_look, location)):
                raise FeatscaleError(
                    f"worker {worker} cannot see {location.name}",
                    "Use object storage, or a path that is mounted alike on every machine.",
                )


def _look(location: Location) -> tuple[str, int] | None:
    status = location.status()
    return (status.kind, status.size if status.kind == "file" else 0) if status else None
