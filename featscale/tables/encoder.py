"""What every output format provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

from numpy.typing import NDArray

from featscale.errors import UsageError, quote
from featscale.stats.need import Mask
from featscale.tables.blocks import Cells, File


class Encoder(ABC):
    """Writes one input file again, with new values for some columns. It can be pickled."""

    def __init__(self, file: File, scaled: Sequence[str], suffix: str | None) -> None:
        self.names = file.names
        self.scaled = scaled
        self.suffix = suffix or ""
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
    def encode(self, cells: Cells, y: NDArray[Any], kept: Mask | None) -> Any:
        """Run by a worker. `y` holds the columns `scaled`, for the rows `kept`."""

    @abstractmethod
    def writer(self, stream: BinaryIO) -> AbstractContextManager[Callable[[Any], object]]:
        """A function that takes the encoded blocks in order."""


def untouched(file: File, scaled: Sequence[str], suffix: str | None) -> list[str]:
    replaced = set(() if suffix else scaled)
    return [name for name in file.names if name not in replaced]
