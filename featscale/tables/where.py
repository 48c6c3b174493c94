"""The rows that `--where` selects, and what `--weight` makes each count for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from featscale.arrays import Floats, Mask
from featscale.errors import CellError, FeatscaleError, UsageError, listing, quote
from featscale.names import Names
from featscale.options import Filter
from featscale.tables.arrow import from_numbers
from featscale.tables.blocks import File
from featscale.tables.bounds import SIGNS, among_instants, among_numbers, read_column
from featscale.tables.cells import Cells, explain
from featscale.tables.keys import Labels
from featscale.values.bounds import Bound, Instant
from featscale.values.keys import Spellings, canonical
from featscale.values.numbers import Notation

# For each separator among a source's files, how one column is written.
Notations = dict[str, Notation]
# In microseconds. One zone's offsets differ by this much at most.
_SUMMER_TIME = 3600 * 10**6


@dataclass(frozen=True)
class Seen:
    """What some rows have shown of the columns that `--where` looks at."""

    # Some values of each that it tests, with all that it mentions.
    values: dict[str, set[str]] = field(default_factory=dict)
    # The offsets from UTC, in microseconds, that a bound without one was read with.
    clocks: dict[str, set[int]] = field(default_factory=dict)

    def add(self, more: Seen) -> None:
        for name, values in more.values.items():
            self.values.setdefault(name, set()).update(values)
        for name, clocks in more.clocks.items():
            self.clocks.setdefault(name, set()).update(clocks)


@dataclass(frozen=True)
class Test:
    """The conditions on one column. Several `=` mean any of those values."""

    allowed: set[str] = field(default_factory=set)
    # In folded case: `split!=test` must not let `Test` through.
    barred: set[str] = field(default_factory=set)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.allowed | self.barred)

    def respell(self, labels: Labels, notation: Notation) -> list[str]:
        """Each value as the conditions spell it, if they mention it."""
        values = map(canonical, labels.spelt())
        return [self._spellings.find(value, labels.typed, notation) for value in values]

    def mentions(self, value: str) -> bool:
        return value in self.allowed or value.casefold() in self.barred

    def accepts(self, value: str) -> bool:
        return value.casefold() not in self.barred and value in (self.allowed or [value])


@dataclass(frozen=True)
class Range:
    """The bounds on one column, which are all numbers or all instants."""

    bounds: list[Bound] = field(default_factory=list)
    notations: Notations = field(default_factory=dict)

    @property
    def of_instants(self) -> bool:
        return isinstance(self.bounds[0].value, Instant)


@dataclass(frozen=True)
class Where:
    """Rows must pass every test and lie in every range."""

    tests: dict[str, Test]
    ranges: dict[str, Range]
    date_format: str | None

    @classmethod
    def parse(cls, options: Filter, names: Names) -> Self:
        where = cls({}, {}, options.date_format)
        for condition in options.where:
            name, sign, value = split(condition, names)
            if sign in SIGNS:
                bounds = where.ranges.setdefault(names.one(name), Range()).bounds
                bounds.append(Bound.parse(sign, value))
                if type(bounds[0].value) is not type(bounds[-1].value):
                    raise UsageError(f"--where bounds {quote(name)} by both a number and a date")
            else:
                test = where.tests.setdefault(names.one(name), Test())
                if sign == "!=":
                    test.barred.add(canonical(value).casefold())
                else:
                    test.allowed.add(canonical(value))
        if options.date_format and not any(each.of_instants for each in where.ranges.values()):
            raise UsageError(
                "--date-format has no condition to work on",
                "It is for the cells of one such as --where 'date<2024-01-01'.",
            )
        return where

    @property
    def columns(self) -> list[str]:
        return [*self.tests, *self.ranges]

    def check_values(self, seen: Seen, rows: int, owner: str) -> None:
        """A misspelt value would otherwise fit on the test rows too, or on too few."""
        for column, clocks in seen.clocks.items():
            if clocks and max(clocks) - min(clocks) > _SUMMER_TIME:
                raise UsageError(
                    f"{quote(column)} has times from several zones, so the bound is unclear",
                    "Give the bound of --where an offset, as in 2024-01-01T00:00Z.",
                )
        if not rows:
            hints = (
                f"{quote(n)} has {listing(sorted(some))}."
                for n, some in seen.values.items()
                if some
            )
            raise FeatscaleError(f"{owner} has no rows that --where selects", "\n".join(hints))
        for column, values in seen.values.items():
            test = self.tests[column]
            has = f"It has {listing(sorted(values))}. Give one --where for each value, or drop it."
            for effect, idle in (
                ("leaves out", test.barred - {"", *(value.casefold() for value in values)}),
                ("selects", test.allowed - {"", *values}),
            ):
                if idle:
                    absent = f"no row has {quote(min(idle))} in {quote(column)}"
                    raise UsageError(f"--where {effect} nothing: {absent}", has)

    def rows(self, file: File, cells: Cells) -> tuple[Mask, Seen]:
        kept = np.ones(cells.rows, np.bool_)
        seen = Seen()
        for column, test in self.tests.items():
            labels = Labels.read(file, cells, column)
            values = test.respell(labels, file.notation)
            kept &= np.array(list(map(test.accepts, values)), np.bool_)[labels.codes]
            seen.values[column] = {*values[:10], *filter(test.mentions, values)}
        for name, limits in self.ranges.items():
            bounds, notation = limits.bounds, limits.notations[file.separator]
            with _column(file, cells, name) as stored:
                if limits.of_instants:
                    kept, seen.clocks[name] = among_instants(
                        stored, bounds, notation, self.date_format, kept
                    )
                else:
                    kept = among_numbers(stored, bounds, notation, kept)
        return kept, seen


def split(condition: str, names: Names | None) -> tuple[str, str, str]:
    """The column, the sign and the value. A column's name may hold a sign too."""
    signs = list(re.finditer("!=|[<>=]=?", condition))
    known = [sign for sign in signs if names and names.find(condition[: sign.start()]) is not None]
    if not signs:
        raise UsageError(
            f"--where takes COLUMN=VALUE, or !=, <, <=, > or >=, and not {quote(condition)}",
            "In a shell, put a condition with < or > in quotes.",
        )
    sign = (known or signs)[0]
    return condition[: sign.start()], sign.group(), condition[sign.end() :]


