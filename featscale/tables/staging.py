"""Outputs that appear whole or not at all: written under a hidden name, then renamed."""

import errno
import os
import shutil
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

import orjson

from featscale.errors import FeatscaleError
from featscale.tables.location import Location

# Lists the files of a directory that featscale wrote. Readers of datasets skip names like this.
MARKER = "_featscale"
# S3 copies no larger object in one request.
_MOST_COPY_BYTES = 5 * 10**9


def _hidden_twin(location: Location) -> Location:
    # Beside the file that a symlink points to, so that the link survives.
    real = location if location.store else Location.of(location.address)
    twin = real.parent.child(f".{real.filename[:50]}.{os.urandom(6).hex()}.tmp")
    return replace(twin, name=location.name)


def _descriptor(location: Location) -> int | None:
    """Opening /dev/stdout afresh would truncate a file that the shell is appending to."""
    number = location.path.removeprefix("/dev/fd/").removeprefix("/proc/self/fd/")
    named = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
    return int(number) if number.isdigit() and not location.store else named.get(location.path)


def identity(location: Location) -> object:
    """Equal for two names of one regular file. None for a pipe or a device."""
    descriptor = _descriptor(location)
    status = Location.of(f"/dev/fd/{descriptor}").status() if descriptor else location.status()
    if status is None:
        return None if descriptor else location.address
    return None if status.kind == "stream" else status.identity or location.address


class StagedFile:
    """Use it in a `with` block: whatever was not committed is removed."""

    def __init__(self, location: Location) -> None:
        self.location = location
        status = None if location.is_dash else location.status()
        if (status and status.kind == "directory") or location.name.endswith("/"):
            raise FeatscaleError(f"cannot write {location.name}: it is a directory")
        self._direct = _descriptor(location) is not None or bool(status and status.kind == "stream")
        self._twin = location if self._direct else _hidden_twin(location)
        self._replaces = status is not None

    def __enter__(self) -> "StagedFile":
        # An output that cannot be written is found out before the work, not after it.
        if not self._direct and not self.location.store:
            with self.location.errors("write"):
                if self._replaces and not os.access(self.location.path, os.W_OK):
                    raise OSError(errno.EACCES, "")
                open(self._twin.path, "xb").close()
                if self._replaces:
                    shutil.copymode(self.location.path, self._twin.path)
        return self

    def __exit__(self, *_: object) -> None:
        if not self._direct:
            _remove(self._twin)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        descriptor = _descriptor(self.location)
        with (
            self.location.errors("write"),
            self._twin.create() if descriptor is None else open(os.dup(descriptor), "wb") as stream,
        ):
            yield stream

    def write(self, data: bytes) -> None:
        with self.stream() as stream:
            stream.write(data)

    def commit(self) -> None:
        if not self._direct:
            with self.location.errors("write"):
                _move(self._twin, self.location)


class StagedDirectory:
    def __init__(self, location: Location, files: Sequence[str]) -> None:
        self.location = location
        self._files = files
        self._twin = _hidden_twin(location)

    def __enter__(self) -> "StagedDirectory":
        self._earlier_files()
        if not self.location.store:
            with self.location.errors("write"):
                os.mkdir(self._twin.path)
        return self

    def __exit__(self, *_: object) -> None:
        _remove(self._twin)

    def child(self, relative: str) -> Location:
        return self._twin.child(relative)

    def _earlier_files(self) -> list[str]:
        """What the output replaces. Anything that featscale did not write is refused."""
        status = self.location.status()
        if status is None:
            return []
        if status.kind != "directory":
            raise FeatscaleError(
                f"{self.location.name} is a file, and the output of a dataset is a directory"
            )
        found, ours = self.location.walk(), []
        if MARKER in found:
            with suppress(ValueError, TypeError), self.location.child(MARKER).open() as stream:
                ours = [MARKER, *map(str, orjson.loads(stream.read()))]
        if foreign := sorted(set(found) - set(ours)):
            raise FeatscaleError(
                f"{self.location.name} already holds {foreign[0]}, which featscale did not write",
                "Remove the directory, or name a new one.",
            )
        return found

    def commit(self) -> None:
        with self.location.errors("write"):
            with self.child(MARKER).create() as stream:
                stream.write(orjson.dumps(self._files, option=orjson.OPT_INDENT_2))
            if self.location.store:
                self._publish()
            else:
                self._swap()

    def _swap(self) -> None:
        target = self.location.address
        # An identical run may take the name between any two of these steps.
        for last_try in [False] * 20 + [True]:
            old = _hidden_twin(self.location)
            try:
                self._earlier_files()
                with suppress(FileNotFoundError):
                    os.rename(target, old.path)
                os.rename(self._twin.path, target)
            except (OSError, FeatscaleError):
                with suppress(OSError):
                    os.rename(old.path, target)
                if last_try:
                    raise
            else:
                return
            finally:
                if os.path.exists(target):
                    _remove(old)

    def _publish(self) -> None:
        """Object stores cannot rename a folder, so `_SUCCESS` comes last to mark it whole."""
        earlier = self._earlier_files()
        final = [*self._files, "_SUCCESS"]
        filesystem = self.location.filesystem

        def mark(files: Sequence[str]) -> None:
            with self.location.child(MARKER).create() as stream:
                stream.write(orjson.dumps(sorted(set(files))))

        mark([*earlier, *final])  # A run that is cut short from here on can be repeated.
        if "_SUCCESS" in earlier:
            filesystem.delete_file(self.location.child("_SUCCESS").path)
        for relative in self._files:
            _move(self.child(relative), self.location.child(relative))
        for relative in set(earlier) - {MARKER, *final}:
            filesystem.delete_file(self.location.child(relative).path)
        mark(final)
        self.location.child("_SUCCESS").create().close()


def _move(old: Location, new: Location) -> None:
    if not new.store:
        os.replace(old.path, new.address)
    elif (status := old.status()) and status.size > _MOST_COPY_BYTES:
        try:
            with old.open() as source, new.create() as target:
                shutil.copyfileobj(source, target, 64 << 20)
        except BaseException:
            _remove(new)  # pyarrow completes an upload even when it is abandoned.
            raise
    else:
        new.filesystem.move(old.path, new.path)


def _remove(location: Location) -> None:
    with suppress(OSError, FeatscaleError):
        status = location.status()
        if status is None:
            return
        if location.store:
            store = location.filesystem
            (store.delete_file if status.kind == "file" else store.delete_dir)(location.path)
        else:
            (os.remove if status.kind == "file" else shutil.rmtree)(location.path)


def commit(*outputs: StagedFile | StagedDirectory) -> None:
    """Rename finished outputs into place. An interrupt waits until all of them are there."""
    caught: list[int] = []
    signals = (signal.SIGINT, signal.SIGTERM) * (
        threading.current_thread() is threading.main_thread()
    )
    handlers = {s: signal.signal(s, lambda number, _: caught.append(number)) for s in signals}
    try:
        for output in outputs:
            output.commit()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    for caught_number in caught:
        signal.raise_signal(caught_number)
