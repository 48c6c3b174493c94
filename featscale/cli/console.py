"""Notes and the progress bar, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from featscale.errors import visible
from featscale.listener import Listener
from featscale.options import Running
from featscale.report.tone import paint_label

if TYPE_CHECKING:
    from featscale.jobs.session import Session

# Work that is over sooner than this gets no progress bar.
_PATIENCE_SECONDS = 0.5


class Terminal(Listener):
    def __init__(self, quiet: bool, output: str | None = None) -> None:
        self._quiet = quiet
        # A bar would garble rows that go to the same screen.
        shares_screen = output == "-" and sys.stdout.isatty()
        self._draws = not quiet and sys.stderr.isatty() and not shares_screen
        self._next = time.monotonic() + _PATIENCE_SECONDS
        self._bar: Any = None

    def note(self, text: str, important: bool = False) -> None:
        self.close()
        if important or not self._quiet:
            print(paint_label(visible(text), sys.stderr), file=sys.stderr)

    def progress(self, label: str, share: float) -> None:
        if not self._draws or time.monotonic() < self._next:
            return
        self._next = time.monotonic() + 0.1
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            # It is redrawn from here rather than by a thread, which would make forking unsafe.
            self._bar = Progress(
                TextColumn("{task.description}"),
                BarColumn(),
                TaskProgressColumn(),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(label, total=None)
            self._bar.start()
        (task,) = self._bar.task_ids
        # With no total the bar pulses, which suits an input of unknown length.
        self._bar.update(task, description=label, completed=share, total=1 if share else None)
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


@contextmanager
def start(running: Running, output: str | None = None) -> Iterator[Session]:
    """`output` is where the command writes rows, if it does."""
    from featscale.jobs.session import Session

    with (
        closing(Terminal(running.quiet, output)) as terminal,
        Session(running, terminal, own_process=True) as session,
    ):
        yield session
