"""Reading a block's numbers, keys and `--where` mask, from its text or from an earlier parse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featscale.arrays import Mask
from featscale.scan.cache import Cache, Parsed
from featscale.tables.blocks import Block, Cells
from featscale.tables.keys import Keys, Where


@dataclass(frozen=True)
class Reader:
    """Reads `columns` strictly: any cell that is not a number or missing is an error."""

    columns: tuple[str, ...]
    by: tuple[str, ...] = ()
    # Cells in the rows that this leaves out may hold anything.
    where: Where | None = None
    booleans: frozenset[str] = frozenset()
    cache: Cache | None = None
    # The `by` columns whose trained keys are integers, as version 1 made of durations and periods.
    counted: frozenset[str] = frozenset()

    @property
    def names(self) -> list[str]:
        """Every column that it looks at."""
        return [*self.columns, *self.by, *(self.where.columns if self.where else ())]

    def training_rows(self, block: Block, cells: Cells) -> tuple[Mask | None, dict[str, set[str]]]:
        """None for all of them. Also returns some values of each `--where` column."""
        filled = np.arange(cells.rows) < cells.rows - cells.padding if cells.padding else None
        if self.where is None:
            return filled, {}
        kept, seen = self.where.rows(block.file, cells)
        return kept if filled is None else kept & filled, seen

    def read(self, block: Block) -> Parsed:
        return self._recall(block) or self._parse(block, block.cells(self.names))

    def read_with_cells(self, block: Block, names: Sequence[str] | None) -> tuple[Parsed, Cells]:
        parsed = self._recall(block)
        cells = replace(block, outline=parsed and parsed.outline).cells(names)
        return parsed or self._parse(block, cells), cells

    def _recall(self, block: Block) -> Parsed | None:
        return self.cache.load(block.span, self.columns) if self.cache else None

    def _parse(self, block: Block, cells: Cells) -> Parsed:
        kept, _ = self.training_rows(block, cells)
        numbers = cells.numbers(self.columns, self.booleans)
        with cells.explaining(self.columns):
            numbers.check(kept)
        return Parsed(
            numbers.x,
            Keys.read(block.file, cells, self.by, self.counted) if self.by else None,
            kept,
        )
