"""What the tables in memory share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from featscale.arrays import Floats, Mask
from featscale.tables.blocks import Block, File, Part, Span, block_rows
from featscale.tables.format import Format


@dataclass(eq=False, kw_only=True)
class MemoryFile(File):
    rows: int

    format = Format

    def share(self, span: Span) -> float:
        return (span.start + span.size) / max(self.rows, 1)

    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        # Threads take turns at every call, so larger blocks than a file's are a fifth faster.
        step = 3 * block_rows(len(self.names))
        for start in range(0, self.rows, step):
            yield [Block(self, Span(0, start, min(step, self.rows - start)))]

    @abstractmethod
    def rebuilt(self, scaled: Sequence[str], y: Floats, kept: Mask) -> Any:
        """A new table with the rows `kept`, in which `y` replaces the columns `scaled`."""
