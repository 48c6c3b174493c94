"""What `fit` tells the user, in a few lines."""

from collections.abc import Sequence

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.errors import listing, plural
from featscale.model.model import Model
from featscale.stats.moments import Moments


def by_reason(reasons: dict[str, str]) -> list[str]:
    columns: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        columns.setdefault(reason, []).append(name)
    lines = [f"{listing(names)}: {reason}" for reason, names in columns.items()]
    if len(lines) > 20:
        lines[20:] = ["`featscale inspect` lists the rest"]
    return lines


def remark(text: str, names: Sequence[str], mask: Mask) -> list[str]:
    """A line if `text` is true of any of the columns × groups in `mask`."""
    columns = listing([names[column] for column in np.flatnonzero(mask.any(axis=1)).tolist()])
    groups = f" in {plural(int(mask.any(axis=0).sum()), 'group')}" * (mask.shape[1] > 1)
    return [f"{columns}{groups}: {text}"] * bool(columns)


def few_values(names: Sequence[str], m: Moments, sample: Floats, unasked: Mask) -> list[str]:
    """`unasked` are the columns of integers that automatic selection took."""
    suspect = unasked & (m.min < m.max)[:, 0]
    ordered = sample[suspect]
    ordered.sort()
    distinct = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    # In a handful of rows, every column has few values.
    suspect[suspect] = (distinct <= 10) & (distinct < m.count[suspect, 0])
    text = "integers with at most ten values (a label? -t; a category? -x)"
    return remark(text, names, suspect[:, None])


def summary(model: Model, left: dict[str, str], remarks: list[str]) -> list[str]:
    """`left` has the reason for each column that was left alone."""
    groups = f" in {plural(len(model.grouping.index.keys), 'group')}" if model.by else ""
    units = {name: f"read without the {unit}" for name, unit in model.origin.units.items()}
    weighted = f", weighted by {model.origin.weight}" if model.origin.weight else ""
    titles = (c.method + ", shared" * (c.columns in model.origin.shared) for c in model.chains)
    assert model.origin.rows is not None
    rows = plural(model.origin.rows, "row")
    return [
        f"fitted {plural(len(model.columns), 'column')} on {rows}{groups}{weighted}",
        *(
            f"  {title}: {listing(c.columns)}"
            for title, c in zip(titles, model.chains, strict=True)
        ),
        *(f"  {line}" for line in by_reason(units)),
        *["left alone"] * bool(left),
        *(f"  {line}" for line in by_reason(left)),
        *(f"note: {text}" for text in remarks),
    ]
