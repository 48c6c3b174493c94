"""Reading a whole Arrow array of text as numbers, in the notation that `values` defines."""

from typing import Any

import numpy as np
import pyarrow as pa

from featscale.arrays import Floats, Mask
from featscale.tables.arrow import to_floats, to_mask
from featscale.tables.splice import content
from featscale.values.numbers import DOUBTFUL, TRUTHS, Notation
from featscale.values.units import BARE, around


def read_numbers(
    cells: Any, notation: Notation, booleans: bool = False, name: str | None = None
) -> tuple[Floats, Mask]:
    """Also returns which cells are neither number nor missing. `name` is their column's."""
    import pyarrow.compute as pc

    cells = pc.utf8_trim_whitespace(cells.cast(pa.large_string()).fill_null(""))
    x, missing = np.full(len(cells), np.nan), pa.array(notation.missing, cells.type)
    text = ~to_mask(pc.is_in(cells, missing))
    if name is not None and name in notation.units:
        cells, has_unit = _without_unit(cells, notation.units[name], text)
        text &= ~(has_unit & to_mask(pc.is_in(cells, missing)))
        readable = _starts_like_number(cells) & (has_unit | (not notation.needs_unit(name)))
    else:
        readable = _starts_like_number(cells)
    if booleans:
        for word, value in TRUTHS.items():
            found = text & to_mask(pc.equal(pc.utf8_lower(cells), word))
            x[found], text[found] = value, False

    rows = np.flatnonzero(readable)
    if len(rows):
        cells = cells.take(rows)
        valid = matches(cells, notation.pattern)
        if notation.wary:
            valid &= ~matches(cells, DOUBTFUL)
        cells, rows = plain_numerals(cells.filter(valid), notation), rows[valid]
        x[rows], text[rows] = to_floats(cells.cast(pa.float64())), False
    return x, text


def _without_unit(cells: Any, unit: str, present: Mask) -> tuple[Any, Mask]:
    """Also returns which cells had it. One that is not `present`, as by `--na '$0'`, keeps it."""
    import pyarrow.compute as pc

    bare = pc.replace_substring_regex(cells, around(unit), BARE)
    has_unit = present & to_mask(pc.not_equal(bare, cells))
    return pc.if_else(has_unit, bare, cells), has_unit


def plain_numerals(cells: Any, notation: Notation) -> Any:
    import pyarrow.compute as pc

    raw = content(cells).to_pybytes()
    for written, plain in notation.edits:
        if written.encode() in raw:
            cells = pc.replace_substring(cells, written, plain)
    return cells


_OPENERS = np.isin(np.arange(256), list("0123456789+-.,iI−".encode()))


def _starts_like_number(cells: Any) -> Mask:
    """A glance at the first byte spares most text the regular expression."""
    _, offsets, data = cells.buffers()
    if data is None or not data.size:
        return np.zeros(len(cells), np.bool_)
    starts: Any = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells)]
    opens: Mask = _OPENERS[np.frombuffer(data, np.uint8).take(starts, mode="clip")]
    return opens


def matches(cells: Any, pattern: str) -> Mask:
    import pyarrow.compute as pc

    return to_mask(pc.match_substring_regex(cells, pattern).fill_null(False))
