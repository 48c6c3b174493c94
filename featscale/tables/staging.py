"""Outputs that appear whole or not at all: written under a hidden name, then renamed."""

import errno
import hashlib
import io
import os
import re
import shutil
import signal
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from stat import S_IMODE, S_IRWXU, S_ISDIR
from typing import Any, BinaryIO, Self, cast

from featscale.errors import FeatscaleError, listing
from featscale.signals import STOP_SIGNALS
from featscale.tables import store
from featscale.tables.location import Location

_MARKER_PREFIX = "_featscale-"
SUCCESS = "_SUCCESS"
_TRIES = 20


def _hidden_twin(location: Location) -> Location:
    # Beside the file that a symlink points to, so that the link survives.
    real = location if location.store else Location.of(location.address)
    twin = real.parent.child(f".{real.filename[:50]}.{os.urandom(6).hex()}.tmp")
    return replace(twin, name=location.name)


def _check_permissions(location: Location) -> None:
    """A store may allow writing and deny deleting, which would otherwise show only at the end."""
    probe = _hidden_twin(location)
    with location.errors("write"):
        probe.create().close()
    _delete(
        location.parent.child(probe.filename),
        f"Writing {location.name} needs permission to delete, such as s3:DeleteObject.\n"
        "No output has changed, and this empty key is left behind.",
    )


def _delete(key: Location, hint: str = "") -> None:
    with key.errors("delete", hint), suppress(FileNotFoundError):
        key.filesystem.delete_file(key.path)


def _keep_mode(old: Location, new: Location) -> None:
    """What was private stays so. A folder's owner must still be able to fill it."""
    with suppress(OSError):  # There may be no old one, and not every file system has modes.
        mode = os.stat(old.path).st_mode
        os.chmod(new.path, S_IMODE(mode) | (S_IRWXU if S_ISDIR(mode) else 0))


def identity(location: Location) -> object:
    """Equal for two names of one regular file. None for a pipe or a device."""
    status = location.status()
    if status is None:
        return location.address
    return None if status.kind == "stream" else status.identity or location.address


class _Unbuffered(io.FileIO):
    """A buffer would keep an interrupted run waiting for a reader that has stopped reading."""

    def write(self, data: Any) -> int:
        whole = rest = memoryview(data)
        while rest.nbytes:
            rest = rest.cast("B")[super().write(rest) :]
        return whole.nbytes


class StagedFile:
    """Use it in a `with` block: whatever was not committed is removed.

    A pipe, a device or an open descriptor cannot be renamed onto, so it is written directly.
    """

    def __init__(self, location: Location) -> None:
        self.location = location = Location.of("-", "stdout") if location.is_dash else location
        status = location.status()
        kind = status.kind if status else None
        if kind == "directory" or location.name.endswith("/") or location.is_bucket:
            raise FeatscaleError(f"cannot write {location.name}: it is a directory")
        self._direct = location.descriptor is not None or kind == "stream"
        self._twin = location if self._direct else _hidden_twin(location)
        self._replaces = status is not None

    def __enter__(self) -> Self:
        # An output that cannot be written is found out before the work, not after it.
        if self.location.store:
            _check_permissions(self.location)
        elif not self._direct:
            with self.location.errors("write"):
                if self._replaces and not os.access(self.location.path, os.W_OK):
                    raise OSError(errno.EACCES, "")
                self._twin.create().close()
                _keep_mode(self.location, self._twin)
        return self

    def __exit__(self, *_: object) -> None:
        if not self._direct:
            _remove(self._twin)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        with self.location.errors("write"), self._open() as stream:
            yield stream

    def _open(self) -> BinaryIO:
        if not self._direct:
            # Truncating the empty twin would make ext4 flush all of it on closing.
            return self._twin.create() if self._twin.store else open(self._twin.path, "r+b")
        # Opening /dev/stdout afresh would truncate a file that the shell is appending to.
        descriptor = self.location.descriptor
        target = self.location.path if descriptor is None else os.dup(descriptor)
        return cast(BinaryIO, _Unbuffered(target, "w"))

    def write(self, data: bytes) -> None:
        with self.stream() as stream:
            stream.write(data)

    def commit(self) -> None:
        place = self.location
        with place.errors("write"):
            if place.store:
                store.copy(place.store, self._twin.path, place.path)
            elif not self._direct:
                os.replace(self._twin.path, place.address)


def _marker(files: Collection[str]) -> str:
    """The name of the file which shows that featscale wrote just these files.

    All is in the name, because polars skips a file among the data only if it is empty.
    """
    return _MARKER_PREFIX + hashlib.sha256(os.fsencode("\0".join(sorted(files)))).hexdigest()[:16]


def is_marker(name: str) -> bool:
    return re.fullmatch(_MARKER_PREFIX + "[0-9a-f]{16}", name) is not None


def _with_retries(action: Callable[[], object]) -> None:
    """An identical run may replace the directory between any two steps of the action."""
    for _ in range(_TRIES):
        with suppress(OSError, FeatscaleError):
            action()
            return
    action()


