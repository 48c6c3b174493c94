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
from featscale.values.keys import Key, KeyIndex, Spellings, canonical
from featscale.values.numbers import Notation


class Labels(NamedTuple):
    """One column: row i has the value `values[codes[i]]`. A value may stand twice."""

    codes: Ints
    values: list[str]
    typed: bool

    @classmethod
    def read(cls, file: File, cells: Cells, name: str, strict: bool = True) -> Self:
        if name in file.partition:
            value = canonical(file.partition[name])
            # Whatever reads such folders takes month=01 for the integer 1.
            typed = re.fullmatch("-?[0-9]+", value) is not None
            return cls(np.zeros(cells.rows, np.intp), [value], typed)
        coded = cells.text(name, strict).dictionary_encode(null_encoding="encode")
        values = coded.dictionary.to_pylist()
        # Whole numbers, which most large sets of keys are, have one spelling.
        if not (all(values) and "".join(values).isdecimal()):
            values = list(map(canonical, values))
        return cls(view(coded.indices).astype(np.intp), values, cells.is_typed(name))


@dataclass(frozen=True)
class Keys:
    """Row i of a block has the key `distinct[codes[i]]`."""

    codes: Ints
    distinct: list[Key]
    # For each column, whether it is stored as numbers.
    typed: tuple[bool, ...]
    notation: Notation

    @classmethod
    def read(cls, file: File, cells: Cells, by: Sequence[str], counted: Collection[str]) -> Self:
        cells = cells.as_stored(counted) if counted else cells
        columns = [Labels.read(file, cells, name) for name in by]
        codes = columns[0].codes
        distinct: list[Key] = list(zip(columns[0].values))
        for more, values, _ in columns[1:]:
            pairs, codes = np.unique(codes * len(values) + more, return_inverse=True)
            split = (divmod(pair, len(values)) for pair in pairs.tolist())
            distinct = [(*distinct[old], values[new]) for old, new in split]
        return cls(codes, distinct, tuple(column.typed for column in columns), file.notation)

    def groups(self, index: KeyIndex) -> Ints:
        """Each row's group, or 0 if it has none."""
        return np.array(index.find(self.distinct, self.typed, self.notation), np.intp)[self.codes]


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
        return [self._spellings.find(value, labels.typed, notation) for value in labels.values]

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