@dataclass(frozen=True)
class Weight:
    column: str
    notations: Notations

    def read(self, file: File, cells: Cells, rows: Mask) -> Floats:
        """It raises for a bad weight among `rows`."""
        with _column(file, cells, self.column) as column:
            numbers = read_column(column, self.notations[file.separator])
            weights: Floats = numbers.x[0]
            if (bad := rows & ~((weights >= 0) & (weights < np.inf))).any():
                hint = "Every training row needs a number from 0 up, and one with 0 is left out."
                if (row := int(bad.argmax())) in np.flatnonzero(numbers.text.get(0, ())):
                    hint += "\nIf it has other marks, name them with --decimal or --thousands."
                elif np.isnan(weights[row]):
                    hint += "\nThis cell counts as missing, as every --na token does."
                raise CellError(0, row, "cannot be a weight", hint)
        return weights


@contextmanager
def _column(file: File, cells: Cells, name: str) -> Iterator[Any]:
    """A column or a partition key as an Arrow array, with the place added to a `CellError`."""
    if name not in file.partition:
        with cells.explaining([name]):
            yield cells.stored(name)
        return
    value = file.partition[name]
    offsets = pa.py_buffer(np.array([0, len(value.encode())], np.int64))
    key = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(value.encode())])
    try:
        yield key.take(from_numbers(np.zeros(cells.rows, np.intp)))
    except CellError as error:
        raise explain(error, file.location.name, name, value, "") from None
