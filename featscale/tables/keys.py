"""The keys of a block's rows, and the rows that `--where` selects by them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from featscale.arrays import Ints, Mask
from featscale.errors import UsageError, listing, quote
from featscale.names import Names
from featscale.tables.arrow import view
from featscale.tables.blocks import Cells, File
from featscale.values.keys import KeyIndex, Spellings, Spelt, canonical
from featscale.values.numbers import Notation


class Labels(NamedTuple):
    """One column: row i is written `spelt[codes[i]]`."""

    codes: Ints
    spelt: list[str | None]
    typed: bool

    @classmethod
    def read(cls, file: File, cells: Cells, name: str, strict: bool = True) -> Self:
        if name in file.partition:
            value = file.partition[name]
            # Whatever reads such folders takes month=01 for the integer 1.
            typed = re.fullmatch("-?[0-9]+", canonical(value)) is not None
            return cls(np.zeros(cells.rows, np.intp), [value], typed)
        coded = cells.text(name, strict).dictionary_encode(null_encoding="encode")
        codes = view(coded.indices).astype(np.intp)
        return cls(codes, coded.dictionary.to_pylist(), cells.is_typed(name))


@dataclass(frozen=True)
class Keys:
    """Row i of a block has the key that is written `spelt[codes[i]]`."""

    codes: Ints
    spelt: Sequence[Spelt]
    # For each column, whether it is stored as numbers.
    typed: tuple[bool, ...]
    notation: Notation

    @classmethod
    def read(cls, file: File, cells: Cells, by: Sequence[str], counted: Collection[str]) -> Self:
        cells = cells.as_stored(counted) if counted else cells
        columns = [Labels.read(file, cells, name) for name in by]
        codes, parts = columns[0].codes, [np.array(columns[0].spelt, object)]
        for more, values, _ in columns[1:]:
            pairs, codes = np.unique(codes * len(values) + more, return_inverse=True)
            old, new = np.divmod(pairs, len(values))
            parts = [*(part[old] for part in parts), np.array(values, object)[new]]
        spelt = list(zip(*parts, strict=True)) if len(by) > 1 else columns[0].spelt
        return cls(codes, spelt, tuple(column.typed for column in columns), file.notation)

    def groups(self, index: KeyIndex) -> Ints:
        """Each row's group, or 0 if it has none."""
        return index.find(self.spelt, self.typed, self.notation)[self.codes]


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
        values = map(canonical, labels.spelt)
        return [self._spellings.find(value, labels.typed, notation) for value in values]

    def mentions(self, value: str) -> bool:
        return value in self.allowed or value.casefold() in self.barred

    def accepts(self, value: str) -> bool:
        return value.casefold() not in self.barred and value in (self.allowed or [value])


@dataclass(frozen=True)
class Where:
    """Rows must pass every column's test."""

    tests: dict[str, Test]

    @classmethod
    def parse(cls, conditions: Sequence[str], names: Names) -> Self:
        where = cls({})
        for text in conditions:
            signs = list(re.finditer("!=|==?", text))
            known = [sign for sign in signs if names.find(text[: sign.start()]) is not None]
            if not signs or (not known and text[: signs[0].start()].endswith(("<", ">"))):
                raise UsageError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {quote(text)}")
            sign = (known or signs)[0]
            test = where.tests.setdefault(names.one(text[: sign.start()]), Test())
            value = canonical(text[sign.end() :])
            if sign.group() == "!=":
                test.barred.add(value.casefold())
            else:
                test.allowed.add(value)
        return where

    @property
    def columns(self) -> list[str]:
        return list(self.tests)

    def check_values(self, seen: dict[str, set[str]]) -> None:
        """A misspelt value would otherwise fit on the test rows too, or on too few."""
        for column, values in seen.items():
            test = self.tests[column]
            has = f"It has {listing(sorted(values))}. Give one --where for each value, or drop it."
            for effect, idle in (
                ("leaves out", test.barred - {"", *(value.casefold() for value in values)}),
                ("selects", test.allowed - {"", *values}),
            ):
                if idle:
                    absent = f"no row has {quote(min(idle))} in {quote(column)}"
                    raise UsageError(f"--where {effect} nothing: {absent}", has)

    def rows(self, file: File, cells: Cells) -> tuple[Mask, dict[str, set[str]]]:
        """The rows that pass, and some of each column's values, with all that a test mentions."""
        kept = np.ones(cells.rows, np.bool_)
        seen = {}
        for column, test in self.tests.items():
            labels = Labels.read(file, cells, column)
            values = test.respell(labels, file.notation)
            kept &= np.array(list(map(test.accepts, values)), np.bool_)[labels.codes]
            seen[column] = {*values[:10], *filter(test.mentions, values)}
        return kept, seen
