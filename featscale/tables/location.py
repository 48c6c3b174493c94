"""A place that holds bytes: a local path, a standard stream, or an object in S3 or GCS."""

import io
import lzma
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, Self, cast
from urllib.parse import unquote

from featscale.errors import FeatscaleError, UsageError, as_utf8, shortage
from featscale.tables.store import Upload, connect

# The secret may itself hold a slash. A question mark that starts no option is part of a glob.
_URL = re.compile(
    r"(?P<scheme>[a-z0-9]+)://(?P<login>(?:[^/:@]*:[^@]*|[^/@]*)@)?(?P<path>.*?)(?P<query>\?\w+=.*)?",
    re.IGNORECASE | re.DOTALL,
)
_STANDARD = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_REQUESTS_AT_ONCE = 16
# What Windows says of a name with a wildcard.
_WINDOWS_INVALID_NAME = 123
# How Arrow's messages begin when the store failed, and not the file.
_STORE_ANSWERS = ("AWS", "When ", "google::cloud")


@dataclass(frozen=True)
class Location:
    # What messages call it. It never holds credentials.
    name: str
    # An absolute path, `-`, or bucket/key.
    path: str
    # For an object: its URL without the key, credentials and options included.
    store: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", as_utf8(self.name))

    @classmethod
    def of(cls, text: str | os.PathLike[str], dash: str = "stdin") -> Self:
        text = os.fspath(text)
        if text == "-":
            return cls(dash, text)
        if not text:
            raise UsageError("a path is empty", "Is a shell variable unset?")
        url = _URL.fullmatch(text)
        if url is None:
            return cls(text, os.path.join(os.getcwd(), os.path.expanduser(text)))
        scheme, login, path, query = url.groups(default="")
        if scheme not in ("s3", "gs"):
            raise UsageError(f"{scheme}:// is not supported", "Use a path, s3:// or gs://.")
        if not (bucket := path.partition("/")[0]):
            raise UsageError(f"{scheme}://{path} names no bucket", "Is a shell variable unset?")
        return cls(f"{scheme}://{path}", path.rstrip("/"), f"{scheme}://{login}{bucket}{query}")

    @staticmethod
    def used_object_store() -> bool:
        return connect.cache_info().currsize > 0

    def __repr__(self) -> str:
        return f"Location({self.name!r})"

    @property
    def is_dash(self) -> bool:
        return self.path == "-" and not self.store

    @property
    def is_bucket(self) -> bool:
        return bool(self.store) and "/" not in self.path

    @property
    def descriptor(self) -> int | None:
        """The open file that this stands for, if it is `-`, /dev/stdout, /dev/fd/63 or the like."""
        if self.is_dash:
            return 1 if self.name == "stdout" else 0
        numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", self.path)
        return int(numbered[1]) if numbered else _STANDARD.get(self.path)

    @property
    def filesystem(self) -> Any:
        return connect(self.store)

    @property
    def address(self) -> str:
        """The same text for the same place, however it was spelt."""
        return self.name.rstrip("/") if self.store else os.path.realpath(self.path)

    def holds(self, other: Location) -> bool:
        """Whether `other` is this folder or lies below it."""
        if self.store or other.store:
            return f"{other.address}/".startswith(f"{self.address}/")
        mine, path = os.path.normcase(self.address), os.path.normcase(other.address)
        while path != mine:
            # Letter case may not count here, and a folder can be mounted twice.
            with suppress(OSError):
                if os.path.samefile(path, mine):
                    break
            if path == (path := os.path.dirname(path)):
                return False
        return True

    @property
    def filename(self) -> str:
        return os.path.basename(self.address if self.path.endswith(("/", ".")) else self.path)

    def child(self, relative: str) -> Self:
        name = relative if self.name == "." else f"{self.name.rstrip('/')}/{relative}"
        return type(self)(name, f"{self.path.rstrip('/')}/{relative}", self.store)

    @property
    def parent(self) -> Self:
        if not self.store and self.path.rstrip("/").endswith("."):
            return self.of(os.path.dirname(self.address))
        name, path = (os.path.dirname(text.rstrip("/")) for text in (self.name, self.path))
        return type(self)(name or ".", path, self.store)

    def status(self) -> Status | None:
        """None if nothing is there."""
        with self.errors("look at"):
            if self.store:
                return Status.of_object(self.filesystem.get_file_info(self.path))
            try:
                found = os.stat(self.path if self.descriptor is None else self.descriptor)
            except OSError as error:
                absent = isinstance(error, FileNotFoundError | NotADirectoryError)
                if absent or getattr(error, "winerror", None) == _WINDOWS_INVALID_NAME:
                    return None
                raise
        regular = stat.S_ISREG(found.st_mode)
        kind = "directory" if stat.S_ISDIR(found.st_mode) else "file" if regular else "stream"
        return Status(kind, found.st_size, found.st_mtime_ns, (found.st_dev, found.st_ino))

    def open(self) -> BinaryIO:
        with self.errors("read"):
            if not self.store:
                return io.BufferedReader(_Interruptible(os.dup(0) if self.is_dash else self.path))
            stream: BinaryIO = self.filesystem.open_input_file(self.path)
        if stream.closed:  # All that Arrow shows of a GCS download that could not begin.
            raise FeatscaleError(
                f"cannot read {self.name}: the store did not send it",
                "Check the connection, and the permission to read it.",
            )
        return stream

    def create(self) -> BinaryIO:
        if self.store:
            return cast(BinaryIO, Upload(self.store, self.path, self.name))
        return open(self.path, "wb")

    def entries(self) -> list[str]:
        """The names in this directory. None are known where it may not be listed."""
        with suppress(OSError):
            if not self.store:
                return os.listdir(self.path)
            from pyarrow.fs import FileSelector

            return [
                info.base_name for info in self.filesystem.get_file_info(FileSelector(self.path))
            ]
        return []

    def walk(self) -> list[str]:
        """The files under this directory, as sorted relative paths."""
        with self.errors("list"):
            if self.store:
                from pyarrow.fs import FileSelector

                found = self.filesystem.get_file_info(FileSelector(self.path, recursive=True))
                return sorted(info.path[len(self.path) + 1 :] for info in found if info.is_file)
            return sorted(
                os.path.relpath(os.path.join(folder, name), self.path).replace(os.sep, "/")
                for folder, _, names in os.walk(self.path, onerror=_raise, followlinks=True)
                for name in names
            )

    def each[T, R](self, request: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Make many small requests of this place. Object stores answer slowly, but in parallel."""
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return list((pool.map if self.store else map)(request, items))

    @contextmanager
    def errors(self, verb: str, hint: str = "") -> Iterator[None]:
        """Turn the failures of the system and of decoders into a message that names this place."""
        import pyarrow as pa

        try:
            yield
        except BrokenPipeError:
            raise
        except (
            OSError,
            EOFError,
            UnicodeDecodeError,
            zlib.error,
            lzma.LZMAError,
            pa.ArrowException,
        ) as error:
            failed = f"cannot {verb} {self.name}: "
            if lack := shortage(error, failed):
                raise lack from None
            number = getattr(error, "errno", None)
            gist = re.split("\n| error_info=", str(error).strip())[0]
            cause = os.strerror(number) if number else gist
            # A store's answer may quote the key that it was given.
            for secret in re.findall(r"://([^:]+):(.+)@", self.store):
                cause = re.sub("|".join(re.escape(unquote(s)) for s in secret), "***", cause)
            if re.search("LogicalType that is not recognized|not implemented", cause):
                hint = "Unless it is damaged, a column's type needs a newer pyarrow."
            elif verb == "read" and not number and not cause.startswith(_STORE_ANSWERS):
                hint = "The file is damaged or cut short; get it again."
            raise FeatscaleError(failed + cause, hint) from None


class _Interruptible(io.FileIO):
    """Signal handlers run only in Python code, which a long read of a pipe would not reach."""

    def readinto(self, buffer: Any) -> Any:
        return super().readinto(buffer)


@dataclass(frozen=True)
class Status:
    kind: str  # file, directory or stream
    size: int
    changed: int
    identity: tuple[int, int] | None

    @classmethod
    def of_object(cls, info: Any) -> Self | None:
        if info.type.name == "NotFound":
            return None
        return cls("file" if info.is_file else "directory", info.size, info.mtime_ns, None)


def _raise(error: OSError) -> None:
    raise error
