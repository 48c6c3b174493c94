"""Which mark is the decimal one, and which stands between thousands."""

import re
from collections.abc import Iterator

from featscale.errors import FeatscaleError, quote
from featscale.options import Reading
from featscale.tables.numbers import Notation

_SPACES = " \u00a0\u202f"
_APOSTROPHES = "'’"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
# Beside "1,2,3", the cell "1,2" is a list too.
_LIST = r"\d+(?:,\d+){2,}"


def find_notation(
    text: str, delimiter: str, reading: Reading, usual: Notation | None, name: str
) -> tuple[Notation, list[str]]:
    """Settle the marks by cells that can be read in only one way, or else by what is `usual`.

    Also returns notes.
    """
    na = tuple(reading.na)
    stated = _SPACES if reading.thousands == " " else reading.thousands
    if reading.decimal or stated in (".", ","):
        decimal = reading.decimal or ("," if stated == "." else ".")
        return Notation(decimal, stated or "", True, na), []

    if delimiter == "," and '"' not in text:
        # No cell can hold a comma, so there is little to find out.
        text = text[: text.rfind(",", 0, 1 << 14)] if len(text) > 1 << 14 else text
    cells = _one_to_a_line(text, delimiter)
    points, commas = list(_telling(cells, ".", ",")), list(_telling(cells, ",", "."))
    if delimiter == "," and any(_find(cells, _LIST, ",")):
        commas = []
    if not points and not commas:
        if usual:
            return Notation(usual.decimal, stated or usual.thousands, True, na), []
        if delimiter == ";":
            refuse_doubtful_point(text, name)
        return Notation(thousands=stated or "", na=na), []

    decimal, other, seen = (",", ".", commas) if len(commas) > len(points) else (".", ",", points)
    # A file that has decimals of both kinds cannot show what the other mark means in 1,234.
    marks = "" if points and commas else other
    examples = "".join(seen)
    for family in (_SPACES, _APOSTROPHES):
        if any(mark in examples for mark in family):
            marks += family
    notation, notes = Notation(decimal, stated or marks, True, na), []
    doubtful = next(_find(cells, _either_way(other), other), None)
    if doubtful and other in notation.thousands:
        notes.append(
            f"read {doubtful} in {name} as {doubtful.replace(other, '')}, since the file "
            f"also has {seen[0]}; --decimal overrides that"
        )
    return notation, notes


def refuse_doubtful_point(text: str, name: str) -> None:
    """Where a semicolon separates, 1.234 is as likely to be over a thousand as not."""
    # The first search is far quicker, and rules out dates.
    if re.search(r'\.\d{3}(?:[ ;"\r\n]|$)', text):
        cells = _one_to_a_line(text, ";")
        doubtful = next(_find(cells, _either_way("."), "."), None)
        if doubtful and not any(_telling(cells, ".", ",")):
            raise FeatscaleError(
                f"{name}: it is unclear whether the point in {quote(doubtful)} "
                "is a decimal or a thousands mark",
                "Pass --decimal . or --thousands .",
            )


def _one_to_a_line(text: str, delimiter: str) -> str:
    """The cells without their quotes. Only a quote at the start of a cell opens one."""
    quoted = rf'(?<![^{re.escape(delimiter)}\n]) *+"([^"]*+(?:""[^"]*+)*+)"'
    text = text.replace("\r", "\n")
    pieces = re.split(quoted, text) if '"' in text else [text]
    pieces[::2] = [piece.replace(delimiter, "\n") for piece in pieces[::2]]
    pieces[1::2] = [piece.replace("\n", " ") for piece in pieces[1::2]]
    return "".join(["\n", *pieces, "\n"])


def _find(cells: str, pattern: str, mark: str) -> Iterator[str]:
    """The cells that match a pattern, in which `mark` occurs."""
    if mark in cells:
        for found in re.finditer(rf"\n *([+\-−]?(?:{pattern})) *(?=\n)", cells):
            yield found[1]


def _either_way(mark: str) -> str:
    return rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}"


def _telling(cells: str, point: str, other: str) -> Iterator[str]:
    """The cells in which `point` must be the decimal mark. 01.02 is more likely a date."""
    plain = rf"(?!{_either_way(point)}(?![\deE])|0\d[{point}]\d\d(?!\d))\d*[{point}]\d+{_EXPONENT}"
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}{_APOSTROPHES}{_SPACES}]\d{{2,3}})+[{point}]\d+"
    return _find(cells, f"{plain}|{grouped}", point)
