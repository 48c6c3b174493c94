"""What every kind of worker shares: results in order, with a bounded number in flight."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, BinaryIO


@dataclass(frozen=True)
class Sink:
    """Where the output goes of a task that returns a pair: some output, and its result."""

    write: Callable[[Any], object]
    # Set if each output is a list of buffers to be appended to this file, as a worker can do too.
    file: BinaryIO | None = None

    def drain[R](self, pairs: Iterable[tuple[Any, R]]) -> Generator[R]:
        for output, result in pairs:
            self.write(output)
            yield result


def in_order[T, R](
    start: Callable[[T], Callable[[], R]], items: Iterable[T], ahead: int | Callable[[], int]
) -> Generator[R]:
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
        if len(pending) > (ahead() if callable(ahead) else ahead):
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()
