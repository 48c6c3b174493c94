"""A totals row below a table, which would otherwise be fitted as its largest value."""

import re
from itertools import pairwise

import numpy as np

from featscale.errors import FeatscaleError, quote
from featscale.stats.need import Floats
from featscale.tables.csv.cells import CsvCells

_LABEL = re.compile(
    r"\W*((grand|sub)\W?)?"
    r"(totals?|sum|average|mean|summe|gesamt|totaal|totale|итого|合计|合計)(?!\w)\W*",
    re.IGNORECASE,
)
# How far from the left a label, and from the bottom its row, is looked for.
_MOST_COLUMNS, _MOST_ROWS = 5, 100
# Fewer numbers than this add up to the next one by chance.
_FEWEST_TERMS = 5


def refuse_totals(cells: CsvCells, whole: bool) -> None:
    """`cells` is a file's last block. `whole` says that it is also its first."""
    grid, names = cells.grid, list(cells.index)
    blank = f' "{grid.dialect.delimiter}'.encode()
    # A table's first row has nothing above it to add up.
    for row in reversed(range(max(cells.rows - _MOST_ROWS, int(whole)), cells.rows)):
        if grid.data[grid.edges[row, 0] + 1 : grid.edges[row, -1]].strip(blank):
            break
    else:
        return

    def refusal(evidence: str) -> FeatscaleError:
        return FeatscaleError(
            f"{cells.place(row)}: this looks like a totals row ({evidence})",
            f"Pass --skip-footer {cells.rows - row} to drop it, "
            "or --skip-footer 0 to keep it as data.",
        )

    edges = grid.edges[row, : _MOST_COLUMNS + 1].tolist()
    labels = [
        grid.data[start + 1 : stop].strip(blank).decode(grid.dialect.block_encoding, "replace")
        for start, stop in pairwise(edges)
    ]
    for name, label in zip(names, labels, strict=False):
        if _LABEL.fullmatch(label):
            column = cells.text(name, strict=False).to_pylist()
            # A label that other rows have too is a category.
            if sum(1 for cell in column if _LABEL.fullmatch(cell)) == 1:
                raise refusal(quote(label))
    # With no label, or one such as "Total sales", only the arithmetic can tell.
    suspect = not labels[0] or any(map(_LABEL.match, labels))
    if whole and suspect and _adds_up(cells.numbers(names).x[:, : row + 1]):
        raise refusal("its numbers are the sums of those above")


def _adds_up(x: Floats) -> bool:
    x = x[np.isfinite(x[:, -1])]
    terms = np.nan_to_num(x[:, :-1])
    with np.errstate(all="ignore"):
        equal = np.isclose(terms.sum(axis=1), x[:, -1], rtol=1e-6, atol=0)
    telling = (np.count_nonzero(terms, axis=1) >= _FEWEST_TERMS) & (x[:, -1] != 0)
    return bool(equal.all() and telling.any())
