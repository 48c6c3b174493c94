"""What writes one input file again, with new values for some columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Ints
from featscale.errors import UsageError, quote
from featscale.options import Writing
from featscale.tables.arrow import from_numbers, take
from featscale.tables.blocks import Cells, File
from featscale.workers.ordered import Sink


class Writer(ABC):
    """It can be pickled."""

    def __init__(self, file: File, scaled: Sequence[str], writing: Writing) -> None:
        self.names = file.names
        self.scaled = scaled
        self.suffix = suffix = writing.suffix or ""
        position = {name: i for i, name in enumerate(file.names)}
        self.positions = [position[name] for name in scaled]
        # The columns whose own cells go into the output.
        self.untouched = untouched(file, scaled, suffix)
        self.added = [name + suffix for name in sorted(scaled, key=position.__getitem__) if suffix]
        if taken := next((name for name in self.added if name in position), None):
            raise UsageError(
                f"--suffix would make a second column called {quote(taken)}", "Pick another."
            )

    @abstractmethod
    def encode(self, cells: Cells, y: NDArray[Any], kept: Ints | None) -> Any:
        """Run by a worker. `y` holds the columns `scaled`, for the rows `kept`."""

    @abstractmethod
    def sink(self, stream: BinaryIO) -> AbstractContextManager[Sink]:
        """What takes the encoded blocks in order."""


class TypedWriter(Writer):
    """For a format that is written from Arrow arrays."""

    def __init__(self, file: File, scaled: Sequence[str], writing: Writing) -> None:
        super().__init__(file, scaled, writing)
        schema, kind = file.schema(), pa.type_for_alias(writing.dtype)
        fields = list(schema)
        for position in self.positions if not self.suffix else ():
            fields[position] = fields[position].with_type(kind).with_nullable(True)
        fields += [pa.field(name, kind) for name in self.added]
        self.schema = pa.schema(fields, schema.metadata)

    def encode(self, cells: Cells, y: NDArray[Any], kept: Ints | None) -> Any:
        columns = {name: cells.typed(name) for name in self.untouched}
        if kept is not None:
            columns = {name: take(column, kept) for name, column in columns.items()}
        for name, values in zip(self.scaled, np.ascontiguousarray(y), strict=True):
            columns[name + self.suffix] = from_numbers(values)
        return [columns[name] for name in self.schema.names]


def untouched(file: File, scaled: Sequence[str], suffix: str | None) -> list[str]:
    replaced = set(() if suffix else scaled)
    return [name for name in file.names if name not in replaced]
