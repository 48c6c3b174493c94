"""The sign or unit that a column writes with each of its numbers: `$10.50`, `12%`, `16.2 km`."""

import re
from collections import Counter
from collections.abc import Iterable

SIGN = r"[+\-−]?"
SPACES = " \u00a0\u202f"
_SYMBOL = r"[A-Z]{0,3}[$¢-¥֏฿₠-⃀円元]|[%‰]"
_WORD = r"(?:[^\W\d_]|°)(?:[^\W\d_]|[/·.]){0,11}[23]?"
_SPACE = f"[{SPACES}]"
# Looser than `Notation.pattern`, because a unit is found before the marks are settled.
_DIGITS = rf"{SIGN}[.,]?\d(?:[\d.,'’]|{_SPACE}\d)*(?:[eE][+-]?\d+)?+"
_AMOUNT = re.compile(
    rf"{SIGN}({_SYMBOL}|[A-Za-z]{{2,3}}\.?(?={_SPACE})){_SPACE}*{_DIGITS}"
    rf"|{_DIGITS}{_SPACE}*({_SYMBOL}|{_WORD})"
)
# What `around` leaves of a cell.
BARE = r"\1\2\3"


def unit_of(cell: str) -> str:
    """Empty unless the cell is a number with one sign or unit."""
    found = _AMOUNT.fullmatch(cell.strip()) if len(cell) <= 64 else None
    return found[1] or found[2] if found else ""


def shared_unit(cells: Iterable[str]) -> str:
    """The unit that at least half of these cells have, if any."""
    units = Counter(map(unit_of, cells))
    return next((unit for unit, n in units.items() if unit and 2 * n >= units.total()), "")


def is_sign(unit: str) -> bool:
    """A currency or percent sign marks a quantity. Letters may as well be part of a code."""
    return re.fullmatch(_SYMBOL, unit) is not None


def around(unit: str) -> str:
    """A pattern, for Python and Arrow alike, of a cell with this unit on either side."""
    unit = re.escape(unit)
    return rf"^({SIGN})(?:{unit}{_SPACE}*(.+)|(.+?){_SPACE}*{unit})$"


def without(unit: str, cell: str) -> str:
    return re.sub(around(unit), BARE, cell.strip()) if unit else cell
