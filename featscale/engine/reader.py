"""Reading a block's numbers, keys and `--where` mask, from its text or from an earlier parse."""

import os
import pickle
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from featscale.errors import CellError, FeatscaleError
from featscale.stats.need import Floats, Mask
from featscale.tables.blocks import Block, Cells, Span
from featscale.tables.csv.grid import adjacent_runs
from featscale.tables.keys import Keys, Where


@dataclass(frozen=True)
class Parsed:
    x: Floats
    keys: Keys | None
    # The training rows, if `--where` or empty rows below the table leave any out.
    kept: Mask | None


@dataclass(frozen=True)
class Cache:
    """Blocks as the survey parsed them. A miss only means parsing again."""

    columns: tuple[str, ...]
    # Where they are kept; None means in memory, for small inputs.
    folder: str | None
    # Set for the last pass, which deletes as it reads, so that the output can take the room.
    drain: bool = False
    _memory: dict[Span, tuple[Parsed, Mask]] = field(default_factory=dict)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.columns)}

    def _path(self, span: Span) -> str:
        return os.path.join(self.folder or "", f"block-{span.file}-{span.start}")

    def store(self, span: Span, parsed: Parsed, clean: Mask) -> None:
        """`clean` marks the columns that hold only finite numbers and missing values."""
        if self.folder is None:
            self._memory[span] = parsed, clean
            return
        columns = np.flatnonzero(clean)
        try:
            with open(self._path(span), "wb") as stream:
                pickle.dump((replace(parsed, x=np.empty((0, parsed.x.shape[1]))), clean), stream, 5)
                for first, stop in zip(*adjacent_runs(columns), strict=False):
                    stream.write(parsed.x[columns[first] : columns[stop - 1] + 1].data)
        except OSError:
            with suppress(OSError):
                os.remove(self._path(span))

    def load(self, span: Span, names: Sequence[str]) -> Parsed | None:
        wanted = np.array([self._index[name] for name in names], np.intp)
        if self.folder is None:
            parsed, clean = self._memory[span]
            return replace(parsed, x=parsed.x[wanted]) if clean[wanted].all() else None
        with suppress(OSError), open(self._path(span), "rb") as stream:
            header: tuple[Parsed, Mask] = pickle.load(stream)
            parsed, clean = header
            if self.drain and os.name == "posix":
                os.remove(stream.name)
            if clean[wanted].all():
                x, base = np.empty((len(wanted), parsed.x.shape[1])), stream.tell()
                stored = (np.cumsum(clean) - 1)[wanted]
                for first, stop in zip(*adjacent_runs(stored), strict=False):
                    stream.seek(base + int(stored[first]) * x[0].nbytes)
                    if stream.readinto(x[first:stop].data) < x[first:stop].nbytes:
                        return None
                return replace(parsed, x=x)
        return None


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

    def read(self, block: Block, cells: Cells | None = None) -> Parsed:
        if self.cache and (parsed := self.cache.load(block.span, self.columns)):
            return parsed
        cells = cells or block.cells(self.names)
        kept, _ = self.training_rows(block, cells)
        numbers = cells.numbers(self.columns, self.booleans)
        try:
            numbers.check(kept)
        except CellError as error:
            raise cells.explain(error, self.columns) from None
        return Parsed(
            numbers.x,
            Keys.read(block.file, cells, self.by, self.counted) if self.by else None,
            kept,
        )

    def explain(self, error: CellError, block: Block) -> FeatscaleError:
        return block.cells(self.names).explain(error, self.columns)
