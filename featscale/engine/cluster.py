"""A Dask cluster as workers. It runs the same tasks on the same blocks as the local ones do."""

import logging
import pickle
import re
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

from featscale import __version__
from featscale.engine.workers import in_order
from featscale.errors import FeatscaleError
from featscale.extras import require
from featscale.tables.location import Location

R = TypeVar("R")
_CONNECT_SECONDS = 5
# How long the cluster may be without workers: long enough for a nanny to restart one.
_WORKER_SECONDS = 20


class Cluster:
    def __init__(self, address: str) -> None:
        require("dask", "--scheduler")
        from distributed import Client

        # Dask logs tracebacks for what is reported here in a line.
        for logger in ("distributed", "tornado", "asyncio"):
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._name = re.sub(r"//.*@", "//", address)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, AssertionError):
            raise FeatscaleError(
                f"cannot reach a Dask scheduler at {self._name}",
                "The address looks like tcp://HOST:8786.",
            ) from None
        try:
            self._threads = self._await_workers()
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def _await_workers(self) -> int:
        deadline = time.monotonic() + _WORKER_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise FeatscaleError(f"the scheduler at {self._name} has no workers")
            time.sleep(0.1)
        return int(threads)

    def _check_versions(self) -> None:
        # A builtin, because a worker without featscale could not unpickle a function of ours.
        answers = self._client.run(eval, "__import__('featscale').__version__", on_error="return")
        for worker, version in answers.items():
            if version != __version__ and not isinstance(version, OSError):
                has = f"featscale {version}" if isinstance(version, str) else "no featscale"
                raise FeatscaleError(
                    f"worker {worker} has {has}, and this is {__version__}",
                    "Install the same version everywhere.",
                )

    def check_visible(self, locations: Sequence[Location]) -> None:
        """Refuse places that are not the same on the workers as here."""
        for location in locations:
            mine = _fingerprint(location)
            for worker, theirs in self._client.run(
                _fingerprint, location, on_error="return"
            ).items():
                if theirs != mine and not isinstance(theirs, OSError):
                    raise FeatscaleError(
                        f"worker {worker} cannot see {location.name}",
                        "Use object storage, or a path that is mounted alike on every machine.",
                    )

    def map(self, task: Callable[[Any], R], parts: Iterable[Iterable[Any]]) -> Generator[R]:
        # As a task rather than scattered data, so that the scheduler can remake it if it is lost.
        shared = self._client.submit(pickle.loads, pickle.dumps(task), pure=False)

        def start(part: Iterable[Any]) -> Callable[[], list[R]]:
            # Pickled here, because Dask would look inside a list for things of its own.
            future = self._client.submit(_run_part, shared, pickle.dumps(part), pure=False)
            return lambda: self._result(future)

        for results in in_order(start, parts, 2 * self._threads):
            yield from results

    def _result(self, future: Any) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            while True:
                try:
                    return future.result(timeout=2)
                except TimeoutError:
                    self._await_workers()
        except (KilledWorker, CancelledError, OSError) as error:
            cause = (
                "its workers keep dying" if isinstance(error, KilledWorker) else "contact was lost"
            )
            raise FeatscaleError(f"the cluster at {self._name} failed: {cause}") from None

    def close(self) -> None:
        self._client.close()


def _fingerprint(location: Location) -> tuple[str, int] | None:
    status = location.status()
    return (status.kind, status.size if status.kind == "file" else 0) if status else None


def _run_part(task: Callable[[Any], R], part: bytes) -> list[R]:
    return [task(item) for item in pickle.loads(part)]
