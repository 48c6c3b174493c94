"""The entry point, and the one place where errors become exit codes.

Commands import their jobs inside their bodies, so that `--help` loads neither pandas nor pyarrow.
"""

import io
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from featscale.cli import check, compare, diff, export, fit, inspect, transform
from featscale.cli.invocation import Invocation
from featscale.cli.tuning import leave, tune, while_importing
from featscale.errors import FeatscaleError, UsageError, shortage, without_credentials
from featscale.report.tone import paint_label
from featscale.signals import STOP_SIGNALS

_CLOSED_PIPE = 141
# For this long after one signal, others are ignored, so that they do not cut the clean-up short.
_CLEAN_UP_SECONDS = 5

COMMANDS: dict[str, Callable[..., int | None]] = {
    "fit": fit.fit,
    "transform": transform.transform,
    "fit-transform": fit.fit_transform,
    "inverse": transform.inverse,
    "inspect": inspect.inspect,
    "check": check.check,
    "diff": diff.diff,
    "compare": compare.compare,
    "export": export.export,
}


def _only_prints(args: Sequence[str]) -> bool:
    """Whether the arguments may be asking for help or the version, and not for a job."""
    asks = any(re.match("-[^-]*h|--help|--version", arg) for arg in args)
    return asks or not args or args[0] not in COMMANDS


def _parse(args: Sequence[str]) -> Any:
    from featscale.cli.parser import parse

    return parse(args, COMMANDS)


def _stop_on_signals() -> None:
    deaf_until = 0.0

    def stop(number: int, _: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _CLEAN_UP_SECONDS
            raise SystemExit(128 + number)  # Raising lets every `with` block remove its files.

    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)


def _silence_libraries() -> None:
    """Dask logs tracebacks for what is reported here in a line."""
    import logging

    if not os.environ.get("FEATSCALE_DEBUG"):
        logging.disable()


def _unforeseen(error: Exception) -> FeatscaleError:
    if isinstance(error, OSError):
        return FeatscaleError(str(error))
    if os.environ.get("FEATSCALE_DEBUG"):
        raise error
    return FeatscaleError(
        f"unexpected {type(error).__name__}: {error}",
        "This is a fault in featscale. FEATSCALE_DEBUG=1 shows where.",
    )


def run(args: Sequence[str], parsed: Invocation | None = None) -> int:
    """Run a command line and return its exit code."""
    try:
        asked = parsed or _parse(args)
        code = asked.run() if isinstance(asked, Invocation) else asked
        sys.stdout.flush()
        return int(code or 0)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except SystemExit as stop:
        # Typer turns a closed pipe into exit code 1.
        if stop.code == 1 and isinstance(stop.__context__, BrokenPipeError):
            return _CLOSED_PIPE
        raise
    except FeatscaleError as error:
        failure = error
    except Exception as error:
        failure = shortage(error) or _unforeseen(error)
    with suppress(OSError):
        print(paint_label(without_credentials(f"error: {failure}"), sys.stderr), file=sys.stderr)
    return 2 if isinstance(failure, UsageError) else 1


def main() -> None:
    tune()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # With a stream closed by the shell, `print` would send messages to the other one.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    _stop_on_signals()
    try:
        args = sys.argv[1:]
        parsed = None if _only_prints(args) else while_importing(partial(_parse, args))
        _silence_libraries()
        code = run(args, parsed)
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 1
    leave(code)
