"""A private folder for one run's temporary files."""

import os
import shutil
import tempfile
from types import TracebackType
from typing import Self

from featscale.tables.location import Location


class Scratch:
    """Made on first use, under TMPDIR, and removed on leaving the `with` block."""

    def __init__(self) -> None:
        self.folder: str | None = None

    def path(self, name: str = "") -> str:
        if self.folder is None:
            with Location("the temporary folder", "").errors("write to"):
                self.folder = tempfile.mkdtemp(prefix="featscale-")
        return os.path.join(self.folder, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if self.folder is not None:
            shutil.rmtree(self.folder, ignore_errors=True)
