"""What every format provides: files that are cut into blocks."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from featscale.errors import FeatscaleError, quote
from featscale.model.model import Layout
from featscale.tables.cells import Cells
from featscale.tables.format import Format
from featscale.tables.location import Location
from featscale.values.numbers import Notation

MOST_COLUMNS = 100_000


def check_width(columns: int, name: str) -> None:
    if columns > MOST_COLUMNS:
        raise FeatscaleError(f"{name} has {columns:,} columns; the limit is {MOST_COLUMNS:,}")


def block_bytes() -> int:
    """The usual size of a CSV block. The variable lets tests cut small files into many blocks."""
    return int(os.environ.get("FEATSCALE_BLOCK_BYTES", 4 << 20))


def block_cells() -> int:
    """How many numbers a block of a typed format holds."""
    return max(block_bytes() // 3, 1)


def block_rows(columns: int) -> int:
    # Sorting and grouping take room for each row, however few columns there are.
    return max(block_cells() // max(columns, 10), 1)


class Kind(Enum):
    """What a column is, if not a quantity. The value is the reason to leave it alone."""

    TEXT = "stored as text (-c reads numbers from it)"
    BOOLEAN = "boolean"
    CATEGORY = "categorical"
    INDEX = "an index"
    KEY = "a partition key"
    OTHER = "not numbers"


class Span(NamedTuple):
    """Where a block lies. It depends on the input alone, never on the number of workers."""

    file: int
    # In bytes of text for CSV, otherwise in rows.
    start: int
    size: int
    # For CSV: the number of its first line, and whether it ends the file.
    line: int = 0
    last: bool = False
    # For CSV: whether only empty rows follow it.
    closes: bool = False
    # For CSV: which run of a fixed number of rows it is, and whether it is only a part of that run.
    page: int | None = None
    partial: bool = False
    # For CSV: how many empty rows follow a block that `closes`.
    rows_after: int = 0

    @property
    def stem(self) -> str:
        """For the name of a scratch file. A pass over other columns may cut other blocks."""
        return f"{self.file}-{self.start}-{self.size}"

    @property
    def seed(self) -> int:
        """A number that no other block of the source has."""
        return (self.file << 44) + self.start

    @property
    def page_seed(self) -> int:
        """The same for its page. Unlike a byte's offset, no other column's cells can change it."""
        return self.seed if self.page is None else (self.file << 44) + self.page


@dataclass(frozen=True)
class Block:
    file: File
    span: Span
    # Its content, if whoever cut it had to read it anyway.
    payload: Any = None
    # What `Cells.outline` gave when it was read before.
    outline: Any = None
    # Which of the columns that it was cut for it stands for.
    columns: slice = field(default_factory=lambda: slice(None))

    def cells(self, names: Sequence[str] | None = None) -> Cells:
        """Read at least the columns `names`; all of them by default."""
        return self.file.read(self, names)


# Consecutive blocks that one worker can read by itself. It can be pickled.
Part = Iterable[Block]


@dataclass(eq=False, kw_only=True)
class File(ABC):
    location: Location
    # Unique: the second column called `a` is `a (2)`.
    names: tuple[str, ...]
    # Roughly how many values it holds, which decides whether workers are worth starting.
    weight: int
    # These two are set once the columns to read are known. The second is only a hint, for speed:
    # the columns whose first cells are more than plain numbers.
    notation: Notation = field(default_factory=Notation)
    wordy: frozenset[str] = frozenset()
    # The names that stand for a header that appears more than once, with that header.
    repeated: dict[str, str] = field(default_factory=dict)
    # The Arrow types that were found for columns of text, on the way to a typed format.
    types: dict[str, Any] = field(default_factory=dict)
    # Columns that their type rules out of automatic selection.
    passed_over: dict[str, Kind] = field(default_factory=dict)
    # Guesses about the file that the user should hear of.
    notes: tuple[str, ...] = ()
    # In a dataset: its position, its path below the root, and its partition keys.
    number: int = 0
    relative: str = ""
    partition: dict[str, str] = field(default_factory=dict)
    # Those of the keys that are integers in the whole dataset.
    integer_keys: frozenset[str] = frozenset()

    format: ClassVar[type[Format]]

    def __post_init__(self) -> None:
        check_width(len(self.names), self.location.name)

    @property
    def layout(self) -> Layout:
        return Layout()

    @property
    def separator(self) -> str:
        return self.layout.delimiter

    def note(self, text: str) -> None:
        """For what shows only when a block is read. A pass brings it back from the workers."""
        self.notes += (text,) * (text not in self.notes)

    @abstractmethod
    def holds_text(self, name: str) -> bool: ...

    def blank_columns(self, names: Collection[str]) -> set[str]:
        """Those that are known to have no value, so that their types mean nothing."""
        return set()

    def preview(self, names: Sequence[str]) -> Iterator[Block]:
        """Blocks from the top, for a reader that will soon stop. A pipe gives only its first."""
        return chain.from_iterable(self.parts(names))

    def schema(self) -> Any:
        """The Arrow schema of what `Cells.typed` gives."""
        raise NotImplementedError

    def find_types(
        self, names: Sequence[str], keys: dict[str, Any], each: Callable[..., Any]
    ) -> dict[str, Any]:
        """For columns that have none. `keys` are the trained ones, and `each` makes a pass."""
        return {}

    def index_labels(self, most: int) -> list[list[str]]:
        """The values of each level of a row index, unless it has more than `most`."""
        return []

    @property
    def has_shifted_index(self) -> bool:
        """Whether it implies an index other than 0, 1, 2..."""
        return False

    def with_index(self, unnamed: bool) -> File:
        """With a column for an index that is only implied, and would be lost with its metadata."""
        return self

    @abstractmethod
    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        """Cut the file, for a pass that reads the columns `names`."""

    def strips(self, names: Sequence[str], beside: Sequence[str]) -> Iterator[Part]:
        """The same for a pass that can take `names` a few at a time, each time with `beside`."""
        return self.parts([*names, *beside])

    @abstractmethod
    def read(self, block: Block, names: Sequence[str] | None) -> Cells: ...

    @abstractmethod
    def share(self, span: Span) -> float:
        """How much of the file is done after this block; 0 where that cannot be known."""


def text_columns(files: Sequence[File], names: Iterable[str]) -> list[str]:
    """Those that hold text in any file. Another may give a column of nulls some other type."""
    return [name for name in names if any(file.holds_text(name) for file in files)]


def repeated_column(owner: str, header: str) -> FeatscaleError:
    return FeatscaleError(
        f"{owner} has more than one column called {quote(header)}",
        "Rename one, so that a sidecar can tell them apart.",
    )


def unique_names(headers: Sequence[str]) -> tuple[tuple[str, ...], dict[str, str]]:
    """A name for each header, and which of those names stand for repeated ones."""
    counts, taken = Counter(headers), set(headers)
    seen: Counter[str] = Counter()
    names, repeated = [], {}
    for header in headers:
        name = header
        seen[header] += 1
        while seen[header] > 1 and (name := f"{header} ({seen[header]})") in taken:
            seen[header] += 1
        taken.add(name)
        names.append(name)
        if counts[header] > 1:
            repeated[name] = header
    return tuple(names), repeated
