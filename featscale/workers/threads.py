"""Worker threads, for NumPy and Arrow work, which releases the GIL."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from itertools import chain, repeat, takewhile
from typing import Any

import numpy as np

from featscale.workers.ordered import Sink, in_order

_END = object()
_this_thread = threading.local()


def on_threads[R](task: Callable[[Any], R], items: Iterable[Any], jobs: int) -> Generator[R]:
    """One more thread reads the items, so that reading overlaps with the caller's writing."""
    # Once a buffer this large has been freed, glibc reuses smaller ones and stops handing each back
    # to the kernel. Without the command's tuning, that halves the kernel's time on CSV.
    np.empty(31 << 20, np.uint8)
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


def in_turn[T](
    task: Callable[[T], Any], parts: Iterable[Iterable[T]], sink: Sink | None = None
) -> Iterator[Any]:
    """For a worker that was given a whole file. A thread cannot be killed, so it gives up here."""
    for item in chain.from_iterable(parts):
        if hasattr(_this_thread, "stop") and _this_thread.stop.is_set():
            raise CancelledError
        yield from sink.drain([task(item)]) if sink else [task(item)]


def run_parts[T, R](task: Callable[[T], R], parts: Iterable[Iterable[T]]) -> list[R]:
    """For a worker that reads some parts by itself."""
    return list(in_turn(task, parts))
