"""The first pass: what every candidate column holds. Bad cells are recorded, not raised."""

from dataclasses import dataclass, field

import numpy as np

from featscale.engine.reader import Parsed, Reader
from featscale.engine.run import Run
from featscale.engine.splits import MOST_LABELS
from featscale.errors import CellError, FeatscaleError
from featscale.stats.moments import Moments, MomentsNeed, MomentsPart
from featscale.stats.need import Floats, Groups, Ints, Mask
from featscale.stats.sample import Lottery, Sample, Tickets
from featscale.tables.blocks import INFINITE, Block, Cells, Numbers, Span
from featscale.tables.keys import Keys, Labels
from featscale.tables.numbers import matches
from featscale.tables.source import Source
from featscale.values.keys import Key
from featscale.values.marks import Marks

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
    # The marks that the numbers were read with, and what to say about them.
    marks: Marks | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self.blocks)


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
    # What earlier blocks have settled. It only saves work, so a stale copy does no harm.
    described: set[int]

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
        facts = self._facts(cells, numbers, x, rows, Moments(basics[0][0]))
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

    def _facts(self, cells: Cells, numbers: Numbers, x: Floats, rows: Ints, m: Moments) -> Facts:
        names = self.reader.columns
        facts = Facts.blank(len(names))
        for column, text in numbers.text.items():
            bad = rows[text[rows]]
            facts.text[column] = len(bad)
            if len(bad) and column not in self.described:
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


def survey(run: Run, source: Source, reader: Reader, watched: tuple[str, ...] = ()) -> Survey:
    columns = len(reader.columns)
    result = Survey(reader, Facts.blank(columns), Basics(columns), typed=(False,) * len(reader.by))
    look = _Look(reader, watched, result.basics.lottery, set())
    parts = source.parts([*reader.names, *watched])
    for finding in run.map(source, "reading", look, parts, text=source.is_text):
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
            look.described.update(facts.first_text)
        if len(result.keys) > MOST_GROUPS:
            raise FeatscaleError(
                f"--by makes more than {MOST_GROUPS:,} groups, which is the limit",
                "Is one of its columns an identifier?",
            )
    return result
