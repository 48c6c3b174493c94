"""What the columns are called, where the header does not simply say."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from featscale.errors import FeatscaleError
from featscale.model.model import Model
from featscale.tables.csv.detect.separator import Row, is_number, without_hash


def has_row_names(header: Row, below: Sequence[Row], told: bool, name: str) -> bool:
    """Whether each row starts with a name that the header has no field for, as R writes it.

    A stray separator also makes a row too long, and would put the names above the wrong columns.
    So it takes R's quotes, or being `told` by `--header` or a sidecar.
    """
    width = len(header.cells)
    rows = list(takewhile(lambda row: len(row.cells) == width + 1, below))
    fitting = (r for r in below if len(r.cells) == width and r.cells != header.cells)
    if not any(row.cells[-1].strip() for row in rows) or any(
        any(map(is_number, row.cells)) for row in fitting
    ):
        return False
    if header.quoted and all(row.quoted for row in rows):
        return True
    if any(re.fullmatch(r"-?\d*[.,]\d+", row.cells[0].strip()) for row in rows):
        return False
    if not told:
        raise FeatscaleError(
            f"{name}, line {rows[0].start + 1}: {width + 1} fields where the table has {width}",
            "Quote cells that hold the separator, and give the header a field for each column.\n"
            f"Only if each row starts with a row name, as in R, pass --header {header.start + 1}.",
        )
    return True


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
    elif first not in known and f"# {first}" in set(known).difference(others):
        first = f"# {first}"  # As NumPy's savetxt wrote it in the training file.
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
