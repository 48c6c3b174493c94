import os
import pty
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest


def drain(screen):
    shown = b""
    with suppress(OSError):  # Linux reports the other end's closing as an error.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    return shown.decode()


@pytest.fixture
def on_terminal(cli, monkeypatch):
    """Run the command with some streams on a terminal. It gives what that shows, and stdout."""
    monkeypatch.setenv("TERM", "xterm")
    for name in ("TTY_COMPATIBLE", "TTY_INTERACTIVE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def call(*args, streams=("stderr",), code=0):
        screen, end = pty.openpty()
        with ThreadPoolExecutor() as pool:
            shown = pool.submit(drain, screen)
            with (
                open(end, "w", encoding="utf-8") as terminal,
                pytest.MonkeyPatch.context() as patch,
            ):
                for stream in streams:
                    patch.setattr(f"sys.{stream}", terminal)
                result = cli(*args, code=code)
            return shown.result(), result.out

    return call
