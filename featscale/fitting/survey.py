"""The first pass: what every candidate column holds. Bad cells are recorded, not raised."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from featscale.arrays import Floats, Ints, slabs
from featscale.errors import CellError, FeatscaleError
from featscale.fitting.splits import MOST_LABELS
from featscale.scan.cache import Parsed
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.stats.sample import Lottery
from featscale.stats.training import Basics, Training
from featscale.tables.blocks import Block, Span
from featscale.tables.cells import INFINITE, NOT_A_NUMBER, Cells, Numbers
from featscale.tables.keys import Keys, Labels
from featscale.tables.numbers import matches
from featscale.tables.where import Seen
from featscale.values.dates import FIRST, LAST, count_dates
from featscale.values.keys import Spelt, canonical
from featscale.values.numbers import MISSING, way_out

MOST_GROUPS = 1_000_000
EXCLUDE_IT = "Or leave the column alone with -x."
_GLANCE_ROWS = 24


@dataclass(frozen=True)
class Column:
    """What the training rows hold in one column."""

    # How many cells are numbers, and how many are neither that nor missing.
    count: int
    text: int
    fractional: bool
    zero_padded: bool
    # Whether it has an integer that a float64 cannot hold.
    huge: bool
    # How many are dates such as 20240301, in the blocks that have no other kind of number.
    dates: int
    min: float
    max: float
    # Where the first text cell is, and the first few of them.
    place: str = ""
    examples: tuple[str, ...] = ()


@dataclass
class Survey:
    """Of one block or of all. `tallies` has the first six fields of `Column` for each column."""

    reader: Reader
    tallies: Ints
    basics: Basics | None = None
    # For a block: which page it is of, and its values if it is only a part of that.
    seed: int = 0
    piece: Floats | None = None
    is_strip: bool = False
    first_text: dict[int, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    first_infinite: dict[int, FeatscaleError] = field(default_factory=dict)
    # Every block that has training rows, with their number.
    blocks: list[tuple[Span, int]] = field(default_factory=list)
    keys: set[Spelt] = field(default_factory=set)
    # The `--by` columns that any file stores as numbers.
    typed: set[str] = field(default_factory=set)
    seen: Seen = field(default_factory=Seen)
    # Some values of each watched column in the training rows.
    labels: dict[str, set[str]] = field(default_factory=dict)

    def add(self, later: Survey) -> None:
        self.tallies += later.tallies
        self.basics = later.basics.added_to(self.basics) if later.basics else self.basics
        self.first_text = later.first_text | self.first_text
        self.first_infinite = later.first_infinite | self.first_infinite
        self.blocks += later.blocks
        self.keys |= later.keys
        self.typed |= later.typed
        self.seen.add(later.seen)
        for name, values in later.labels.items():
            known = self.labels.setdefault(name, set())
            known.update(values if len(known) <= MOST_LABELS else values & MISSING)

    def widen(self, other: Survey) -> None:
        """Add the next columns of the same rows."""
        width = self.tallies.shape[1]
        self.tallies = np.hstack([self.tallies, other.tallies])
        self.first_text |= {width + i: found for i, found in other.first_text.items()}
        self.first_infinite |= {width + i: found for i, found in other.first_infinite.items()}

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self.blocks)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.reader.columns)}

    def column(self, name: str) -> Column:
        return self._columns[self._positions[name]]

    @cached_property
    def _columns(self) -> list[Column]:
        ends = self.basics.moments.table[1:3, :, 0] if self.basics else self.tallies[:2] * np.nan
        rows = enumerate(zip(self.tallies.T.tolist(), ends.T.tolist(), strict=True))
        return [Column(*tallies, *span, *self.first_text.get(i, ())) for i, (tallies, span) in rows]

    def error(self, name: str, advice: str = EXCLUDE_IT, unit: str = "") -> FeatscaleError | None:
        """For the column's first cell that is text or, failing that, infinite."""
        if not (column := self.column(name)).text:
            return self.first_infinite.get(self._positions[name])
        hint = f"{way_out(column.examples[0], name, unit)}\n{advice}"
        return CellError(0, 0, NOT_A_NUMBER, hint).at(column.place, name, column.examples[0])

    def training(self, names: Iterable[str]) -> Training:
        assert self.basics is not None
        return self.basics.training().take(np.array([self._positions[name] for name in names]))


