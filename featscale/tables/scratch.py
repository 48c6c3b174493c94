"""A private folder for one run's temporary files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from featscale.errors import FeatscaleError


class Scratch:
    """Made on first use, under TMPDIR, and removed by `close`."""

    def __init__(self) -> None:
        self.folder: str | None = None

    def path(self, name: str = "") -> str:
        if self.folder is None:
            with self.errors("write to"):
                self.folder = tempfile.mkdtemp(prefix="featscale-")
        return os.path.join(self.folder, name)

    @contextmanager
    def errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FeatscaleError(
                f"cannot {verb} the temporary folder: {error.strerror}",
                "Set TMPDIR to a folder that has room.",
            ) from None

    def close(self) -> None:
        if self.folder is not None:
            shutil.rmtree(self.folder, ignore_errors=True)
