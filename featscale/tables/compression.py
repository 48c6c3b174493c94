"""Compressed streams: known by their first bytes when read, and by their names when written."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

CHUNK = 1 << 20

_READERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}

# Each block is compressed by its worker, and all four formats allow such pieces to be joined.
# Scaled floats are close to noise: higher levels take several times as long for a few percent.
COMPRESSORS: dict[str, Callable[[Any], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 1, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def split_suffix(filename: str) -> tuple[str, str, str]:
    """`Train.CSV.gz` is (`Train`, `.csv`, `.gz`)."""
    packing = next((end for end in COMPRESSORS if filename.lower().endswith(end)), "")
    filename = filename[: len(filename) - len(packing)]
    stem, dot, extension = filename.rpartition(".")
    return (stem, dot + extension.lower(), packing) if stem else (filename, "", packing)


class _Replay(io.RawIOBase):
    """A stream with the bytes that were already taken from it put back."""

    def __init__(self, taken: bytes, rest: BinaryIO) -> None:
        self._taken = io.BytesIO(taken)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._taken.read(size) or self._rest.read(size)


def unpack(stream: BinaryIO) -> tuple[bool, Iterator[bytes]]:
    """Whether the stream is compressed, and its plain content in chunks."""
    first = stream.read(CHUNK)
    reader = next((reader for magic, reader in _READERS.items() if re.match(magic, first)), None)
    plain = _Replay(first, stream) if reader is None else reader(_Replay(first, stream))
    return reader is not None, iter(lambda: plain.read(CHUNK), b"")
