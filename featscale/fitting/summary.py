"""What `fit` tells the user, in a few lines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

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


@dataclass
class Summary:
    rows: int
    # The columns that were left alone, with the reason.
    left: dict[str, str]
    remarks: list[str] = field(default_factory=list)

    def remark(self, text: str, names: Sequence[str], mask: Mask) -> None:
        """`mask` is the columns × groups that `text` is true of."""
        if mask.any():
            columns = listing(
                [names[column] for column in np.flatnonzero(mask.any(axis=1)).tolist()]
            )
            groups = plural(int(mask.any(axis=0).sum()), "group")
            self.remarks.append(f"{columns}{f' in {groups}' * (mask.shape[1] > 1)}: {text}")

    def describe(
        self, names: Sequence[str], m: Moments, sample: Floats, whole: Mask, named: Collection[str]
    ) -> None:
        unasked = whole & (m.min < m.max)[:, 0] & np.array([name not in named for name in names])
        ordered = np.sort(sample[unasked], axis=1)
        distinct = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
        # In a handful of rows, every column has few values.
        unasked[unasked] = (distinct <= 10) & (distinct < m.count[unasked, 0])
        text = "integers with at most ten values (a label? -t; a category? -x)"
        self.remark(text, names, unasked[:, None])

    def lines(self, model: Model) -> list[str]:
        groups = f" in {plural(len(model.grouping.index.keys), 'group')}" if model.by else ""
        return [
            f"fitted {plural(len(model.columns), 'column')} on {plural(self.rows, 'row')}{groups}",
            *(f"  {chain.method}: {listing(chain.columns)}" for chain in model.chains),
            *["left alone"] * bool(self.left),
            *(f"  {line}" for line in by_reason(self.left)),
            *(f"note: {remark}" for remark in self.remarks),
        ]
