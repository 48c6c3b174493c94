"""Worker processes, for reading and writing text, which holds the GIL."""

import mmap
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TypeVar

from featscale.engine.workers import in_order
from featscale.errors import FeatscaleError
from featscale.tables.staging import STOP_SIGNALS

R = TypeVar("R")
# A larger task is saved to a file once, instead of being sent with every item.
_MOST_TASK_BYTES = 1 << 18


class Processes:
    def __init__(self, jobs: int, folder: str, may_fork: bool) -> None:
        # Forked workers start at once and share the libraries, but that is safe only on Linux.
        default = "fork" if may_fork and sys.platform == "linux" else "spawn"
        context = multiprocessing.get_context(os.environ.get("FEATSCALE_START_METHOD", default))
        self._pool = ProcessPoolExecutor(jobs, context, initializer=_begin, initargs=(folder,))
        self._ahead = 2 * jobs
        self._folder = folder
        self._serial = count()
        others = set(multiprocessing.active_children())
        with _signals_blocked():
            for _ in range(jobs):
                self._pool.submit(int)  # Starts a worker.
        self._workers = set(multiprocessing.active_children()) - others

    def map(self, task: Callable[[Any], R], items: Iterable[Any], borrow: bool) -> Generator[R]:
        """With `borrow`, a result's buffers are valid only until the next one is asked for."""
        shared = self._share(task)
        turns = count()

        def start(item: Any) -> Callable[[], R]:
            slot = os.path.join(self._folder, f"slot-{next(turns) % (self._ahead + 2)}")
            future = self._pool.submit(_work, shared, item, slot)
            return lambda: _receive(future.result(), slot, borrow)

        try:
            yield from in_order(start, items, self._ahead)
        except BrokenProcessPool:
            raise FeatscaleError(
                "a worker process died", "If memory ran out, try fewer workers with --jobs."
            ) from None

    def _share(self, task: Callable[[Any], R]) -> Callable[[Any], R] | str:
        """The task itself, or the path of a file that holds it."""
        if len(pickled := pickle.dumps(task, 5)) > _MOST_TASK_BYTES:
            path = os.path.join(self._folder, f"task-{next(self._serial)}")
            with suppress(OSError):
                Path(path).write_bytes(pickled)
                return path
        return task

    def close(self) -> None:
        # Workers own nothing but scratch files, so there is no need to wait for their blocks.
        while self._workers:
            self._workers.pop().kill()
        # While our end of the pipe is open, the pool waits for the rest of a half-sent result.
        if results := self._pool._result_queue:
            results._writer.close()  # type: ignore[attr-defined]
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Workers inherit the block, so no signal reaches one before `_begin` has run."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(folder: str) -> None:
    # A terminal signals the whole process group, and it is the parent that has to clean up.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def follow_parent() -> None:
        wait([parent.sentinel])
        # Renamed first, so that no worker can add a file while it is emptied.
        with suppress(OSError):
            os.rename(folder, aside := os.path.normpath(folder) + "-orphaned")
            shutil.rmtree(aside)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@lru_cache(1)
def _shared_task(path: str) -> Any:
    with open(path, "rb") as stream:
        return pickle.load(stream)


def _work(task: Any, item: Any, slot: str) -> Any:
    """Leave the result in the file `slot`, and return the sizes of its pieces."""
    result = (_shared_task(task) if isinstance(task, str) else task)(item)
    buffers: list[pickle.PickleBuffer] = []
    pieces = [memoryview(pickle.dumps(result, 5, buffer_callback=buffers.append))]
    pieces += [buffer.raw() for buffer in buffers]
    # Overwriting reuses the file's pages. With no room for it, the pipe will do.
    with suppress(OSError), open(slot, "r+b" if os.path.exists(slot) else "wb") as stream:
        stream.writelines(part for piece in pieces for part in (piece, bytes(-len(piece) % 8)))
        stream.flush()
        return [len(piece) for piece in pieces]
    return pickle.dumps(result, 5)


def _receive(message: bytes | list[int], slot: str, borrow: bool) -> Any:
    if isinstance(message, bytes):
        return pickle.loads(message)
    total = sum(size + -size % 8 for size in message)
    with open(slot, "rb") as stream:
        if borrow:
            data = memoryview(mmap.mmap(stream.fileno(), total, access=mmap.ACCESS_READ))
        else:
            data = memoryview(bytearray(total))
            stream.readinto(data)
    pieces, start = [], 0
    for size in message:
        pieces.append(data[start : start + size])
        start += size + -size % 8
    return pickle.loads(pieces[0], buffers=pieces[1:])
