"""A Dask cluster as workers. It runs the same tasks on the same blocks as the local ones do."""

import os
import pickle
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from featscale.errors import FeatscaleError, UsageError, shortage
from featscale.extras import require
from featscale.workers.ordered import in_order
from featscale.workers.threads import run_parts

_CONNECT_SECONDS = 5
# How long the cluster may be without workers: long enough for a nanny to restart one.
_WORKER_SECONDS = 20
_RECOUNT_SECONDS = 1


class Cluster:
    def __init__(self, address: str) -> None:
        require("dask", "--scheduler")
        from distributed import Client

        seconds = os.environ.get("FEATSCALE_WORKER_SECONDS", str(_WORKER_SECONDS))
        if not seconds.isdecimal():
            raise UsageError("FEATSCALE_WORKER_SECONDS must be a whole number, such as 300")
        self._patience = int(seconds)
        self._name = re.sub(r"//.*@", "//", address)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
            raise shortage(error) or FeatscaleError(
                f"cannot reach a Dask scheduler at {self._name}",
                "The address looks like tcp://HOST:8786; tls:// needs Dask's TLS settings.",
            ) from None
        self._threads: dict[str, int] = {}
        try:
            with self._errors():
                # An adaptive cluster starts a worker for a task, and keeps one that holds a result.
                self._anchor = self._client.submit(int, pure=False)
                self._await_workers()
        except BaseException:
            self.close()
            raise

    def _await_workers(self) -> None:
        """Count the workers' threads, and check any worker that has joined."""
        deadline = time.monotonic() + self._patience
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise FeatscaleError(
                    f"the scheduler at {self._name} has no workers after {self._patience} s",
                    "Start some. If they need longer, set FEATSCALE_WORKER_SECONDS.",
                )
            time.sleep(0.1)
        if threads.keys() - self._threads.keys():
            self._check_versions()
        self._threads, self._counted = threads, time.monotonic()

    def _tasks_ahead(self) -> int:
        """It follows the cluster's size, or an adaptive one would see no reason to grow."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._await_workers()
        return 2 * sum(self._threads.values())

    def _check_versions(self) -> None:
        mine = import_module("featscale").__version__
        # A builtin, because a worker without featscale could not unpickle a function of ours.
        answers = self._client.run(eval, "__import__('featscale').__version__", on_error="return")
        for worker, version in answers.items():
            if version != mine and not isinstance(version, OSError):
                has = f"featscale {version}" if isinstance(version, str) else "no featscale"
                raise FeatscaleError(
                    f"worker {worker} has {has}, and this is {mine}",
                    "Install the same version everywhere.",
                )

    def dissenter(self, question: Callable[[Any], object], about: Any) -> str | None:
        """A worker whose answer is not the same as ours."""
        mine = question(about)
        with self._errors():
            answers = self._client.run(question, about, on_error="return")
        # An OSError comes from a worker that has just died, which Dask can do without.
        others = (
            w for w, answer in answers.items() if answer != mine and not isinstance(answer, OSError)
        )
        return next(others, None)

    def map[R](self, task: Callable[[Any], R], parts: Iterable[Iterable[Any]]) -> Generator[R]:
        def start(part: Iterable[Any]) -> Callable[[], list[R]]:
            # Pickled here, because Dask would look inside a list for things of its own.
            future = self._client.submit(_run_part, shared, pickle.dumps(part), pure=False)
            return lambda: self._result(future)

        with self._errors():
            # A task rather than scattered data, so that the scheduler can remake it if it is lost.
            shared = self._client.submit(pickle.loads, pickle.dumps(task), pure=False)
            for results in in_order(start, parts, self._tasks_ahead):
                yield from results

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                self._await_workers()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise FeatscaleError(
                f"the workers of the cluster at {self._name} keep dying",
                "Their logs say why. If memory ran out, give each fewer threads.",
            ) from None
        except Exception as error:
            # A client that has lost its scheduler fails in many ways.
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise FeatscaleError(f"lost contact with the cluster at {self._name}") from None
            raise

    def close(self) -> None:
        self._client.close()


def _run_part[R](task: Callable[[Any], R], part: bytes) -> list[R]:
    return run_parts(task, [pickle.loads(part)])
