"""Settings for the whole process, which only the command may change.

The savings are from `fit-transform` on two cores, with one setting off at a time.
"""

import ctypes
import gc
import mmap
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
# From Linux's mman.h.
_HUGEPAGE = 14
_HEAP_BYTES = 240 << 20


def tune() -> None:
    # Only zca uses BLAS, on each worker, and its idle threads spin for 0.1 s of processor time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The imports make many objects and no garbage. Collecting them takes a tenth of a small run.
    gc.set_threshold(200_000)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # Every block needs the same large buffers again. Handing them back to the kernel in between
        # makes a large run 8% slower, so they all come from one heap that stays.
        for setting, value in ((_TRIM_THRESHOLD, 1 << 28), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            mallopt(setting, value)
        _ask_for_huge_pages()
        # Arrow shares that heap. Its own is faster on some Parquet files, but can hold 150 MB more.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _ask_for_huge_pages() -> None:
    """Fewer page faults save 3 to 11% on Parquet. Only the pages that are used take memory."""
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    if start := libc.malloc(ctypes.c_size_t(_HEAP_BYTES)):
        libc.madvise(
            ctypes.c_void_p(start & -mmap.PAGESIZE), ctypes.c_size_t(_HEAP_BYTES), _HUGEPAGE
        )
        libc.free(ctypes.c_void_p(start))


def while_importing[T](parse: Callable[[], T]) -> T | None:
    """Typer takes 0.1 s to parse, so a child process does that while the rest loads.

    None means that it failed, and the caller is to parse again and report why.
    """
    if sys.platform != "linux":
        return None
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        ours, theirs = os.pipe()
        if not (child := os.fork()):
            try:
                with open(theirs, "wb") as pipe:
                    pickle.dump(parse(), pipe)
            finally:
                os._exit(0)
        os.close(theirs)
        with open(ours, "rb") as pipe:
            import featscale.jobs.fit  # noqa: F401

            answer = pipe.read()
        os.waitpid(child, 0)
        parsed: T = pickle.loads(answer)
        return parsed
    return None


def leave(code: int) -> NoReturn:
    """Everything is closed by now, and tearing down pandas and pyarrow would take 0.1 s."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)
