"""Putting a Parquet file together from chunks that workers encoded and chunks of the input."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, Self

from featscale.errors import FeatscaleError
from featscale.tables.location import Location
from featscale.tables.parquet import footer, thrift
from featscale.tables.parquet.footer import CHILDREN, CHUNKS, FACTS, GROUPS, Chunk, RowGroup
from featscale.tables.parquet.records import retyped
from featscale.tables.parquet.thrift import BINARY, I32, LIST, Struct

_COPY_BYTES = 1 << 20
_MOST_HELD_BYTES = 32 << 20


@dataclass(frozen=True)
class Piece:
    """Some rows of fresh chunks, each with its bytes, by its number among the fresh columns."""

    chunks: dict[int, tuple[Chunk, Any]]
    # In the whole row group.
    rows: int
    # The input's row group, or None if nothing is copied.
    group: int | None = None
    # Whether these are the group's last rows.
    last: bool = True


class Original:
    """An input whose chunks are copied, and what its footer becomes."""

    def __init__(self, location: Location, stream: BinaryIO) -> None:
        self._location, self._stream = location, stream
        self.footer = footer.read(stream, chunks=None)
        if footer.ENCRYPTION in self.footer:
            raise ValueError("some columns are encrypted")
        self._size = self._unread = stream.seek(0, 2)

    def retype(self, names: Sequence[str], written: Sequence[str], dtype: str) -> dict[int, int]:
        """The input has the columns `names`. Returns which of `written` each fresh leaf is."""
        root, *elements = self.footer[footer.SCHEMA][1]
        fresh, numbers = {}, {name: number for number, name in enumerate(written)}
        at = leaves = 0
        for name in names:
            if name in numbers:
                fresh[leaves] = numbers.pop(name)
                elements[at] = footer.float_element(name, dtype, elements[at])
            open_places = 1
            while open_places:  # The elements are a tree, listed depth first.
                children = elements[at].get(CHILDREN, (I32, 0))[1]
                open_places, at, leaves = (
                    open_places + children - 1,
                    at + 1,
                    leaves + (not children),
                )
        for leaf, (name, number) in enumerate(numbers.items(), leaves):
            fresh[leaf] = number
            elements.append(footer.float_element(name, dtype, {}))
        root[CHILDREN] = I32, len(names) + len(numbers)
        self.footer[footer.SCHEMA] = LIST, [root, *elements]
        self.leaves = leaves + len(numbers)
        if footer.ORDERS in self.footer:
            old = self.footer[footer.ORDERS][1]
            orders = [
                footer.TYPE_ORDER if leaf in fresh else old[leaf] for leaf in range(self.leaves)
            ]
            self.footer[footer.ORDERS] = LIST, orders
        if footer.RECORDS in self.footer:
            pairs = {
                pair[1][1]: pair.get(2, (BINARY, b""))[1] for pair in self.footer[footer.RECORDS][1]
            }
            records = retyped(pairs, written, dtype).items()
            self.footer[footer.RECORDS] = (
                LIST,
                [{1: (BINARY, k), 2: (BINARY, v)} for k, v in records],
            )
        return fresh

    def group(self, number: int, fresh: dict[int, int]) -> Struct:
        """Its record, which claims an order only up to the first column that has changed."""
        fields: Struct = dict(self.footer[GROUPS][1][number])
        keys = fields.pop(footer.SORTING, (LIST, []))[1]
        kept = next((i for i, key in enumerate(keys) if key[1][1] in fresh), len(keys))
        return fields | ({footer.SORTING: (LIST, keys[:kept])} if kept else {})

    def chunk(self, group: int, leaf: int) -> tuple[Chunk, Iterator[bytes]]:
        try:
            raw = self.footer[GROUPS][1][group][CHUNKS][1][leaf]
            chunk = Chunk.of(thrift.decode(raw, {FACTS: {}}))
            self._unread -= chunk.size
            if (
                min(
                    chunk.start - 4, chunk.size, self._size - chunk.start - chunk.size, self._unread
                )
                < 0
            ):
                raise ValueError("a column lies outside the file")
        except (ValueError, LookupError, TypeError) as error:
            raise damaged(self._location, error) from None
        return chunk, self._read(chunk)

    def _read(self, chunk: Chunk) -> Iterator[bytes]:
        with self._location.errors("read"):
            yield from _stretch(self._stream, chunk.start, chunk.size)


def damaged(location: Location, error: Exception) -> FeatscaleError:
    cause = error if isinstance(error, ValueError) else "a part of it is missing"
    return FeatscaleError(
        f"cannot copy the columns of {location.name}, given its footer: {cause}",
        "If the file is damaged, get it again.",
    )


def _stretch(stream: Any, start: int, size: int) -> Iterator[bytes]:
    stream.seek(start)
    return (stream.read(min(_COPY_BYTES, size - done)) for done in range(0, size, _COPY_BYTES))


class Assembly:
    """Use it in a `with` block. A failed one writes no footer, so that it cannot pass for whole."""

    def __init__(
        self, stream: BinaryIO, base: Struct, fresh: dict[int, int], original: Original | None
    ) -> None:
        """`fresh` says which fresh column each such leaf is, and `base` is the footer to finish."""
        self._stream, self._base, self._fresh, self._original = stream, base, fresh, original
        self._leaves = original.leaves if original else len(fresh)
        self._groups: list[bytes] = []
        self._rows, self._end = 0, len(footer.MAGIC)
        self._open: RowGroup | None = None
        self._group: int | None = None
        # A chunk must be whole before the next begins, so a large group's pages wait in a file.
        self._cleanup = ExitStack()
        self._spool = self._cleanup.enter_context(SpooledTemporaryFile(_MOST_HELD_BYTES))  # noqa: SIM115
        self._waiting: dict[int, list[tuple[Chunk, int]]] = {}
        self._ready: dict[int, tuple[Chunk, Any]] = {}

    def __enter__(self) -> Self:
        self._stream.write(footer.MAGIC)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._cleanup:
            if error is None:
                assert not (self._open or self._ready or self._waiting)
                self._stream.write(footer.ending(self._base, self._groups, self._rows))

    def add(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            # Chunks are known by their column alone, so those of two groups must never meet.
            assert self._open is None or piece.group == self._group
            self._group = piece.group
            if piece.last:
                self._ready |= piece.chunks
                self._advance(piece)
                continue
            for number, (chunk, data) in piece.chunks.items():
                self._waiting.setdefault(number, []).append((chunk, self._spool.seek(0, 2)))
                self._spool.write(data)

    def _advance(self, piece: Piece) -> None:
        """Write the chunks that are next in the group, as far as they are at hand."""
        original, number = self._original, piece.group or 0
        if self._open is None:
            fields = original.group(number, self._fresh) if original else {}
            self._open = RowGroup(self._end, piece.rows, fields)
        group = self._open
        for leaf in range(len(group.chunks), self._leaves):
            if original and leaf not in self._fresh:
                chunk, data = original.chunk(number, leaf)
            elif self._fresh[leaf] in self._ready:
                chunk, data = self._take(self._fresh[leaf])
            else:
                return
            self._stream.writelines(data)
            group.add(chunk)
        self._groups.append(group.encode())
        self._rows, self._end, self._open = self._rows + piece.rows, group.end, None
        self._spool.truncate(0)

    def _take(self, number: int) -> tuple[Chunk, Iterator[Any]]:
        earlier, (last, data) = self._waiting.pop(number, []), self._ready.pop(number)

        def pages() -> Iterator[Any]:
            for chunk, start in earlier:
                yield from _stretch(self._spool, start, chunk.size)
            yield data

        return Chunk.joined([*(chunk for chunk, _ in earlier), last]), pages()
