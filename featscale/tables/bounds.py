"""Comparing a column with the bounds of `--where`, as numbers or as instants but never as text."""

import operator
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from featscale.arrays import Ints, Mask
from featscale.errors import CellError
from featscale.tables.arrow import from_numbers, take, to_floats, to_mask, view
from featscale.tables.arrow_cells import as_text, is_numeric, precision
from featscale.tables.cells import NOT_A_NUMBER, Numbers
from featscale.tables.numbers import plain_numerals, read_numbers
from featscale.values.bounds import Bound, Instant
from featscale.values.numbers import Notation
from featscale.values.precision import single

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_OFFSET = r"\s*(Z|[+-]\d\d:?\d\d)$"


def read_column(column: Any, notation: Notation) -> Numbers:
    """One column of any type, as numbers. The notation is its own."""
    if is_numeric(column.type):
        x = notation.blank_sentinels(to_floats(column), precision(column.type.id))
        return Numbers(x[None], {})
    x, rejected = read_numbers(as_text(column), notation, name=next(iter(notation.units), None))
    return Numbers(notation.blank_sentinels(x)[None], {0: rejected})


def among_numbers(column: Any, bounds: Sequence[Bound], notation: Notation, rows: Mask) -> Mask:
    """Which of `rows` are within the bounds. It raises a `CellError` for one that is no number."""
    numbers = read_column(column, notation)
    if (text := rows & numbers.text.get(0, False)).any():
        row = int(text.argmax())
        if re.match(r"\d+[-/.]\w+[-/.]\d", as_text(column[row : row + 1])[0].as_py().strip()):
            raise CellError(0, row, "is a date", "Give --where a date too, such as 2024-01-01.")
        raise CellError(0, row, NOT_A_NUMBER)
    (x,) = numbers.x
    for sign, exact in bounds:
        assert isinstance(exact, Decimal)
        compare, bound = SIGNS[sign], np.float64(exact)
        passes = compare(x, bound)
        # Rounding cannot tell 2^53 + 1 from 2^53, and puts a float32 of 0.1 above 0.1.
        if (abs(bound) >= 2**53 or single(bound) != bound) and not notation.units:
            near = np.flatnonzero((x == bound) | (x == single(bound)))
            cells = as_text(take(column, near)).dictionary_encode()
            plain = cells.dictionary
            plain = plain if is_numeric(column.type) else plain_numerals(plain, notation)
            # A float64 stands for its shortest digits, and a cell's further digits are noise.
            values = (
                Decimal(c) if c.strip(" +-").isdigit() else Decimal(repr(float(c)))
                for c in plain.to_pylist()
            )
            passes[near] = np.array([compare(v, exact) for v in values], bool)[view(cells.indices)]
        rows = rows & passes
    return rows


def among_instants(
    column: Any, bounds: Sequence[Bound], notation: Notation, form: str | None, rows: Mask
) -> tuple[Mask, set[int]]:
    """The same for dates and times. Text is ISO 8601, unless `form` is a format of `strptime`.

    Also returns the least and the greatest offset that a bound without one was read with.
    """
    import pyarrow.compute as pc

    offsets: Ints | int = 0
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    elif not pa.types.is_timestamp(column.type):
        text = pc.utf8_trim_whitespace(as_text(column).fill_null(""))
        wanted = rows & ~to_mask(pc.is_in(text, pa.array(notation.missing, text.type)))
        column, offsets = _parse(pc.if_else(wanted, text, None), form)
    ticks, tick = view(column.view(pa.int64())), _NANOSECONDS[column.type.unit]
    rows = present = rows & to_mask(column.is_valid())
    clocks: set[int] = set()
    if not present.any():
        return rows, clocks
    for sign, instant in bounds:
        assert isinstance(instant, Instant)
        # A bound without an offset is on the column's own clock.
        bound, values = instant.wall, ticks
        if instant.offset is not None:
            bound, values = bound - instant.offset, ticks - offsets
        elif zone := column.type.tz:
            wall = from_numbers(np.array([bound], np.int64)).view(pa.timestamp("us"))
            (utc,) = pc.assume_timezone(wall, zone, ambiguous="earliest", nonexistent="latest")
            bound = utc.value
            clocks.add(instant.wall - bound)
        else:
            own = [offsets] if isinstance(offsets, int) else offsets[present]
            clocks |= {int(np.min(own)), int(np.max(own))}
        # A bound between two ticks is rounded the way that keeps the answer.
        edge = -(-bound * 1000 // tick) if sign in ("<", ">=") else bound * 1000 // tick
        rows = rows & SIGNS[sign](values, edge)
    return rows, clocks


def _parse(text: Any, form: str | None) -> tuple[Any, Ints | int]:
    """Each cell's time on its own clock, and that clock's offset. Both are in microseconds."""
    import pyarrow.compute as pc

    if form is None:
        try:
            return pc.utf8_rtrim(text, "Z").cast(pa.timestamp("us")), 0
        except pa.ArrowInvalid:
            pass  # This slower route reads offsets too, and finds the cell that is no date.
    coded = text.dictionary_encode()
    cells, codes = coded.dictionary.to_pylist(), coded.indices
    if "." not in (form or ""):  # pandas writes 20240301.0 where such a column has a gap.
        cells = [cell[:-2] if cell[-2:] == ".0" and cell[:-2].isdigit() else cell for cell in cells]
    instants = list(map(Instant.read, cells)) if form is None else _formatted(cells, form)
    if None in instants:
        row = codes.index(instants.index(None)).as_py()
        if form:
            raise CellError(0, row, f"does not match --date-format {form}")
        hint = "Say how the dates are written, for example with --date-format %d/%m/%Y"
        raise CellError(0, row, "is not an ISO 8601 date", hint)
    table = np.array([(i.wall, i.offset or 0) for i in instants if i], np.int64).reshape(-1, 2)
    walls, offsets = (from_numbers(np.ascontiguousarray(part)).take(codes) for part in table.T)
    return walls.view(pa.timestamp("us")), view(offsets)


def _formatted(cells: list[str], form: str) -> list[Instant | None]:
    """pandas is strict where Arrow takes 31 February, but it cannot hold several offsets."""
    import pandas as pd

    offsets: list[Instant | None] = [Instant(0)] * len(cells)
    if form.endswith("%z"):
        found = (re.search(_OFFSET, cell) for cell in cells)
        offsets = [zone and Instant.read(f"1970-01-01T00:00{zone[1]}") for zone in found]
        cells, form = [re.sub(_OFFSET, "", cell) for cell in cells], form[:-2].rstrip()
    cells = ["" if cell.isalpha() else cell for cell in cells]  # pandas would read "today".
    times = pd.to_datetime(cells, format=form, errors="coerce", cache=False).as_unit("us")
    cases = zip(times.asi8.tolist(), times.notna(), offsets, strict=True)
    return [Instant(wall, zone.offset) if valid and zone else None for wall, valid, zone in cases]
