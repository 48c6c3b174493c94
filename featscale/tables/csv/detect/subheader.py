"""How tall the header is: rows of units or further labels can stand below the names."""

import re
from collections.abc import Sequence

from featscale.errors import FeatscaleError, plural, quote
from featscale.tables.csv.detect.header import Top
from featscale.tables.csv.detect.separator import Row, is_number

_TALLEST_FOUND = 8


def subheader(
    top: Top, header: Row, told: int | None, trained: Sequence[Sequence[str]]
) -> list[Row]:
    """The header's rows below the names. `trained` are those of the training file."""
    rows = top.rows_below(header, max(told or 0, len(trained) + 1, _TALLEST_FOUND))
    if told:
        if len(rows) < told - 1:
            raise FeatscaleError(
                f"{top.name} ends before its header of {plural(told, 'row')} does",
                "Pass a smaller --header-rows.",
            )
        return rows[: told - 1]
    if trained and _is_like(top, rows[: len(trained)], trained):
        return rows[: len(trained)]
    _refuse_labels(top, [row for row in rows if row.cells != header.cells])
    return []


def _is_like(top: Top, rows: Sequence[Row], trained: Sequence[Sequence[str]]) -> bool:
    """A later file may come with the names alone, and must not lose its first rows."""
    if [row.cells for row in rows] == list(map(list, trained)):
        return True
    if len(rows) < len(trained):
        return False
    crossings = list(map(top.crossing, rows))
    if not any(found.numbers for found in crossings):
        return any(found.labels for found in crossings)
    if all(any(map(is_number, cells)) for cells in trained):
        raise FeatscaleError(
            f"{top.name}, line {rows[0].start + 1}: it is unclear whether this is data, because "
            "the training file's header had numbers below its names",
            f"Pass --header-rows {len(trained) + 1} if it is part of the header, "
            "or --header-rows 1 if it is data.",
        )
    return all(
        any(map(is_number, cells))
        for found, cells in zip(crossings, trained, strict=True)
        if found.numbers
    )


def _refuse_labels(top: Top, rows: Sequence[Row]) -> None:
    start = next((i for i, row in enumerate(rows) if row.filled), len(rows))
    if start == len(rows) or not (labels := top.crossing(rows[start]).labels):
        return
    stop = start + 1
    while stop < len(rows) and (top.crossing(rows[stop]).labels or _names_index(rows[stop:])):
        stop += 1
    hint = f"Pass --header-rows {stop + 1} to keep it in the header"
    last = rows[stop - 1]
    if last.filled == len(set(last.cells)) == len(last.cells):
        hint += f", or --header {last.start + 1} if that line holds the names"
    raise FeatscaleError(
        f"{top.name}, line {rows[start].start + 1}: this looks like a row of units or a second "
        f"header, with {quote(labels[0])} above numbers",
        f"{hint}.\nIf it is data, pass --header-rows 1.",
    )


def _names_index(rows: Sequence[Row]) -> bool:
    """pandas ends a tall header with a row that has only the index's name, such as `Date,,`."""
    has_digit = [re.search(r"\d", row.cells[0]) is not None for row in rows[:2]]
    return rows[0].filled == 1 and rows[0].cells[0] != "" and has_digit == [False, True]
