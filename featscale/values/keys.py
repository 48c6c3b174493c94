"""What makes two values of a `--by` or `--where` column the same.

A key is text, so that the versions 1.1 and 1.10 stay apart. Formats spell one value in several
ways, though. A key that is not known as it is spelt therefore finds the known key that has the
same meaning, if just one has.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import repeat
from numbers import Number
from operator import itemgetter
from typing import Any, Self

import numpy as np

from featscale.arrays import Ints
from featscale.values.numbers import MISSING, Notation, is_null
from featscale.values.precision import is_telltale, shortest, single

# A group's value in each `--by` column, as text; "" is missing.
Key = tuple[str, ...]
# A key as its cells are written. Most have one cell, and looking up a tuple takes twice as long.
Spelt = str | None | tuple[str | None, ...]
# A number, a time in UTC, or "" for missing.
Meaning = float | str

# The patterns are written so that SQL can use them too.
WHOLE = "^-?(0|[1-9][0-9]*)[.]0$"
LARGE = "^-?[0-9]([.][0-9]+)?e[+][0-9][0-9]$"
TIMESTAMP = "[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}"
TIMESTAMP_EDITS = (
    ("T", " "),
    # " U C" is what that has left of BigQuery's " UTC".
    ("(Z| U C|[+]00:?00|[+]00)$", ""),
    ("([.][0-9]*[1-9])0+$", r"\1"),
    ("[.]0+$", ""),
    (" 00:00:00$", ""),
)
ZONED = f"^{TIMESTAMP}([.][0-9]{{1,6}}0*)?[+-][0-9]{{2}}(:?[0-9]{{2}})?$"
CLOCK = "^[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?$"
# Numbers written as codes are: 007, +49, 1.10, 12E3. Only a typed number is the same as these.
CODE = "^(([+]|-?0[0-9])[0-9.,]*|-?[0-9]*[.,][0-9]+0|[0-9]+[eE][0-9]+)$"
# More digits than a float64 can tell apart.
LONG = "^[+-]?0*[1-9][0-9]{15,}$"


_RESPELLABLE = re.compile("|".join([WHOLE, LARGE, TIMESTAMP, "(?i:nan|true|false)$"]))


def canonical(cell: str | None) -> str:
    """`3`, ` 3` and the `3.0` that pandas makes of it are one key, as are `True` and `TRUE`."""
    text = unicodedata.normalize("NFC", (cell or "").strip())
    return _respelt(text) if _RESPELLABLE.match(text) else text


@lru_cache(1 << 16)
def _respelt(text: str) -> str:
    if re.match(WHOLE, text):
        return text.removesuffix(".0")
    if re.match(LARGE, text) and float(text).is_integer():
        return str(int(float(text)))
    if re.match(TIMESTAMP, text):
        return _trimmed(text)
    if text in ("nan", "NaN"):
        return ""
    return text.lower() if text.lower() in ("true", "false") else text


def key_of(spelt: Spelt) -> Key:
    return tuple(map(canonical, spelt)) if isinstance(spelt, tuple) else (canonical(spelt),)


def _trimmed(time: str) -> str:
    for pattern, replacement in TIMESTAMP_EDITS:
        time = re.sub(pattern, replacement, time)
    return time


def of_value(value: Any) -> tuple[str, bool]:
    """A Python value as a key, and whether it is a typed number."""
    if is_null(value):
        return "", True
    return canonical(text_of(value)), isinstance(value, Number)


def text_of(value: object) -> str:
    """Bytes that are no text still stay apart."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def meaning(key: str, notation: Notation) -> Meaning | None:
    if key in MISSING:
        return ""
    if re.match(ZONED, key):
        with suppress(ValueError, OverflowError):
            return _trimmed(str(datetime.fromisoformat(key).astimezone(UTC)))
    if re.match(f"{TIMESTAMP}|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}$|{CLOCK}", key):
        return _trimmed(key)
    return None if re.match(LONG, key) else notation.number(key)


def _meanings(keys: Collection[str], notation: Notation) -> dict[str, Meaning | None]:
    """The keys of one column, which can show a decimal comma even if the scaled ones do not."""
    if notation.decimal == "." and any(re.fullmatch(r"-?(0,\d+|\d+,\d\d?)", key) for key in keys):
        notation = Notation(",")
    return {key: meaning(key, notation) for key in keys}


