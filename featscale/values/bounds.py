"""The right-hand side of `--where 'C<V'`, and what an instant is."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal, InvalidOperation
from typing import NamedTuple, Self

from featscale.errors import UsageError, quote
from featscale.values.numbers import Notation

_ISO = re.compile(r"\d{4}-\d\d(-\d\d([Tt ].+)?)?|\d{8}(T.+)?", re.ASCII)
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)


class Instant(NamedTuple):
    """In microseconds: what a clock on the wall shows, and how far that is ahead of UTC."""

    wall: int
    offset: int | None = None

    @classmethod
    def of(cls, time: datetime) -> Self:
        offset = time.utcoffset()
        wall = (time.replace(tzinfo=None) - _EPOCH) // _MICROSECOND
        return cls(wall, None if offset is None else offset // _MICROSECOND)

    @classmethod
    def read(cls, text: str) -> Self | None:
        """From ISO 8601. A date is its midnight, and a month is its first day."""
        text = text.removesuffix(" UTC")  # As BigQuery writes it.
        with suppress(ValueError):
            if _ISO.fullmatch(text):
                return cls.of(datetime.fromisoformat(text + "-01" * (len(text) == 7)))
        return None


class Bound(NamedTuple):
    sign: str
    value: Decimal | Instant

    @classmethod
    def parse(cls, sign: str, text: str) -> Self:
        text = text.strip()
        with suppress(InvalidOperation):  # An exponent of twenty digits.
            if re.match(Notation().pattern, text, re.ASCII) and "," not in text:
                return cls(sign, Decimal(text.replace("−", "-")))
        if instant := Instant.read(text):
            return cls(sign, instant)
        raise UsageError(
            f"the bound {quote(text)} of --where is neither a number nor an ISO 8601 date",
            "Write 1234.5, 2024-01-31 or 2024-01-31T09:30+01:00, however the cells are written.",
        )
