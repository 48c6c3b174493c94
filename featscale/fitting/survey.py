"""The first pass: what every candidate column holds. Bad cells are recorded, not raised."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from featscale.arrays import Floats, Ints, Mask
from featscale.errors import CellError, FeatscaleError
from featscale.fitting.splits import MOST_LABELS
from featscale.scan.cache import Parsed
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.stats.moments import Moments, MomentsNeed, MomentsPart
from featscale.stats.need import Groups
from featscale.stats.sample import Lottery, Sample, Tickets
from featscale.stats.training import Training
from featscale.tables.blocks import INFINITE, NOT_A_NUMBER, Block, Cells, Numbers, Span
from featscale.tables.keys import Keys, Labels
from featscale.tables.numbers import matches
from featscale.values.keys import Key
from featscale.values.numbers import way_out

MOST_GROUPS = 1_000_000


@dataclass
class Facts:
    """Per column, over the training rows."""

    # How many cells are neither a number nor missing.
    text: Ints
    fractional: Mask
    zero_padded: Mask
    # Whether it has an integer that a float64 cannot hold.
    huge: Mask
    # Where the first text cell is, and the first few of them.
    first_text: dict[int, tuple[str, list[str]]]
    first_infinite: dict[int, FeatscaleError]

    @classmethod
    def blank(cls, columns: int) -> "Facts":
        fractional, zero_padded, huge = np.zeros((3, columns), np.bool_)
        return cls(np.zeros(columns, np.intp), fractional, zero_padded, huge, {}, {})

    def add(self, later: "Facts") -> None:
        self.text += later.text
        self.fractional |= later.fractional
        self.zero_padded |= later.zero_padded
        self.huge |= later.huge
        self.first_text = later.first_text | self.first_text
        self.first_infinite = later.first_infinite | self.first_infinite


@dataclass(frozen=True)
class Column:
    """What the training rows hold in one column. See `Facts`."""

    count: int
    min: float
    max: float
    text: int
    fractional: bool
    zero_padded: bool
    huge: bool
    examples: list[str]


BasicsPart = tuple[MomentsPart, tuple[Tickets, Floats]]


class Basics:
    """The moments and the sample, which every fit starts from."""

    def __init__(self, columns: int) -> None:
        self.lottery = Lottery.for_columns(columns)
        self.moments = Moments.empty(columns, 1)
        self.sample = Sample(self.lottery)

    @staticmethod
    def summarise(x: Floats, lottery: Lottery, seed: int) -> BasicsPart:
        return MomentsNeed().summarise(x, Groups.single(x.shape[1])), lottery.draw(x, seed)

    def add(self, part: BasicsPart) -> None:
        MomentsNeed().merge(self.moments, part[0])
        self.sample.add(part[1])

    def of(self, columns: list[int] | slice = slice(None)) -> tuple[Moments, Floats]:
        return self.moments.take(columns), self.sample.values()[columns]


@dataclass
class Survey:
    reader: Reader
    facts: Facts
    basics: Basics
    # Every block that has training rows, with their number.
    blocks: list[tuple[Span, int]] = field(default_factory=list)
    keys: set[Key] = field(default_factory=set)
    # Some values of each `--where` column.
    seen: dict[str, set[str]] = field(default_factory=dict)
    # For each `--by` column, whether any file stores it as numbers.
    typed: tuple[bool, ...] = ()
    # Some values that each watched column has in the training rows; all of them if they are few.
    labels: dict[str, set[str]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self.blocks)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.reader.columns)}

    @cached_property
    def _columns(self) -> list[Column]:
        m, f = self.basics.moments, self.facts
        tables = (
            m.count.astype(np.intp),
            m.min,
            m.max,
            f.text,
            f.fractional,
            f.zero_padded,
            f.huge,
        )
        examples = (f.first_text.get(i, ("", []))[1] for i in range(len(f.text)))
        return list(map(Column, *(table.ravel().tolist() for table in tables), examples))

    def column(self, name: str) -> Column:
        return self._columns[self._positions[name]]

    def error(
        self, name: str, advice: str = "Or leave the column alone with -x."
    ) -> FeatscaleError | None:
        """For the column's first cell that is text or, failing that, infinite."""
        position = self._positions[name]
        if position not in self.facts.first_text:
            return self.facts.first_infinite.get(position)
        place, (cell, *_) = self.facts.first_text[position]
        return CellError(0, 0, NOT_A_NUMBER, f"{way_out(cell)}\n{advice}").at(place, name, cell)

    def positions(self, names: Iterable[str]) -> list[int]:
        return [self._positions[name] for name in names]

    def training(self, names: Iterable[str]) -> Training:
        moments, sample = self.basics.of(self.positions(names))
        return Training(sample, moments)


