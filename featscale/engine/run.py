"""One run of a command: its scratch space, its workers, and whoever is listening."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from featscale.engine.workers import on_threads, run_parts
from featscale.errors import UsageError
from featscale.options import Reading, Running
from featscale.tables.blocks import Span, block_bytes
from featscale.tables.location import Location
from featscale.tables.scratch import Scratch
from featscale.tables.source import Demands, Source, open_source

if TYPE_CHECKING:
    from featscale.engine.cluster import Cluster
    from featscale.engine.processes import Processes

R = TypeVar("R")
# Each worker takes memory, and past this many the one reader and writer cannot keep them busy.
_MOST_DEFAULT_JOBS = 16
_MANY_FILES = 64


class Listener:
    """Hears what a run has to say. This one ignores it."""

    def note(self, text: str, important: bool = False) -> None:
        pass

    def progress(self, label: str, share: float) -> None:
        pass


@dataclass(frozen=True)
class _Tracked(Generic[R]):
    task: Callable[[Any], R]

    def __call__(self, item: Any) -> tuple[Span, R]:
        return item.span, self.task(item)


def _handfuls(parts: Iterable[Iterable[Any]]) -> Iterator[list[Iterable[Any]]]:
    remaining = iter(parts)
    while handful := list(islice(remaining, 8)):
        yield handful


class Run:
    """Use it in a `with` block.

    Only the command line sets `own_process`. A library must not fork its host or import the host's
    main module again, so it works on threads.
    """

    def __init__(
        self, running: Running, listener: Listener | None = None, own_process: bool = False
    ) -> None:
        self.listener = listener or Listener()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.jobs = running.jobs or min(cores or 1, _MOST_DEFAULT_JOBS)
        self.cluster: Cluster | None = None
        self._scheduler = running.scheduler
        self._own_process = own_process and os.name == "posix"
        self._processes: Processes | None = None
        self._cleanup = ExitStack()
        self.scratch = self._cleanup.enter_context(Scratch())

    def __enter__(self) -> Self:
        if self._scheduler:
            from featscale.engine.cluster import Cluster

            self.cluster = self._cleanup.enter_context(closing(Cluster(self._scheduler)))
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def open(self, location: Location, reading: Reading, demands: Demands) -> Source:
        source = open_source(location, reading, demands, self.scratch)
        if self.cluster:
            if source.piped:
                raise UsageError("workers on a cluster cannot read a pipe", "Give a path.")
            self.cluster.check_visible([source.files[0].location, source.files[-1].location])
        for note in source.notes:
            self.listener.note(note)
        return source

    def is_small(self, source: Source) -> bool:
        return source.weight * 8 <= 2 * block_bytes()

    def _is_crumbs(self, source: Source) -> bool:
        return source.weight * 8 <= len(source.files) * block_bytes()

    def map(
        self,
        source: Source,
        label: str,
        task: Callable[[Any], R],
        parts: Iterable[Iterable[Any]],
        *,
        text: bool,
        borrow: bool = False,
    ) -> Iterator[R]:
        """One pass: `task` on every item of `parts`, with the results in that order.

        `text` says that it reads or writes CSV. See `Processes.map` for `borrow`.
        """
        tracked, items = _Tracked(task), chain.from_iterable(parts)
        if self.cluster:
            # A part's results come back together, and a compressed CSV file is a single part.
            alone = source.is_text and source.root is None
            results = self.cluster.map(tracked, zip(items) if alone else parts)
        elif self.jobs == 1 or self.is_small(source):
            results = (tracked(item) for item in items)
        elif self._own_process and len(source.files) >= _MANY_FILES and self._is_crumbs(source):
            # Opening a small file is mostly Python, so processes take them, a handful at a time.
            several = partial(run_parts, tracked)
            lists = self._pool(source).map(several, _handfuls(parts), borrow=False)
            results = (result for handful in lists for result in handful)
        elif text and self._own_process:
            results = self._pool(source).map(tracked, items, borrow)
        else:
            results = on_threads(tracked, items, self.jobs)
        try:
            with closing(results):
                for span, result in results:
                    yield result
                    self.listener.progress(label, source.share(span))
        except Exception:
            source.verify()  # A file that changed explains any error in it.
            raise
        source.verify()

    def stop_workers(self) -> None:
        """After a failure, so that nothing is still writing to what is about to be removed."""
        if self._processes is not None:
            self._processes.close()

    def _pool(self, source: Source) -> "Processes":
        if self._processes is None:
            from importlib import import_module

            from featscale.engine.processes import Processes

            if source.is_text:
                import_module("pandas")  # Once here, rather than once in each forked worker.
            # The object stores' clients run threads of their own, which a fork would strand.
            may_fork = not Location.used_object_store()
            pool = Processes(self.jobs, self.scratch.path(), may_fork)
            self._processes = self._cleanup.enter_context(closing(pool))
        return self._processes
