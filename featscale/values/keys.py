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
from numbers import Number
from typing import Any

import numpy as np

from featscale.values.numbers import MISSING, Notation
from featscale.values.precision import is_telltale, shortest, single

# A group's value in each `--by` column, as text; "" is missing.
Key = tuple[str, ...]
# A number, a time in UTC, or "" for missing.
Meaning = float | str

# The patterns are written so that SQL can use them too.
WHOLE = "^-?(0|[1-9][0-9]*)[.]0$"
LARGE = "^-?[0-9]([.][0-9]+)?e[+][0-9][0-9]$"
TIMESTAMP = "[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}"
TIMESTAMP_EDITS = (
    ("T", " "),
    ("(Z|[+]00:?00|[+]00)$", ""),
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


@lru_cache(1 << 17)
def canonical(cell: str | None) -> str:
    """`3`, ` 3` and the `3.0` that pandas makes of it are one key, as are `True` and `TRUE`."""
    text = unicodedata.normalize("NFC", (cell or "").strip())
    if re.match(WHOLE, text):
        return text.removesuffix(".0")
    if re.match(LARGE, text) and float(text).is_integer():
        return str(int(float(text)))
    if re.match(TIMESTAMP, text):
        return _trimmed(text)
    if text in ("nan", "NaN"):
        return ""
    return text.lower() if text.lower() in ("true", "false") else text


def _trimmed(time: str) -> str:
    for pattern, replacement in TIMESTAMP_EDITS:
        time = re.sub(pattern, replacement, time)
    return time


def of_value(value: Any) -> tuple[str, bool]:
    """A Python value as a key, and whether it is a typed number."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return "", True
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return canonical(text), isinstance(value, Number)


def meaning(key: str, notation: Notation) -> Meaning | None:
    if key in MISSING:
        return ""
    if re.match(ZONED, key):
        with suppress(ValueError, OverflowError):
            return _trimmed(str(datetime.fromisoformat(key).astimezone(UTC)))
    if re.match(f"{TIMESTAMP}|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}$|{CLOCK}", key):
        return _trimmed(key)
    return None if re.match(LONG, key) else notation.number(key)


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
        meanings = {key: meaning(key, self.notation) for key in self.known}
        if not all(isinstance(m, float) or m == "" for m in meanings.values()):
            # Among words, NA is as likely to be Namibia.
            meanings = {key: m for key, m in meanings.items() if m != ""}
        pairs = {(m, key) for key, m in meanings.items() if m is not None}
        for number, key in [(m, key) for m, key in pairs if isinstance(m, float) and m % 1]:
            narrowed = np.float64(number)
            pairs |= {
                (float(f(narrowed)), key) for f in (single, shortest) if is_telltale(f(narrowed))
            }
        counts = Counter(m for m, _ in pairs)
        return {m: key for m, key in sorted(pairs, key=str) if counts[m] == 1}

    def find(self, key: str, typed: bool, notation: Notation) -> str:
        """The known key that `key` stands for, or else `key` itself."""
        if key in self.known or (meant := meaning(key, notation)) is None:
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

    @cached_property
    def _numbers(self) -> dict[Key, int]:
        return {key: number for number, key in enumerate(self.keys, 1)}

    @cached_property
    def columns(self) -> list[Spellings]:
        values = zip(zip(*self.keys, strict=True), self.typed, strict=True)
        return [Spellings(frozenset(known), typed, self.notation) for known, typed in values]

    def find(self, keys: Sequence[Key], typed: Sequence[bool], notation: Notation) -> list[int]:
        """The group of each key, or 0."""
        numbers = self._numbers

        def respelt(key: Key) -> int:
            parts = zip(self.columns, key, typed, strict=True)
            return numbers.get(tuple(c.find(part, t, notation) for c, part, t in parts), 0)

        return [numbers[key] if key in numbers else respelt(key) for key in keys]