@dataclass(frozen=True)
class _Finding:
    span: Span
    rows: int
    seen: dict[str, set[str]]
    summary: tuple[Facts, BasicsPart, list[Key]] | None = None
    typed: tuple[bool, ...] = ()
    labels: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Look:
    reader: Reader
    watched: tuple[str, ...]
    lottery: Lottery
    # The first block that this worker has taken a column's examples from. It only saves work.
    described: dict[int, int] = field(default_factory=dict)

    def __call__(self, block: Block) -> _Finding:
        reader = self.reader
        cells = block.cells([*reader.names, *self.watched])
        kept, seen = reader.training_rows(block, cells)
        numbers = cells.numbers(reader.columns, reader.booleans)
        keys = Keys.read(block.file, cells, reader.by, reader.counted) if reader.by else None
        if reader.cache:
            clean = np.logical_not(np.isinf(numbers.x).any(axis=1))
            clean[list(numbers.text)] = False
            reader.cache.store(block.span, Parsed(numbers.x, keys, kept), clean)

        rows = np.arange(cells.rows) if kept is None else np.flatnonzero(kept)
        if not len(rows):
            return _Finding(block.span, 0, seen)
        x = numbers.x if kept is None else numbers.x.take(rows, axis=1)
        basics = Basics.summarise(x, self.lottery, block.span.seed)
        facts = self._facts(cells, numbers, x, rows, Moments(basics[0][0]), block.span.seed)
        used = keys.distinct if keys else []
        if keys and kept is not None:
            used = [used[code] for code in np.unique(keys.codes[rows]).tolist()]
        labels = {}
        for name in self.watched:
            codes, values, _ = Labels.read(block.file, cells, name, strict=False)
            present = np.flatnonzero(np.bincount(codes[rows]))[: 4 * MOST_LABELS]
            labels[name] = [values[code] for code in present.tolist()]
        typed = keys.typed if keys else ()
        return _Finding(block.span, len(rows), seen, (facts, basics, used), typed, labels)

    def _facts(
        self, cells: Cells, numbers: Numbers, x: Floats, rows: Ints, m: Moments, seed: int
    ) -> Facts:
        names = self.reader.columns
        facts = Facts.blank(len(names))
        for column, text in numbers.text.items():
            bad = rows[text[rows]]
            facts.text[column] = len(bad)
            if len(bad) and seed <= self.described.get(column, seed):
                self.described[column] = seed
                examples = cells.text(names[column], strict=False).take(bad[:20]).to_pylist()
                facts.first_text[column] = cells.place(int(bad[0])), examples

        largest = np.fmax(m.max, -m.min)[:, 0]
        for column in np.flatnonzero(np.isinf(largest)).tolist():
            error = CellError(column, int(rows[np.isinf(x[column]).argmax()]), INFINITE)
            facts.first_infinite[column] = cells.explain(error, names)

        # Most columns with fractions show one in their first few rows.
        facts.fractional[:] = (x[:, :32] > np.floor(x[:, :32])).any(axis=1)
        for column in np.flatnonzero(~facts.fractional & (largest > 0)).tolist():
            facts.fractional[column] = (x[column] > np.floor(x[column])).any()
        whole = np.flatnonzero(~facts.fractional & (largest >= 0))
        if len(whole):
            padded = cells.zero_padded([names[column] for column in whole])
            padded = padded if len(rows) == cells.rows else padded[:, rows]
            facts.zero_padded[whole] = padded.any(axis=1)
        for column in whole[largest[whole] >= 2**53].tolist():
            text = cells.text(names[column], strict=False)
            integer = matches(text, r"^\s*[+-]?\d+\s*$") & ~matches(text, f"^-?{2**53}$")
            facts.huge[column] = (integer[rows] & (np.abs(x[column]) >= 2**53)).any()
        return facts


def survey(scan: Scan, reader: Reader, watched: tuple[str, ...] = ()) -> Survey:
    columns = len(reader.columns)
    result = Survey(reader, Facts.blank(columns), Basics(columns), typed=(False,) * len(reader.by))
    look = _Look(reader, watched, result.basics.lottery)
    for finding in scan.blocks("reading", look, [*reader.names, *watched]):
        for name, values in finding.seen.items():
            result.seen.setdefault(name, set()).update(values)
        if finding.summary:
            facts, basics, keys = finding.summary
            result.blocks.append((finding.span, finding.rows))
            result.facts.add(facts)
            result.basics.add(basics)
            result.keys.update(keys)
            result.typed = tuple(map(max, result.typed, finding.typed))
            for name, labels in finding.labels.items():
                if len(known := result.labels.setdefault(name, set())) <= MOST_LABELS:
                    known.update(labels)
        if len(result.keys) > MOST_GROUPS:
            raise FeatscaleError(
                f"--by makes more than {MOST_GROUPS:,} groups, which is the limit",
                "Is one of its columns an identifier?",
            )
    return result
