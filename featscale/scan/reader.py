"""Reading a block's numbers, keys and `--where` mask, from its text or from an earlier parse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featscale.scan.cache import Cache, Chosen, Parsed
from featscale.tables.blocks import Block
from featscale.tables.cells import Cells
from featscale.tables.keys import Keys
from featscale.tables.where import Notations, Seen, Weight, Where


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
    weight: Weight | None = None

    @property
    def names(self) -> list[str]:
        """Every column that it looks at."""
        return [*self.columns, *self.beside]

    @property
    def beside(self) -> list[str]:
        """Those that it looks at to choose, group and weigh the rows."""
        tested = self.where.columns if self.where else []
        return [*self.by, *tested, *([self.weight.column] if self.weight else [])]

    @property
    def notations(self) -> list[Notations]:
        """Those of the columns that choose or weigh the rows by their numbers."""
        ranges = self.where.ranges.values() if self.where else ()
        bounded = [each.notations for each in ranges if not each.of_instants]
        return [*bounded, *([self.weight.notations] if self.weight else [])]

    def training_rows(self, block: Block, cells: Cells) -> Chosen:
        if not (cells.padding or self.where or self.weight):
            return Chosen(None, Seen(), None)
        kept, seen = np.arange(cells.rows) < cells.rows - cells.padding, Seen()
        if self.where:
            passed, seen = self.where.rows(block.file, cells)
            kept &= passed
        if not self.weight:
            return Chosen(kept, seen, None)
        weights = self.weight.read(block.file, cells, kept)
        kept &= weights > 0
        return Chosen(None if kept.all() else kept, seen, weights)

    def read(self, block: Block) -> Parsed:
        return self._recall(block) or self._parse(block, block.cells(self.names))

    def read_with_cells(self, block: Block, names: Sequence[str] | None) -> tuple[Parsed, Cells]:
        parsed = self._recall(block, outlined=True)
        cells = replace(block, outline=parsed and parsed.outline).cells(names)
        return parsed or self._parse(block, cells), cells

    def _recall(self, block: Block, outlined: bool = False) -> Parsed | None:
        return self.cache.load(block.span, self.columns, outlined) if self.cache else None

    def _parse(self, block: Block, cells: Cells) -> Parsed:
        chosen = self.training_rows(block, cells)
        numbers = cells.numbers(self.columns, self.booleans)
        with cells.explaining(self.columns):
            numbers.check(chosen.kept)
        return Parsed(
            numbers.x,
            Keys.read(block.file, cells, self.by, self.counted) if self.by else None,
            chosen,
        )
