"""How tall the header is: rows of units or further labels can stand below the names."""

import re
from collections.abc import Sequence
from itertools import takewhile

from featscale.errors import FeatscaleError, plural, quote
from featscale.tables.csv.detect.header import Top
from featscale.tables.csv.detect.separator import Row, is_amount, is_number

_TALLEST_FOUND = 8


def subheader(
    top: Top, header: Row, told: int | None, usual: Sequence[Sequence[str]] | None, whose: str
) -> list[Row]:
    """The header's rows below the names. `usual` are those of the file `whose`, if there is one.

    A file may come with the names alone, and must not lose its first rows.
    """
    rows = top.rows_below(header, max(told or 0, len(usual or ()) + 1, _TALLEST_FOUND))
    if told and len(rows) < told - 1:
        raise FeatscaleError(
            f"{top.name} ends before its header of {plural(told, 'row')} does",
            "Pass a smaller --header-rows.",
        )
    if told and usual is None:
        return rows[: told - 1]
    usual = usual or ()
    height = 0
    for row, cells in zip(rows[: told - 1] if told else rows, usual, strict=False):
        if not _is_like(top, row, cells, bool(told)):
            break
        height += 1
    if height == len(usual):
        others = [row for row in rows[height:] if row.cells != header.cells]
        found = others[: _labelled(top, others)]
        if found and not told:
            raise _looks_like_header(found, height, top.name)
        height += len(found)
    elif not told and height < len(rows):
        row, cells = rows[height], usual[height]
        if _is_like(top, row, cells, told=True):
            raise _looks_like_header(rows[height : len(usual)], height, top.name)
        numbers_alone = not _labels(top, row) and any(map(is_number, cells))
        if numbers_alone or top.crossing(row).labels:
            raise _unlike(row, height, top.name, whose)
    if told and height < told - 1:
        raise _unlike(rows[height], height, top.name, whose)
    return rows[: told - 1 if told else height]


def _is_like(top: Top, row: Row, cells: Sequence[str], told: bool) -> bool:
    """Only the cells above numbers may differ, as tickers do."""
    filled = list(filter(None, row.cells))
    if filled == list(filter(None, cells)):
        return True
    labels, has_words = _labels(top, row), bool(top.crossing(row).labels)
    # A label that the rows below have too is a category.
    if not labels <= set(cells).difference(*top.below(row)[-3:]):
        return False
    if told:
        return has_words or bool(labels)
    return has_words and (bool(labels) or set(filled) <= set(cells))


def _labels(top: Top, row: Row) -> set[str]:
    """Its cells in the columns that hold no numbers."""
    columns = zip(row.cells, *top.below(row), strict=False)
    return {cell for cell, *below in columns if not any(map(is_amount, below))} - {""}


def _labelled(top: Top, rows: Sequence[Row]) -> int:
    """How many of these rows look like more of the header."""
    start = stop = next((i for i, row in enumerate(rows) if row.filled), len(rows))
    while stop < len(rows) and (
        top.crossing(rows[stop]).labels or (stop > start and _names_index(rows[stop:]))
    ):
        stop += 1
    # A ticker such as 7203 or 0700.HK is no word, but it stands beside one, above the dates.
    lead = len(list(takewhile(lambda row: re.fullmatch(r"\D+", row.cells[0]), rows)))
    if 0 < lead < len(rows) and all(re.match(r"\d", row.cells[0]) for row in rows[lead:]):
        found = top.crossing(rows[lead - 1])
        codes = not found.numbers and any(re.fullmatch(r"\d+\.[A-Z]+", w) for w in found.words)
        if codes or (lead > 1 and _names_index(rows[lead - 1 :])):
            return max(lead, stop)
    return stop if stop > start else 0


def _names_index(rows: Sequence[Row]) -> bool:
    """pandas ends a tall header with a row that has only the index's name, such as `Date,,`."""
    has_digit = [re.search(r"\d", row.cells[0]) is not None for row in rows[:2]]
    return rows[0].filled == 1 and rows[0].cells[0] != "" and has_digit == [False, True]


def _looks_like_header(rows: Sequence[Row], above: int, name: str) -> FeatscaleError:
    first, last = next(row for row in rows if row.filled), rows[-1]
    hint = f"Pass --header-rows {above + len(rows) + 1} to keep it in the header"
    if last.filled == len(set(last.cells)) == len(last.cells):
        hint += f", or --header {last.start + 1} if that line holds the names"
    cell = next(filter(str.strip, reversed(first.cells)))
    return FeatscaleError(
        f"{name}, line {first.start + 1}: this looks like a row of units or a second header, "
        f"with {quote(cell)} above the data",
        f"{hint}.\nIf it is data, pass --header-rows {above + 1}.",
    )


def _unlike(row: Row, above: int, name: str, whose: str) -> FeatscaleError:
    return FeatscaleError(
        f"{name}, line {row.start + 1}: this may be data, because the header of {whose} has no "
        "such row",
        f"Pass --header-rows {above + 1} if it is data. Otherwise give the files the same header.",
    )
