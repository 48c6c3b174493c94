"""What one job has at its disposal: scratch space, workers, and whoever is listening."""

import os
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self

from featscale.errors import UsageError
from featscale.listener import Listener
from featscale.model.model import Model
from featscale.options import Reading, Running
from featscale.scan.scan import Scan
from featscale.tables.format import Request
from featscale.tables.location import Location
from featscale.tables.scratch import Scratch
from featscale.tables.source import open_source
from featscale.workers.pool import Workers

if TYPE_CHECKING:
    from featscale.workers.processes import Processes


class Session:
    """Use it in a `with` block.

    Only the command line sets `own_process`. A library must not fork its host or import the host's
    main module again, so it works on threads.
    """

    def __init__(
        self, running: Running, listener: Listener | None = None, own_process: bool = False
    ) -> None:
        self.listener = listener or Listener()
        self._running = running
        self._scratch = Scratch()
        start = self._start_processes if own_process and os.name == "posix" else None
        self._workers = Workers(running.jobs, start)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self._scratch):
            self._workers.close()

    def _start_processes(self, jobs: int) -> Processes:
        from featscale.workers.processes import Processes

        # The object stores' clients run threads of their own, which a fork would strand.
        return Processes(jobs, self._scratch.path(), may_fork=not Location.used_object_store())

    def open(
        self,
        data: Any,
        reading: Reading,
        model: Model | None = None,
        *,
        passes: bool = True,
        decodes: bool = False,
    ) -> Scan:
        """`data` is a path or a table in memory. `Request` explains the rest."""
        is_path = isinstance(data, str | os.PathLike)
        if reading.skip_footer and not is_path:
            raise UsageError("skip_footer is for CSV files", "Drop those rows from the table.")
        if address := self._running.scheduler:
            if not is_path:
                raise UsageError(
                    "workers on a cluster cannot read a table in memory", "Give a path."
                )
            self._workers.connect(address)
        request = Request(reading, passes, decodes or bool(model and model.by), model)
        source = open_source(Location.of(data) if is_path else data, request, self._scratch)
        if address and source.piped:
            raise UsageError("workers on a cluster cannot read a pipe", "Give a path.")
        scan = Scan(source, self._workers, self._scratch, self.listener)
        scan.check_visible(source.files[0].location, source.files[-1].location)
        scan.tell_notes()
        return scan
