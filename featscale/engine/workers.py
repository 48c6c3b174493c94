"""Running one task on many items: in order, with a bounded number in flight."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from itertools import chain, repeat, takewhile
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_END = object()
_this_thread = threading.local()


def in_order(start: Callable[[T], Callable[[], R]], items: Iterable[T], ahead: int) -> Generator[R]:
    """`start` sets an item going and returns a function that waits for its result.

    The error that is raised is the earliest in the items' order, whichever happened first.
    """
    pending: deque[Callable[[], R]] = deque()
    remaining = iter(items)
    while True:
        try:
            pending.append(start(next(remaining)))
        except StopIteration:
            break
        except Exception:
            while pending:
                yield pending.popleft()()
            raise
        if len(pending) > ahead:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def on_threads(task: Callable[[Any], R], items: Iterable[Any], jobs: int) -> Generator[R]:
    """For NumPy and Arrow work, which releases the GIL.

    One more thread reads the items, so that reading overlaps with the caller's writing.
    """
    remaining, reader = iter(items), ThreadPoolExecutor(1)
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(jobs, initializer=lambda: setattr(_this_thread, "stop", abandoned))

    def work(reading: Future[Any]) -> Any:
        item = reading.result()
        return _END if item is _END else task(item)

    def start(_: None) -> Callable[[], Any]:
        return pool.submit(work, reader.submit(next, remaining, _END)).result

    try:
        yield from takewhile(lambda result: result is not _END, in_order(start, repeat(None), jobs))
    finally:
        abandoned.set()
        for executor in (reader, pool):
            executor.shutdown(cancel_futures=True)


def in_turn(task: Callable[[T], R], parts: Iterable[Iterable[T]]) -> Iterator[R]:
    """For a worker that was given a whole file. A thread cannot be killed, so it gives up here."""
    for item in chain.from_iterable(parts):
        if hasattr(_this_thread, "stop") and _this_thread.stop.is_set():
            raise CancelledError
        yield task(item)


def run_parts(task: Callable[[T], R], parts: Iterable[Iterable[T]]) -> list[R]:
    """For a worker that reads some parts by itself."""
    return list(in_turn(task, parts))
