"""Where a table ends, if notes or a second table follow it."""

from collections.abc import Sequence

import numpy as np

from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.detect.columns import MOST_COLUMNS, MOST_NOTES, NEIGHBOURS, cross
from featscale.tables.csv.detect.separator import Row, is_amount, is_phrase

# With more gaps than this, they are the table's own spacing.
_MOST_GAPS = 20


def ends_table(rest: Sequence[Row], width: int, after_gap: bool) -> bool:
    """Whether a row that does not fit, the first of `rest`, is more than a broken one."""
    rest = [row for row in rest if row.filled]
    fitting = [row.cells for row in rest if len(row.cells) == width]
    if not fitting or (after_gap and 2 * len(fitting) <= len(rest) and len(fitting) <= MOST_NOTES):
        return True
    return not any(map(is_amount, fitting[0]))


def footer_start(cells: CsvCells, closes: bool, cut: bool = False) -> int | None:
    """The first row of a footer that is as wide as the table, and so would pass for data.

    `closes` says that no rows follow these, and `cut` that those which follow are a footer.
    """
    stop, missing = cells.rows - cells.padding, cells.file.missing
    gaps = cells.grid.after_gaps().tolist()
    starts = [row for row in gaps if row < stop] if len(gaps) <= _MOST_GAPS else []
    notes = stop
    while closes and notes > max(stop - MOST_NOTES, 1) and _is_remark(cells, notes - 1):
        notes -= 1
    for start in sorted({*starts, notes} - {stop}):
        above = _rows(cells, max(start - NEIGHBOURS, 0), start)
        below = _rows(cells, start, min(start + MOST_NOTES, stop))
        for crossing in (cross(row, above, missing) for row in below):
            if crossing.labels:
                return start
            if crossing.numbers:
                break
        else:
            if start in starts and (start >= notes or (cut and stop - start <= MOST_NOTES)):
                return start
    return None


def _is_remark(cells: CsvCells, row: int) -> bool:
    """Whether the row is a phrase in its first cell, and nothing else."""
    if not cells.grid.has_only_first(row):
        return False
    ((first,),) = cells.spellings(cells.file.names[:1], np.array([row]))
    return is_phrase(first)


def _rows(cells: CsvCells, start: int, stop: int) -> list[tuple[str, ...]]:
    columns = cells.spellings(cells.file.names[:MOST_COLUMNS], np.arange(start, stop))
    return list(zip(*columns, strict=True))
