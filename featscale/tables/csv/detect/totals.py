"""A totals row below a table, which would otherwise be fitted as its largest value."""

import re
from collections.abc import Iterable

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.errors import FeatscaleError, quote
from featscale.tables.csv.cells import CsvCells

_LABEL = re.compile(
    r"\W*((grand|sub)\W?)?"
    r"(totals?|sum|average|mean|summe|gesamt|totaal|totale|итого|合计|合計)(?!\w)\W*",
    re.IGNORECASE,
)
# How far from the left a label is looked for.
_MOST_COLUMNS = 5
_MOST_NOTES = 6
# Fewer numbers than this add up to the next one by chance.
_FEWEST_TERMS = 5


def refuse_totals(cells: CsvCells, earlier: Iterable[CsvCells] | None, whole: bool) -> None:
    """`cells` hold the table's last row, and `whole` says that they hold its first too.

    `earlier` are the blocks above, which are read only if need be. A pipe has none to offer.
    """
    names = cells.file.names
    row = cells.rows - cells.padding - 1
    # A note below the table, padded with separators, has only a first cell.
    while row > max(cells.rows - cells.padding - _MOST_NOTES, 0) and _is_note(cells, row):
        row -= 1
    if row < int(whole):  # A table's first row has nothing above it to add up.
        return

    def refusal(evidence: str) -> FeatscaleError:
        return FeatscaleError(
            f"{cells.place(row)}: this looks like a totals row ({evidence})",
            f"Pass --skip-footer {cells.rows - row} to drop it, "
            "or --skip-footer 0 to keep it as data.",
        )

    labels = _first_cells(cells, row)
    for position, label in enumerate(labels):
        if _LABEL.fullmatch(label):
            column = [
                cell.strip() for cell in cells.text(names[position], strict=False).to_pylist()
            ]
            # A label that other rows have too is a category.
            if column.count(label) == 1:
                while (
                    row > 1
                    and _LABEL.fullmatch(column[row - 1])
                    and column.count(column[row - 1]) == 1
                ):
                    row -= 1
                raise refusal(quote(column[row]))
    # With no label, or one such as "Total sales", only the arithmetic can tell.
    labelled = any(map(_LABEL.match, labels))
    if not labelled and labels[0]:
        return
    x = cells.numbers(names).x
    above, last = x[:, :row], x[:, row]
    if not (whole or (labelled and earlier) or _stands_out(above, last).any()):
        return
    if earlier is None and not whole:
        if labelled:
            raise refusal("its numbers are beyond those above")
        return
    sums, terms = _add(above)
    for block in earlier or ():
        more, count = _add(block.numbers(names).x)
        sums, terms = sums + more, terms + count
    with np.errstate(all="ignore"):
        equal = np.isclose(sums, last, rtol=1e-6, atol=0)
    telling = equal & (terms >= _FEWEST_TERMS) & (last != 0)
    # Under a label, the other columns may hold averages.
    if telling.any() and (labelled or equal[np.isfinite(last)].all()):
        raise refusal("its numbers are the sums of those above")


def _first_cells(cells: CsvCells, row: int) -> list[str]:
    names = cells.file.names[:_MOST_COLUMNS]
    return [cell for (cell,) in cells.spellings(names, np.array([row]))]


def _is_note(cells: CsvCells, row: int) -> bool:
    edges = cells.grid.edges[row]
    alone = 0 < edges[-1] - edges[1] < len(edges) - 1
    return bool(alone) and not _LABEL.fullmatch(_first_cells(cells, row)[0])


def _stands_out(above: Floats, last: Floats) -> Mask:
    """The sum of a long column is almost never among its values."""
    size = np.abs(last)
    stands_out: Mask = size > np.fmax.reduce(np.abs(above), axis=1, initial=0)
    return stands_out


def _add(x: Floats) -> tuple[Floats, Floats]:
    terms = np.nan_to_num(x)
    with np.errstate(all="ignore"):
        return terms.sum(axis=1), np.count_nonzero(terms, axis=1)
