"""Whether single groups have drifted, which the pooled values of a `--by` fit can hide."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featscale.engine.binding import Binding
from featscale.model.scaling import Scaling
from featscale.stats.moments import Moments, MomentsNeed, MomentsPart
from featscale.stats.need import Floats, Groups, Ints

# The chance that an honest sample fails in any group. Many groups are small, so it is kept low.
SIGNIFICANCE = 0.0005


@dataclass(frozen=True)
class GroupCounts:
    """One block's moments of: the values, how far some lie below their range, and how far above."""

    part: MomentsPart

    @classmethod
    def of(cls, scaling: Scaling, x: Floats, group: Ints) -> Self | None:
        grouping = scaling.model.grouping
        rows = np.flatnonzero(group >= 0)
        if grouping is None or grouping.moments is None or not len(rows):
            return None
        rows = rows[np.argsort(group[rows], kind="stable")]
        x, group = x.take(rows, axis=1), group[rows]
        low, high = _ends(scaling)
        gaps = (low.take(group, axis=1) - x, x - high.take(group, axis=1))
        # The slack keeps a float32 copy of a heap of ties inside the range.
        slack = np.abs(x) * 1e-7
        stacked = np.concatenate([x, *(np.where(gap > slack, gap, np.nan) for gap in gaps)])
        return cls(MomentsNeed().summarise(stacked, Groups.of(group, len(grouping.index.keys))))

    def add_to(self, total: Moments | None) -> Moments:
        return MomentsNeed().merge(total, self.part)


def _positions(scaling: Scaling) -> list[int]:
    position = {name: i for i, name in enumerate(scaling.model.columns)}
    return [position[name] for name in scaling.names]


def _ends(scaling: Scaling) -> tuple[Floats, Floats]:
    grouping, columns = scaling.model.grouping, _positions(scaling)
    assert grouping is not None
    return grouping.min[columns], grouping.max[columns]


def drifted_groups(binding: Binding, found: Moments, max_drift: float) -> list[dict[str, Any]]:
    from scipy.special import ndtr, stdtr

    scaling, model = binding.scaling, binding.scaling.model
    assert model.grouping is not None and model.grouping.moments is not None
    columns = _positions(scaling)
    trained, mean, std = model.grouping.moments[:, columns]
    new, *sides = map(Moments, np.split(found.table, 3, axis=1))
    tested = (trained > 0) & (new.count > 0)
    level = SIGNIFICANCE / (3 * max(tested.sum(), 1))
    low, high = _ends(scaling)
    width = np.where(low < high, high - low, (model.profile.max - model.profile.min)[columns, None])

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
            "key": model.grouping.index.keys[group],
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