class StagedDirectory:
    """Like `StagedFile`, for a directory that is to hold `files`."""

    def __init__(self, location: Location, files: Sequence[str]) -> None:
        if location.is_bucket or (not location.store and os.path.ismount(location.address)):
            raise FeatscaleError(
                f"{location.name} is a bucket or a mount point, which cannot be replaced",
                "Name a directory inside it.",
            )
        self.location = location
        self._files = files
        self._marker = _marker(files)
        self._twin = _hidden_twin(location)

    def __enter__(self) -> Self:
        try:
            if self.location.store:
                self._earlier_files()
                _check_permissions(self.location)
            else:
                _with_retries(self._earlier_files)
                self._make_folders()
            with self.location.errors("write"):
                self.child(self._marker).create().close()
        except BaseException:
            _remove(self._twin)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # Renamed first, so that a worker on a cluster cannot add a file while it is emptied.
        doomed = self._twin
        if not self.location.store:
            with suppress(OSError):
                os.rename(self._twin.path, (aside := _hidden_twin(self.location)).path)
                doomed = aside
        _remove(doomed)

    def child(self, relative: str) -> Location:
        return self._twin.child(relative)

    def _make_folders(self) -> None:
        with self.location.errors("write"):
            os.mkdir(self._twin.path)
            for folder in set(map(os.path.dirname, self._files)):
                os.makedirs(self.child(folder).path, exist_ok=True)
            for folder, *_ in os.walk(self._twin.path):
                relative = os.path.relpath(folder, self._twin.path)
                _keep_mode(self.location.child(relative), self.child(relative))

    def _earlier_files(self) -> set[str]:
        """What the output replaces. Anything that featscale did not write is refused."""
        name, status = self.location.name, self.location.status()
        if status is None:
            return set()
        if status.kind != "directory":
            raise FeatscaleError(f"{name} is a file, and the output of a dataset is a directory")
        found = set(self.location.walk())
        markers = set(filter(is_marker, found))
        data = found - markers - ({SUCCESS} if markers else set())
        # Some of the same files are what is left if a few were deleted, or a run was cut short.
        foreign = data - set(self._files) if markers else data
        if foreign and _marker(data) not in markers:
            raise FeatscaleError(
                f"{name} already holds files that featscale did not write",
                f"Remove the directory, or name a new one. It has {listing(sorted(foreign), 3)}.",
            )
        return found

    def commit(self) -> None:
        with self.location.errors("write"):
            if self.location.store:
                self._publish()
            else:
                _with_retries(self._swap)

    def _swap(self) -> None:
        target, old = self.location.address, _hidden_twin(self.location)
        for relative in self._earlier_files():
            _keep_mode(self.location.child(relative), self.child(relative))
        with suppress(FileNotFoundError):
            os.rename(target, old.path)
        try:
            os.rename(self._twin.path, target)
        except OSError as error:
            # Unless another run's output took the name, put the earlier one back.
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                _remove(old)
            else:
                with suppress(FileNotFoundError):
                    os.rename(old.path, target)
            raise
        _remove(old)

    def _publish(self) -> None:
        """Object stores cannot rename a folder, so `_SUCCESS` comes last to mark it whole."""
        place = self.location

        def copy(relative: str) -> None:
            store.copy(place.store, self.child(relative).path, place.child(relative).path)

        stale = self._earlier_files() - {*self._files, self._marker, SUCCESS}
        _delete(place.child(SUCCESS), "No output has changed.")
        partial = f"{place.name} is incomplete and has no {SUCCESS}. Write it again."
        with place.errors("write", partial):
            copy(self._marker)
            place.each(lambda relative: _delete(place.child(relative), partial), stale)
            place.each(copy, self._files)
            place.child(SUCCESS).create().close()


def _remove(location: Location) -> None:
    with suppress(OSError, FeatscaleError):
        status = location.status()
        if status is None:
            return
        if location.store:
            client = location.filesystem
            (client.delete_file if status.kind == "file" else client.delete_dir)(location.path)
        else:
            (os.remove if status.kind == "file" else shutil.rmtree)(location.path)


def save(location: Location, data: bytes) -> None:
    with StagedFile(location) as staged:
        staged.write(data)
        commit(staged)


def commit(*outputs: StagedFile | StagedDirectory) -> None:
    """Rename finished outputs into place. An interrupt waits until all of them are there."""
    caught: list[int] = []
    done: list[str] = []
    signals = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    handlers = {s: signal.signal(s, lambda number, _: caught.append(number)) for s in signals}
    try:
        for output in outputs:
            output.commit()
            done.append(output.location.name)
    except FeatscaleError as error:
        stale = f"{listing(done)} is already written, and does not go with any earlier sidecar."
        hint = "\n".join(filter(None, [error.hint, stale * bool(done)]))
        raise FeatscaleError(error.message, hint) from None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    for caught_number in caught:
        signal.raise_signal(caught_number)
