"""Choosing the workers for a map."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from enum import Enum, auto
from functools import partial
from itertools import batched, chain
from typing import TYPE_CHECKING, Any

from featscale.workers.limits import default_jobs
from featscale.workers.ordered import Sink
from featscale.workers.threads import on_threads, run_parts

if TYPE_CHECKING:
    from featscale.workers.cluster import Cluster
    from featscale.workers.processes import Processes

_HANDFUL = 8


class Work(Enum):
    """What a task spends its time on."""

    # Too little for workers to pay.
    LITTLE = auto()
    # NumPy and Arrow, which release the GIL.
    NATIVE = auto()
    # Parsing and formatting text, which holds it.
    TEXT = auto()
    # Opening many small files, which holds it too.
    FILES = auto()


class ShortPart:
    """Marks a part that one thread had better read by itself, and whose results can all wait."""


class Workers:
    """Without `start_processes` it has only threads, for a library must not fork its host."""

    def __init__(
        self,
        jobs: int | None,
        start_processes: Callable[[int], Processes] | None = None,
    ) -> None:
        self.jobs = jobs or default_jobs()
        self.cluster: Cluster | None = None
        self._start_processes = start_processes
        self._processes: Processes | None = None

    def connect(self, address: str) -> None:
        """From now on, work on this Dask cluster."""
        from featscale.workers.cluster import Cluster

        self.cluster = self.cluster or Cluster(address)

    def map(
        self,
        task: Callable[[Any], Any],
        parts: Iterable[Iterable[Any]],
        work: Work,
        sink: Sink | None = None,
    ) -> Generator[Any]:
        """`task` on every item, in order. A part is items that one worker can get by itself."""
        items = chain.from_iterable(parts)
        if self.cluster:
            results = self.cluster.map(task, parts)
        elif self.jobs == 1 or work is Work.LITTLE:
            results = (task(item) for item in items)
        elif work is Work.NATIVE or self._start_processes is None:
            shares = chain.from_iterable(
                [[part]] if isinstance(part, ShortPart) and not sink else zip(zip(part))
                for part in parts
            )
            results = _flattened(on_threads(partial(run_parts, task), shares, self.jobs))
        else:
            processes = self._processes = self._processes or self._start_processes(self.jobs)
            if work is Work.FILES:
                handfuls = batched(parts, _HANDFUL, strict=False)
                results = _flattened(processes.map(partial(run_parts, task), handfuls))
            elif sink and sink.file:
                results, sink = processes.map(task, items, sink.file), None
            else:
                results = processes.map(task, items)
        with closing(results):
            yield from sink.drain(results) if sink else results

    def close(self) -> None:
        for workers in (self._processes, self.cluster):
            if workers:
                workers.close()


def _flattened(lists: Generator[list[Any]]) -> Generator[Any]:
    with closing(lists):
        yield from chain.from_iterable(lists)
