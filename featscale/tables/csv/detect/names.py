"""What the columns are called, where the header does not simply say."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from featscale.model.model import Model
from featscale.tables.csv.detect.separator import Row, is_number, without_hash


def has_row_names(
    header: Row, below: Sequence[Row], delimiter: str, told: bool, known: Sequence[str]
) -> bool:
    """Whether each row starts with a name that the header has no field for, as R writes it.

    A separator at each row's end or inside a number also makes a row too long, and would put the
    names above the wrong columns. `told` says that the header's line is certain, and `known` are
    a sidecar's columns.
    """
    rows = list(takewhile(lambda row: len(row.cells) == len(header.cells) + 1, below))
    fitting = (r for r in below if len(r.cells) == len(header.cells) and r.cells != header.cells)
    if not rows or any(any(map(is_number, row.cells)) for row in fitting):
        return False
    if not any(row.cells[-1].strip() for row in rows):
        return False
    if header.quoted and all(row.quoted for row in rows):
        return True
    labels = {row.cells[0].strip() for row in rows}
    if any(re.fullmatch(r"-?\d*[.,]\d+", label) for label in labels):
        return False
    if delimiter == "," and all(map(_may_split_number, rows)):
        return False
    is_header = told or not any(map(is_number, header.cells))
    return list(known[:1]) == [""] or (is_header and len(labels) == len(rows) > 1)


def _may_split_number(row: Row) -> bool:
    return any(is_number(a) and "." not in a and b.isdigit() for a, b in pairwise(row.cells))


def column_names(
    header: Sequence[Sequence[str]], commented: bool, model: Model | None
) -> list[str]:
    """From the cells of the header's rows. `commented` says that a leading # is only a mark."""
    (first, *others), *below = header
    known, scaled = (model.origin.columns, model.columns) if model else ((), ())
    if (
        (bare := without_hash(first)) != first
        and first not in known
        and (commented or bare in known)
    ):
        first = bare
    # A version 1 sidecar may scale such a column under its empty name.
    if "" not in scaled or known[0] == "":
        # pandas names them alike, so its frame of this file fits the same sidecar.
        others = [
            cell if cell.strip() else f"Unnamed: {position}"
            for position, cell in enumerate(others, 1)
        ]
    names = [first, *others]
    if not below:
        return names
    counts = Counter(names)
    for position, name in enumerate(names):
        if counts[name] > 1:  # Such as the Close of two tickers.
            parts = [name, *(row[position] for row in below if position < len(row))]
            names[position] = " ".join(filter(None, parts))
    return names
