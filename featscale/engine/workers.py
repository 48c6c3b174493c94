"""Running one task on many items: in order, with a bounded number in flight."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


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
    """For NumPy and Arrow work, which releases the GIL."""
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from in_order(lambda item: pool.submit(task, item).result, items, jobs)
    finally:
        pool.shutdown(cancel_futures=True)
