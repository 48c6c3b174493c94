"""The values in a lone row. Exported modules carry this code, so it does without NumPy."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Number, Rational, Real
from typing import Any

from featscale.values.marks import Case, Evidence, Marks
from featscale.values.numbers import TRUTHS, Notation, is_null
from featscale.values.units import without


def row_notation(
    values: Mapping[str, Any], told: Notation, stored: Marks | None, same_separator: bool
) -> Notation:
    """`told` with the marks that the row's own text and training's `stored` ones come to."""
    texts = (name for name, value in values.items() if isinstance(value, str))
    evidence = [Evidence(name, True, told.units.get(name, "")) for name in texts]
    if not evidence:
        return told
    for column in evidence:
        column.add([values[column.name].strip()], told.na)
    found = Case(evidence, "", "the row").decide(stored, same_separator).notation
    return replace(told, decimal=found.decimal, thousands=found.thousands)


def read_value(value: Any, notation: Notation, name: str, is_boolean: bool) -> float | None:
    """NaN for a missing value, and None for one that is no number."""
    # NumPy's scalars are told by their traits, because it may not be installed.
    kind = type(value)
    if isinstance(value, int) or kind.__name__ in ("bool", "bool_"):
        return float(value) if abs(int(value)) < 1e308 else notation.read(str(value))
    if isinstance(value, Real) and not isinstance(value, Rational):
        is_blank = any(value == kind(sentinel) for sentinel in notation.sentinels)
        return math.nan if is_blank else float(value)
    if is_null(value):
        return math.nan
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    if isinstance(value, Number):
        text = text.replace(".", notation.decimal)
    return _read_cell(text, notation, name, is_boolean, isinstance(value, str))


def _read_cell(
    cell: str, notation: Notation, name: str, is_boolean: bool, is_text: bool
) -> float | None:
    cell = cell.strip()
    if cell not in notation.missing:
        written, cell = cell, without(notation.units.get(name, ""), cell)
        if cell == written and is_text and notation.needs_unit(name):
            return None
    number = notation.read(cell)
    if number is None and cell in notation.missing:
        return math.nan
    return TRUTHS.get(cell.lower()) if number is None and is_boolean else number
