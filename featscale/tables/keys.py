"""The values of `--by` and `--where` columns, spelt the same whatever format holds them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from featscale.errors import UsageError, quote
from featscale.model.model import TIMESTAMP, TIMESTAMP_EDITS, Key
from featscale.names import Names
from featscale.stats.need import Ints, Mask
from featscale.tables.arrays import view
from featscale.tables.blocks import Cells, File

_WHOLE = re.compile(r"-?(0|[1-9]\d*)\.0|-?\d(\.\d+)?e\+\d\d")
_TIMESTAMP = re.compile(TIMESTAMP)


@lru_cache(1 << 17)
def canonical(cell: str | None) -> str:
    """`3`, ` 3` and the `3.0` that pandas makes of it are one key, as are `True` and `TRUE`."""
    text = unicodedata.normalize("NFC", (cell or "").strip())
    if _WHOLE.fullmatch(text) and float(text).is_integer():
        return text.removesuffix(".0") if text.endswith(".0") else str(int(float(text)))
    if _TIMESTAMP.match(text):
        for pattern, replacement in TIMESTAMP_EDITS:
            text = re.sub(pattern, replacement, text)
    if text in ("nan", "NaN"):
        return ""
    return text.lower() if text.lower() in ("true", "false") else text


def _labels(file: File, cells: Cells, name: str) -> tuple[Ints, list[str]]:
    """Each row's index into a list of values, in which a value may stand twice."""
    if name in file.partition:
        return np.zeros(cells.rows, np.intp), [canonical(file.partition[name])]
    coded = cells.text(name).dictionary_encode(null_encoding="encode")
    return view(coded.indices).astype(np.intp), list(map(canonical, coded.dictionary.to_pylist()))


@dataclass(frozen=True)
class Keys:
    """Row i of a block has the key `distinct[codes[i]]`."""

    codes: Ints
    distinct: list[Key]

    @classmethod
    def read(cls, file: File, cells: Cells, by: Sequence[str]) -> Self:
        codes, labels = _labels(file, cells, by[0])
        distinct: list[Key] = list(zip(labels))
        for name in by[1:]:
            more, labels = _labels(file, cells, name)
            pairs, codes = np.unique(codes * len(labels) + more, return_inverse=True)
            split = (divmod(pair, len(labels)) for pair in pairs.tolist())
            distinct = [(*distinct[old], labels[new]) for old, new in split]
        return cls(codes, distinct)

    def groups(self, index: dict[Key, int]) -> Ints:
        """Each row's group, or −1."""
        found = [index.get(key, -1) for key in self.distinct]
        return np.array(found, np.intp)[self.codes]


@dataclass(frozen=True)
class Where:
    """Rows must pass every column's test. Several `=` on one column mean any of those values."""

    allowed: dict[str, frozenset[str]]
    barred: dict[str, frozenset[str]]

    @classmethod
    def parse(cls, conditions: Sequence[str], names: Names) -> Self:
        where = cls({}, {})
        for text in conditions:
            signs = list(re.finditer("!=|==?", text))
            known = [sign for sign in signs if names.find(text[: sign.start()]) is not None]
            if not signs or (not known and text[: signs[0].start()].endswith(("<", ">"))):
                raise UsageError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {quote(text)}")
            sign = (known or signs)[0]
            column = names.one(text[: sign.start()])
            tests, value = where.allowed, canonical(text[sign.end() :])
            if sign.group() == "!=":  # `split!=test` must not let `Test` through.
                tests, value = where.barred, value.casefold()
            tests[column] = tests.get(column, frozenset()) | {value}
        return where

    @property
    def columns(self) -> list[str]:
        return list(self.allowed | self.barred)

    def accepts(self, column: str, value: str) -> bool:
        barred = value.casefold() in self.barred.get(column, ())
        return not barred and value in self.allowed.get(column, [value])

    def rows(self, file: File, cells: Cells) -> tuple[Mask, dict[str, set[str]]]:
        """The rows that pass, and some of the values seen in each column."""
        kept = np.ones(cells.rows, np.bool_)
        seen = {}
        for column in self.columns:
            codes, labels = _labels(file, cells, column)
            kept &= np.array([self.accepts(column, label) for label in labels], np.bool_)[codes]
            barred = self.barred.get(column, ())
            seen[column] = {*labels[:10], *(v for v in labels if v.casefold() in barred)}
        return kept, seen
