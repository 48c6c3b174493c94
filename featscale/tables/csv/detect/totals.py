"""A totals row below a table, which would otherwise be fitted as its largest value."""

import re
from collections.abc import Iterable

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.errors import FeatscaleError, quote
from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.detect.columns import MOST_NOTES

_LABEL = re.compile(
    r"\W*((grand|sub)\W?)?"
    r"(totals?|sum|(?P<mean>average|mean)|(?P<margin>all|overall)|summe|gesamt(ergebnis)?"
    r"|(eind)?totaal|totale|итого|общий итог|[合总總総][计計])(?!\w)\W*",
    re.IGNORECASE,
)
# These are too often names to show a summary by themselves, but they may follow its first row.
_STATISTIC = re.compile(r"n|count|min(imum)?|max(imum)?|median|sd|st(d|d?\W*dev)\.?", re.IGNORECASE)
# How far from the left a label is looked for.
LABEL_COLUMNS = 5
# Fewer numbers than this add up to the next one by chance.
_FEWEST_TERMS = 5
# Among more rows than this, a word that stands once is no category.
_MOST_WITH_RARE = 100


def is_label(cell: str) -> bool:
    return _LABEL.fullmatch(cell) is not None


def starts_with_label(cell: str) -> bool:
    return _LABEL.match(cell) is not None


def refuse_totals(
    cells: CsvCells, earlier: Iterable[CsvCells] | None, whole: bool, footer: int = 0
) -> None:
    """`cells` hold the table's last row, and `whole` says that they hold its first too.

    `earlier` are the blocks above, which are read only if need be. A pipe has none to offer.
    `footer` rows follow the table.
    """
    names = cells.file.names
    row = cells.rows - cells.padding - 1
    if row < 0:
        return
    highest, labels = max(row + 1 - MOST_NOTES, 0), _first_cells(cells, row)
    while row > highest and _may_follow_totals(cells, row, labels):
        row -= 1
        labels = _first_cells(cells, row)
    if row < int(whole):  # A table's first row has nothing above it to add up.
        return

    def refusal(evidence: str) -> FeatscaleError:
        return FeatscaleError(
            f"{cells.place(row)}: this looks like a totals row ({evidence})",
            f"Pass --skip-footer {cells.rows - row + footer} to drop it, "
            f"or --skip-footer {footer} to keep it as data.",
        )

    run = _labels_ending_at(cells, row, labels)
    row -= max(len(run) - 1, 0)
    # Among a few new rows, any category stands once, and numbers agree by chance.
    few = whole and row < _FEWEST_TERMS
    chancy = few and not cells.file.is_training
    are_means = all((found := _LABEL.fullmatch(label)) and found["mean"] for label in run)
    is_long = row > _MOST_WITH_RARE or (earlier is None and not whole)
    if run and (is_long or not (are_means or chancy)):
        raise refusal(quote(run[0]))
    # With no label, or one such as "Total sales" or "average", only the arithmetic can tell.
    labelled = any(map(starts_with_label, labels))
    if (not labelled and labels[0]) or (run and are_means and chancy):
        return
    x = cells.numbers(names).x
    above, last = x[:, :row], x[:, row]
    if not (whole or (labelled and earlier) or _stands_out(above, last).any()):
        return
    if earlier is None and not whole:
        if labelled:
            raise refusal("its numbers are beyond those above")
        return
    added = _add(above)
    for block in earlier or ():
        added = added + _add(x := block.numbers(names).x)
        if not (labelled or _stands_out(x, last).any()):
            return
    sums, terms, counts = added
    with np.errstate(all="ignore"):
        equal = np.isclose(sums, last, rtol=1e-6, atol=0)
        if run and (equal & (terms > 1) | _rounds_to(sums / counts, last, few)).any():
            raise refusal(quote(run[0]))
    telling = equal & (terms >= _FEWEST_TERMS) & (last != 0)
    # Under a label, the other columns may hold averages.
    if telling.any() and (labelled or equal[np.isfinite(last)].all()):
        raise refusal("its numbers are the sums of those above")


def _labels_ending_at(cells: CsvCells, row: int, first_cells: list[str]) -> list[str]:
    """The labels of this row and those just above. One that other rows have too is a category."""
    first = cells.file.names[0]
    for name, label in zip(cells.file.names, first_cells, strict=False):
        # Anywhere but in the first column, "all" is more likely a category.
        if (found := _LABEL.fullmatch(label)) and (name == first or not found["margin"]):
            column = [cell.strip() for cell in cells.text(name, strict=False).to_pylist()]
            start = row + 1
            while (
                start > min(row, 1)
                and is_label(cell := column[start - 1])
                and column.count(cell) == 1
            ):
                start -= 1
            if start <= row:
                return column[start : row + 1]
    return []


def _rounds_to(means: Floats, last: Floats, few: bool) -> Mask:
    """Of a few values, one is often their mean to the nearest whole number."""
    unit = 10.0 ** -np.arange(few, 10)[:, None]
    is_round = np.abs(last / unit - np.round(last / unit)) < 1e-6
    near = (is_round & (np.abs(means - last) <= 0.5001 * unit)).any(axis=0)
    rounds: Mask = np.isclose(means, last, rtol=1e-6, atol=0) | near
    return rounds


def _first_cells(cells: CsvCells, row: int) -> list[str]:
    names = cells.file.names[:LABEL_COLUMNS]
    return [cell for (cell,) in cells.spellings(names, np.array([row]))]


def _may_follow_totals(cells: CsvCells, row: int, labels: list[str]) -> bool:
    """A note that is padded with separators has only a first cell."""
    is_statistic = _STATISTIC.fullmatch(labels[0]) and labels[0] != _first_cells(cells, row - 1)[0]
    return bool(is_statistic or cells.grid.has_only_first(row)) and not any(map(is_label, labels))


def _stands_out(above: Floats, last: Floats) -> Mask:
    """The sum of a long column is almost never among its values."""
    size = np.abs(last)
    stands_out: Mask = size > np.fmax.reduce(np.abs(above), axis=1, initial=0)
    return stands_out


def _add(x: Floats) -> Floats:
    """The sum of each column, how many of its values are not 0, and how many it has."""
    terms = np.nan_to_num(x)
    with np.errstate(all="ignore"):
        return np.stack([each.sum(axis=1) for each in (terms, terms != 0, x == x)])
