"""What writes one input file again, with new values for some columns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Ints
from featscale.errors import UsageError, quote
from featscale.options import Writing
from featscale.tables.arrow import from_numbers, take
from featscale.tables.blocks import Block, File, Part
from featscale.tables.cells import Cells
from featscale.workers.ordered import Sink


class Writer(ABC):
    """It can be pickled."""

    def __init__(self, file: File, scaled: Sequence[str], writing: Writing) -> None:
        self.file = file
        self.dtype = writing.dtype
        self.names = file.names
        self.scaled = scaled
        self.suffix = suffix = writing.suffix or ""
        position = {name: i for i, name in enumerate(file.names)}
        self.positions = [position[name] for name in scaled]
        # The columns whose own cells go into the output.
        self.untouched = untouched(file, scaled, suffix)
        self.added = [name + suffix for name in sorted(scaled, key=position.__getitem__) if suffix]
        self.written = [name + suffix for name in scaled]
        if taken := next((name for name in self.added if name in position), None):
            raise UsageError(
                f"--suffix would make a second column called {quote(taken)}", "Pick another."
            )

    def parts(self, needed: Sequence[str], separable: bool) -> Iterator[Part]:
        """Cut the input. Scaling reads `needed`, perhaps a few at a time if `separable`."""
        return self.file.parts(None)

    def reads(self, needed: Sequence[str]) -> Sequence[str] | None:
        """The columns to read from a block; None for all."""
        return None

    @abstractmethod
    def encode(self, block: Block, cells: Cells, y: NDArray[Any], kept: Ints | None) -> Any:
        """Run by a worker. `y` holds the columns `scaled`, for the rows `kept`."""

    @abstractmethod
    def sink(self, stream: BinaryIO) -> AbstractContextManager[Sink]:
        """What takes the encoded blocks in order."""


class TypedWriter(Writer):
    """For a format that is written from Arrow arrays."""

    @cached_property
    def schema(self) -> Any:
        return with_floats(self.file.schema(), self.added or self.written, self.dtype)

    def arrays(self, cells: Cells, y: NDArray[Any], kept: Ints | None) -> list[Any]:
        columns = dict(zip(self.untouched, cells.typed(self.untouched), strict=True))
        if kept is not None:
            columns = {name: take(column, kept) for name, column in columns.items()}
        for name, values in zip(self.written, np.ascontiguousarray(y), strict=True):
            columns[name] = from_numbers(values)
        return [columns[name] for name in self.schema.names]


def with_floats(schema: Any, names: Sequence[str], dtype: str) -> Any:
    """These columns become floats. Those that the schema lacks are added at its end."""
    kind, fields = pa.type_for_alias(dtype), dict(zip(schema.names, schema, strict=True))
    for name in names:
        fields[name] = pa.field(
            name, kind, metadata=fields[name].metadata if name in fields else None
        )
    return pa.schema(fields.values(), schema.metadata)


def untouched(file: File, scaled: Sequence[str], suffix: str | None) -> list[str]:
    replaced = set(() if suffix else scaled)
    return [name for name in file.names if name not in replaced]