@dataclass(frozen=True)
class _Look:
    reader: Reader
    watched: tuple[str, ...]
    # The columns that are left alone if they hold text, so that a glance at it is enough.
    optional: frozenset[str]
    lottery: Lottery
    # The first block that this worker has taken a column's examples from. It only saves work.
    described: dict[int, int] = field(default_factory=dict)

    def __call__(self, block: Block) -> Survey:
        if block.columns == slice(None):
            return self._look(block)
        reader = replace(self.reader, columns=self.reader.columns[block.columns])
        look = _Look(reader, self.watched, self.optional, Lottery(self.lottery.size, fresh=True))
        if block.columns.start:  # The first strip has the keys and labels of these rows.
            look = replace(look, reader=replace(reader, by=()), watched=())
        return replace(look._look(block), is_strip=True)

    def _look(self, block: Block) -> Survey:
        reader = self.reader
        cells = block.cells([*reader.names, *self.watched])
        kept, seen, _ = chosen = reader.training_rows(block, cells)
        found = Survey(Reader(()), np.zeros((6, len(reader.columns)), np.intp), seen=seen)
        found.seed = block.span.page_seed
        rows = np.arange(cells.rows) if kept is None else np.flatnonzero(kept)
        texts = self._glance(found, block, cells, rows)
        numbers = cells.numbers(reader.columns, reader.booleans, texts.values())
        keys = Keys.read(block.file, cells, reader.by, reader.counted) if reader.by else None
        if reader.cache:
            clean = np.logical_not(np.isinf(numbers.x).any(axis=1))
            clean[[*numbers.text, *texts]] = False
            reader.cache.store(block.span, Parsed(numbers.x, keys, chosen, cells.outline()), clean)

        if not len(rows):
            return found
        x = numbers.x if kept is None else numbers.x.take(rows, axis=1)
        found.blocks, found.piece = [(block.span, len(rows))], x if block.span.partial else None
        found.basics = Basics.of(x, self.lottery, found.seed)
        self._note_text(found, cells, numbers, rows, block.span.seed)
        self._note_numbers(found, cells, x, rows)
        if keys:
            found.keys = set(map(keys.spelt().__getitem__, _present(keys.codes[rows])))
            found.typed = {name for name, typed in zip(reader.by, keys.typed, strict=True) if typed}
        for name in self.watched:
            labels = Labels.read(block.file, cells, name, strict=False)
            spelt = list(map(labels.spelt().__getitem__, _present(labels.codes[rows])))
            gaps = {None, *MISSING}.intersection(spelt)
            found.labels[name] = set(map(canonical, [*spelt[: 4 * MOST_LABELS], *gaps]))
        return found

    def _glance(self, found: Survey, block: Block, cells: Cells, rows: Ints) -> dict[int, str]:
        """The columns in which a spread of rows has text and no number. Their tally is an estimate.

        One text cell is enough to keep a column from being scaled, so no result rests on this.
        """
        suspects = self.optional & block.file.wordy if len(rows) > 16 * _GLANCE_ROWS else ()
        names = {i: name for i, name in enumerate(self.reader.columns) if name in suspects}
        probes = np.append(rows[:_GLANCE_ROWS], rows[_GLANCE_ROWS :: len(rows) // _GLANCE_ROWS + 1])
        notation, missing, texts = block.file.notation, block.file.notation.missing, {}
        for (column, name), sample in zip(
            names.items(), cells.spellings(list(names.values()), probes), strict=True
        ):
            words = [
                (row, cell)
                for row, cell in zip(probes.tolist(), sample, strict=True)
                if cell not in missing
            ]
            if words and all(notation.read(cell) is None for _, cell in words):
                texts[column] = name
                found.tallies[1, column] = len(rows) * len(words) // len(probes)
                if block.span.seed <= self.described.setdefault(column, block.span.seed):
                    found.first_text[column] = (
                        cells.place(words[0][0]),
                        tuple(w for _, w in words[:20]),
                    )
        return texts

    def _note_text(
        self, found: Survey, cells: Cells, numbers: Numbers, rows: Ints, seed: int
    ) -> None:
        for column, text in numbers.text.items():
            bad = rows[text[rows]]
            found.tallies[1, column] = len(bad)
            if len(bad) and seed <= self.described.get(column, seed):
                self.described[column] = seed
                examples = cells.text(self.reader.columns[column], strict=False).take(bad[:20])
                found.first_text[column] = cells.place(int(bad[0])), tuple(examples.to_pylist())

    def _note_numbers(self, found: Survey, cells: Cells, x: Floats, rows: Ints) -> None:
        assert found.basics is not None
        names, m = self.reader.columns, found.basics.moments
        count, _, fractional, zero_padded, huge, dates = found.tallies
        count[:], largest = m.count[:, 0], np.fmax(m.max, -m.min)[:, 0]
        for column in np.flatnonzero(np.isinf(largest)).tolist():
            error = CellError(column, int(rows[np.isinf(x[column]).argmax()]), INFINITE)
            found.first_infinite[column] = cells.explain(error, names)

        # Most columns with fractions show one in their first few rows.
        fractional[:] = (x[:, :32] > np.floor(x[:, :32])).any(axis=1)
        unsure = np.flatnonzero((fractional == 0) & (largest > 0))
        for columns in (unsure[slab] for slab in slabs(x[: len(unsure)])):
            values = x[columns] if len(columns) > 1 else x[columns[0], None]
            fractional[columns] = (values > np.floor(values)).any(axis=1)
        if len(whole := np.flatnonzero((fractional == 0) & (largest >= 0))):
            padded = cells.zero_padded([names[column] for column in whole])
            zero_padded[whole] = (padded if len(rows) == cells.rows else padded[:, rows]).any(
                axis=1
            )
        for column in whole[(m.min[whole, 0] >= FIRST) & (largest[whole] <= LAST)].tolist():
            dates[column] = count_dates(x[column])
        for column in whole[largest[whole] >= 2**53].tolist():
            text = cells.text(names[column], strict=False)
            integer = matches(text, r"^\s*[+-]?\d+\s*$") & ~matches(text, f"^-?{2**53}$")
            huge[column] = (integer[rows] & (np.abs(x[column]) >= 2**53)).any()


def _present(codes: Ints) -> list[int]:
    return np.flatnonzero(np.bincount(codes)).tolist()


def _joined(blocks: list[Survey], lottery: Lottery) -> Survey:
    """Values are summed a page at a time, so that the length of other cells moves no rounding."""
    page = blocks[0]
    for later in blocks[1:]:
        (page.widen if page.is_strip else page.add)(later)
    if page.is_strip and page.basics:
        page.basics = Basics.side_by_side([block.basics for block in blocks if block.basics])
    if pieces := [block.piece for block in blocks if block.piece is not None]:
        page.basics = Basics.of(np.concatenate(pieces, axis=1), lottery, page.seed)
    return page


def survey(
    scan: Scan, reader: Reader, watched: tuple[str, ...] = (), optional: Iterable[str] = ()
) -> Survey:
    result = Survey(reader, np.zeros((6, len(reader.columns)), np.intp))
    look = _Look(reader, watched, frozenset(optional), Lottery.for_columns(len(reader.columns)))
    if reader.where:
        blocks = scan.blocks("reading", look, [*reader.names, *watched])
    else:
        blocks = scan.strips("reading", look, reader.columns, [*reader.beside, *watched])
    for _, page in groupby(blocks, lambda block: block.seed):
        result.add(_joined(list(page), look.lottery))
        if len(result.keys) > MOST_GROUPS:
            raise FeatscaleError(
                f"--by makes more than {MOST_GROUPS:,} groups, which is the limit",
                "Is one of its columns an identifier?",
            )
    if reader.where:
        reader.where.check_values(result.seen, result.rows, scan.source.location.name)
    return result
