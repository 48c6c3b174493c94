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


def _read_streams(stream: Any, start: Callable[[], Any]) -> Iterator[bytes]:
    """`lzma.open` and `bz2.open` take padding or a damaged later stream for the end."""
    data = b""
    while data := data.lstrip(b"\0") or stream.read(CHUNK):
        if not data[0]:
            continue
        decoder = start()
        while not decoder.eof:
            if decoder.needs_input and not (data := data or stream.read(CHUNK)):
                raise EOFError("the last stream has no end")
            yield decoder.decompress(data, CHUNK)
            data = b""
        data = decoder.unused_data


def _filled(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Whole chunks, as the other readers give: the layout of a file is judged on its first."""
    held = b""
    for piece in pieces:
        held += piece
        if len(held) >= CHUNK:
            yield held[:CHUNK]
            held = held[CHUNK:]
    if held:
        yield held


def _chunks(stream: Any) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK), b"")


_READERS: dict[bytes, Callable[[Any], Iterator[bytes]]] = {
    rb"\x1f\x8b": lambda stream: _chunks(gzip.GzipFile(fileobj=stream, mode="rb")),
    rb"BZh[1-9](1AY|\x17rE)": lambda stream: _filled(_read_streams(stream, bz2.BZ2Decompressor)),
    rb"\xfd7zXZ": lambda stream: _filled(
        _read_streams(stream, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
    ),
    rb"\x28\xb5\x2f\xfd": lambda stream: _chunks(pa.CompressedInputStream(stream, "zstd")),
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
    return reader is not None, (reader or _chunks)(_Replay(first, stream))
