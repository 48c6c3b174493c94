"""Settings for the whole process, which only the command may change."""

import ctypes
import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8


def tune() -> None:
    # No BLAS routine is used, and starting its threads costs time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # The imports make many objects and no garbage.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # Every block needs the same large buffers again. Handing them back to the kernel in between
        # makes a run take half as long again, so they all come from one heap that stays.
        for setting, value in ((_TRIM_THRESHOLD, 1 << 28), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            mallopt(setting, value)


def leave(code: int) -> NoReturn:
    """Everything is closed by now, and there is no need to tear down pandas and pyarrow."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)