def _merged(keys: Collection[str], typed: bool, notation: Notation) -> dict[str, str]:
    """For each training key that only spells another differently, that other key."""
    alike: dict[Meaning, list[str]] = {}
    # Whole numbers and words, which are most keys, have one spelling among themselves.
    if not all(
        (key.isdecimal() and key[0] != "0") or key[:1].isalpha() or key in ("0", "") for key in keys
    ):
        for key, meant in sorted(_meanings(keys, notation).items()):
            if meant is not None and meant != "":
                alike.setdefault(meant, []).append(key)
    lists = (same for same in alike.values() if typed or not any(map(is_code, same)))
    return {key: same[0] for same in lists for key in same[1:]}


def is_code(key: str) -> bool:
    """Whether a column of text may mean something else by it than its `meaning`."""
    return bool(re.match(CODE, key)) or (key != "" and key in MISSING)


@dataclass(frozen=True, eq=False)
class Spellings:
    """The known keys of one column. `typed` says that a format stored them as numbers."""

    known: Collection[str]
    typed: bool = False
    notation: Notation = Notation()  # noqa: RUF009

    @cached_property
    def by_meaning(self) -> dict[Meaning, str]:
        meanings = _meanings(self.known, self.notation)
        if not all(isinstance(m, float) or m == "" for m in meanings.values()):
            # Among words, NA is as likely to be Namibia.
            meanings = {key: m for key, m in meanings.items() if m != ""}
        counts = Counter(meanings.values())
        found = {m: key for key, m in sorted(meanings.items()) if m is not None and counts[m] == 1}
        twins = sorted(
            (twin, key)
            for m, key in found.items()
            if isinstance(m, float) and m % 1
            for twin in {float(narrow(np.float64(m))) for narrow in (single, shortest)}
            if twin not in counts and is_telltale(twin)
        )
        counts = Counter(twin for twin, _ in twins)
        return found | {twin: key for twin, key in twins if counts[twin] == 1}

    def find(self, key: str, typed: bool, notation: Notation) -> str:
        """The known key that `key` stands for, or else `key` itself."""
        if key in self.known or (meant := _meanings([key], notation)[key]) is None:
            return key
        found = self.by_meaning.get(meant, key)
        alike = found.replace(",", ".") == key.replace(",", ".")
        return found if typed or self.typed or alike or not any(map(is_code, (key, found))) else key


@dataclass(frozen=True, eq=False)
class KeyIndex:
    """The groups of a fit, numbered from 1."""

    keys: Sequence[Key] = ()
    typed: tuple[bool, ...] = ()
    notation: Notation = Notation()  # noqa: RUF009

    @classmethod
    def of(cls, spelt: Collection[Spelt], typed: tuple[bool, ...], notation: Notation) -> Self:
        """From the keys of the training rows."""
        keys = set(map(key_of, spelt))
        merged = [
            _merged({key[i] for key in keys}, is_typed, notation)
            for i, is_typed in enumerate(typed)
        ]
        if any(merged):
            keys = {
                tuple(m.get(part, part) for m, part in zip(merged, key, strict=True))
                for key in keys
            }
        # Text sorts several times as fast as tuples of it.
        return cls(sorted(keys, key=itemgetter(0) if len(typed) == 1 else None), typed, notation)

    @property
    def count(self) -> int:
        """With group 0, which stands for all the rows."""
        return len(self.keys) + 1

    @cached_property
    def _numbers(self) -> dict[Spelt, int]:
        return {spelt_of(key): number for number, key in enumerate(self.keys, 1)}

    @cached_property
    def columns(self) -> list[Spellings]:
        values = zip(zip(*self.keys, strict=True), self.typed, strict=True)
        return [Spellings(frozenset(known), typed, self.notation) for known, typed in values]

    def find(self, keys: Sequence[Spelt], typed: Sequence[bool], notation: Notation) -> Ints:
        """The group of each key, or 0."""
        numbers = self._numbers
        found = np.fromiter(map(numbers.get, keys, repeat(0)), np.intp, len(keys))
        for position in np.flatnonzero(found == 0).tolist():
            if spelt_of(key := key_of(keys[position])) not in numbers:
                parts = zip(self.columns, key, typed, strict=True)
                key = tuple(column.find(part, kind, notation) for column, part, kind in parts)
            found[position] = numbers.get(spelt_of(key), 0)
        return found


def spelt_of(key: Key) -> Spelt:
    return key[0] if len(key) == 1 else key
