"""Whether single groups have drifted, which the pooled values of a `--by` fit can hide."""

from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.arrays import Floats
from featscale.model.batch import Batch
from featscale.stats.moments import Moments, MomentsNeed, MomentsPart
from featscale.stats.need import Groups
from featscale.values.precision import ROUNDING

# The chance that an honest sample fails in any group. Many groups are small, so it is kept low.
SIGNIFICANCE = 0.0005


def summarise_groups(binding: Binding, batch: Batch) -> MomentsPart | None:
    """For each column: the moments of its values, and of how far some lie below and above."""
    grouping = binding.model.grouping
    if batch.group is None or grouping.moments is None or not len(batch.rows):
        return None
    order = np.argsort(batch.group, kind="stable")
    x, group = batch.x.take(order, axis=1), batch.group[order]
    low, high = grouping.own_ends[:, binding.positions].take(group, axis=2)
    beyond, slack = binding.outside(x, np.stack([low, high])), ROUNDING * np.abs(x)
    gaps = (np.where(beyond & (gap > slack), gap, np.nan) for gap in (low - x, x - high))
    series = np.stack([x, *gaps], axis=1).reshape(-1, len(group))
    return MomentsNeed().summarise(series, Groups.of(group, grouping.index.count))


def add_groups(total: Moments | None, part: MomentsPart, columns: slice, width: int) -> Moments:
    """`part` is of some of the `width` columns."""
    total = total or Moments.empty(3 * width, part[2])
    first, stop, _ = columns.indices(width)
    MomentsNeed().merge(Moments(total.table[:, 3 * first : 3 * stop]), part)
    return total


def drifted_groups(binding: Binding, found: Moments, max_drift: float) -> list[dict[str, Any]]:
    from scipy.special import ndtr, stdtr

    grouping, columns = binding.model.grouping, binding.positions
    assert grouping.moments is not None
    trained, mean, std = grouping.moments[:, columns]
    new, *sides = (Moments(found.table[:, i::3]) for i in range(3))
    tested = (trained > 0) & (new.count > 0)
    tested[:, 0] = False  # These are the rows of groups that training lacked.
    level = SIGNIFICANCE / (3 * max(tested.sum(), 1))
    width = (grouping.max - grouping.min)[columns]
    width = np.where(width, width, width[:, :1])

    with np.errstate(all="ignore"):
        # The means are far apart, even by the larger σ. The distance is that of two normal curves.
        shift = np.abs(new.mean - mean) / np.maximum(new.std, std)
        fewest = np.minimum(trained, new.count)
        chance = 2 * stdtr(fewest - 1, -shift / np.sqrt(1 / trained + 1 / new.count))
        drifted = (2 * ndtr(shift / 2) - 1 > max_drift) & (chance < level) & np.isfinite(shift)
        for side in sides:
            chance = _chance_beyond(side.count, new.count, trained)
            # A gap of many ranges is rare, even in a heavy tail or where few values span the range.
            chance /= (1 + side.min / width) ** (np.minimum(side.count, trained - 1).clip(0, 2) / 2)
            drifted |= (side.count / new.count > max_drift) & (chance < level)
    drifted &= tested
    return [
        {
            "key": grouping.index.keys[group - 1],
            "columns": [binding.reader.columns[i] for i in np.flatnonzero(drifted[:, group])],
        }
        for group in np.flatnonzero(drifted.any(axis=0)).tolist()
    ]


def _chance_beyond(beyond: Floats, new: Floats, trained: Floats) -> Floats:
    """That the `beyond` largest of two shuffled samples all fall to the new one."""
    from scipy.special import gammaln

    def log_draws(size: Floats) -> Any:
        return gammaln(size + 1) - gammaln(size - beyond + 1)

    chance: Floats = np.exp(log_draws(new) - log_draws(new + trained))
    return chance
