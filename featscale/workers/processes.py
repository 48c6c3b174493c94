"""Worker processes, for work that holds the GIL. They take the items of a map in turn."""

import multiprocessing
import os
import pickle
import shutil
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, BinaryIO

from featscale.errors import FeatscaleError, not_started
from featscale.signals import STOP_SIGNALS
from featscale.workers.ordered import in_order


@dataclass(frozen=True)
class _Map:
    """Announces the task for the items that follow. If it `writes`, a descriptor comes next."""

    serial: int
    task: Callable[[Any], Any]
    writes: bool


class Processes:
    def __init__(self, jobs: int, scratch: str, may_fork: bool) -> None:
        """Workers that are orphaned remove the folder `scratch`."""
        # Forked workers start at once and share the libraries, but that is safe only on Linux.
        default = "fork" if may_fork and sys.platform == "linux" else "spawn"
        context: Any = multiprocessing.get_context(
            os.environ.get("FEATSCALE_START_METHOD", default)
        )
        self._serial = 0
        self._lines: list[Connection] = []
        self._workers = []
        # A large item would otherwise block us while its worker is blocked on a large result.
        self._senders = [ThreadPoolExecutor(1) for _ in range(jobs)]
        ring = [context.Pipe(duplex=False) for _ in range(jobs)]
        # Workers inherit the block, so no signal reaches one before it has set its handlers.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            for number in range(jobs):
                ours, theirs = context.Pipe()
                worker = _Worker(theirs, ring[number - 1][0], ring[number][1], scratch)
                (process := context.Process(target=worker.serve)).start()
                theirs.close()
                self._lines.append(ours)
                self._workers.append(process)
        except BlockingIOError:
            raise not_started("process") from None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def map(
        self, task: Callable[[Any], Any], items: Iterable[Any], file: BinaryIO | None = None
    ) -> Generator[Any]:
        """With `file`, a task returns buffers and a result, and its worker appends the buffers."""
        self._serial += 1
        if file:
            file.flush()
        announcement = pickle.dumps(_Map(self._serial, task, file is not None), 5)

        def start(numbered: tuple[int, Any]) -> Callable[[], Any]:
            worker = numbered[0] % len(self._lines)
            line, later = self._lines[worker], self._senders[worker].submit
            if numbered[0] == worker:
                later(line.send_bytes, announcement)
                if file:
                    later(_send_descriptor, line, file.fileno())
            later(line.send_bytes, pickle.dumps(numbered, 5))
            return lambda: self._receive(line)

        try:
            yield from in_order(start, enumerate(items), 2 * len(self._lines))
        except BaseException:
            self.close()  # So that nothing is still writing to what is about to be removed.
            raise

    def _receive(self, line: Connection) -> Any:
        message = None
        with suppress(EOFError, OSError):
            if line in wait([line, *(worker.sentinel for worker in self._workers)]):
                message = line.recv_bytes()
        if message is None:
            raise FeatscaleError(
                "a worker process died", "If memory ran out, try fewer workers with --jobs."
            )
        result, error = pickle.loads(message)
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        # Workers own nothing but scratch files, so there is no need to wait for their blocks.
        for worker in self._workers:
            worker.kill()
        for worker, sender in zip(self._workers, self._senders, strict=False):
            worker.join()
            sender.shutdown(cancel_futures=True)


def _socket(line: Connection) -> socket.socket:
    return socket.socket(fileno=os.dup(line.fileno()))


def _send_descriptor(line: Connection, descriptor: int) -> None:
    with _socket(line) as channel:
        socket.send_fds(channel, [b"\0"], [descriptor])


@dataclass
class _Worker:
    line: Connection
    # The workers form a ring, round which the turn to write is passed.
    previous: Connection
    next: Connection
    scratch: str

    def serve(self) -> None:
        # A terminal signals the whole process group, and it is the parent that has to clean up.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        try:
            threading.Thread(target=self._follow_parent).start()
        except RuntimeError as error:  # It stands for the first result, and so ends the run.
            self.line.send_bytes(pickle.dumps((None, error), 5))
        output = None
        with suppress(EOFError, ConnectionError):
            while True:
                message = pickle.loads(self.line.recv_bytes())
                if isinstance(message, _Map):
                    current, output = message, self._swap(output, message.writes)
                else:
                    self.line.send_bytes(self._run(current, output, *message))

    def _swap(self, output: int | None, writes: bool) -> int | None:
        if output is not None:
            os.close(output)
        with _socket(self.line) as channel:
            return socket.recv_fds(channel, 1, 1)[1][0] if writes else None

    def _run(self, current: _Map, output: int | None, number: int, item: Any) -> bytes:
        try:
            result = current.task(item)
            if output is not None:
                buffers, result = result
                self._write(current, output, number, buffers)
            return pickle.dumps((result, None), 5)
        except Exception as error:
            error.add_note(traceback.format_exc())
            return pickle.dumps((None, error), 5)

    def _write(self, current: _Map, output: int, number: int, buffers: list[Any]) -> None:
        """One at a time, since the kernel locks a file for each write and a rival would spin."""
        # The last turn of an earlier map was never taken.
        while number and self.previous.recv() != current.serial:
            pass
        for buffer in buffers:
            rest = memoryview(buffer)
            while len(rest):
                rest = rest[os.write(output, rest) :]
        self.next.send(current.serial)

    def _follow_parent(self) -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        wait([parent.sentinel])
        # Renamed first, so that no worker can add a file while it is emptied.
        with suppress(OSError):
            os.rename(self.scratch, aside := os.path.normpath(self.scratch) + "-orphaned")
            shutil.rmtree(aside)
        os._exit(1)
