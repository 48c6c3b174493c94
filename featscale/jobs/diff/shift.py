"""How far ordinary values move when one model takes the place of another."""

from typing import NamedTuple

import numpy as np

from featscale.apply.ties import Ties
from featscale.arrays import Floats, Ints
from featscale.model.chain import UNGROUPED
from featscale.model.model import Model
from featscale.model.profile import Profile
from featscale.steps.base import divisor

# The 1st and 99th percentiles of a normal curve, which stand in for those of a group.
_REACH = 2.326
_GROUP_PROBES = 25
_CELLS_AT_ONCE = 1_000_000


class Pairs(NamedTuple):
    """What both models have: the new one's name or number for each of the old one's."""

    columns: dict[str, str]
    groups: dict[int, int]


def shifts(old: Model, new: Model, pairs: Pairs) -> dict[str, tuple[float, int]]:
    """For each column its largest shift, and the group in which that is."""
    if not pairs.columns:
        return {}
    mine, theirs = old.positions(pairs.columns), new.positions(pairs.columns.values())
    if old.profile:
        profile = old.profile.take(mine)
    else:
        profile = new.profile_for("to measure a shift by").take(theirs)

    def moves(x: Floats, before: Ints, after: Ints) -> Floats:
        gaps: Floats = np.abs(_scale(new, theirs, x, after) - _scale(old, mine, x, before))
        return np.where(np.isnan(gaps), np.inf, gaps)

    with np.errstate(all="ignore"):
        inner = profile.percentiles[:, 1:-1]
        largest = [moves(inner, UNGROUPED, UNGROUPED).max(axis=1, keepdims=True)]
        groups = np.array(list(pairs.groups.items()), np.intp)
        step = _CELLS_AT_ONCE // (_GROUP_PROBES * max(len(old.columns), len(new.columns))) + 1
        for start in range(1, len(groups), step):
            before, after = groups[start : start + step].T
            x = _group_probes(old, mine, before)
            gaps = moves(x.reshape(len(x), -1), *(g.repeat(_GROUP_PROBES) for g in (before, after)))
            largest.append(gaps.reshape(x.shape).max(axis=2))
        spread = _spread(profile, _scale(old, mine, profile.percentiles, UNGROUPED))
        table = np.hstack(largest) / divisor(np.nan_to_num(spread))[:, None]
    found = zip(table.max(axis=1).tolist(), groups[table.argmax(axis=1), 0].tolist(), strict=True)
    return dict(zip(pairs.columns, found, strict=True))


def _group_probes(model: Model, columns: Ints, groups: Ints) -> Floats:
    """Columns × groups × ordinary values. A sidecar keeps no percentiles for a group."""
    grouping, cells = model.grouping, np.ix_(columns, groups)
    low, high = grouping.min[cells], grouping.max[cells]
    if grouping.moments is not None:
        count, mean, std = (table[cells] for table in grouping.moments)
        reach = np.where(count, _REACH * std, np.inf)
        low, high = np.clip([mean - reach, mean + reach], low, high)
    return np.linspace(low, high, _GROUP_PROBES, axis=-1)


def _scale(model: Model, columns: Ints, x: Floats, group: Ints) -> Floats:
    """Results for some of the model's columns. Unlike `transform`, it gives NaN for a bad value."""
    # A step such as zca needs whole rows, so the other columns stand at their means.
    values = np.zeros((len(model.columns), x.shape[1]))
    if model.profile:
        values += model.profile.mean[:, None]
    values[columns], start = x, 0
    for chain in model.chains:
        raw = y = values[start : (start := start + len(chain.columns))]
        for step in chain.steps:
            y = step.for_rows(group).apply(y)
        y = np.array(y)
        for i, name in enumerate(chain.columns):
            if ties := Ties.of(chain, i, model.was_single[name]):
                ties.correct(raw[i], group, y[i])
        raw[:] = y
    return values[columns]


def _spread(profile: Profile, y: Floats) -> Floats:
    """The σ of the scaled training values, from the results `y` for their percentiles."""
    x = profile.percentiles
    # Each percentile stands for a hundredth of the values, but an extreme may be a lone outlier.
    weights = np.full(x.shape, 0.01)
    lone = np.minimum(1 / profile.count, 0.005)[:, None]
    weights[:, [0, -1]], weights[:, [1, -2]] = lone, 0.015 - lone
    centred = y - (weights * y).sum(axis=1, keepdims=True)
    estimate = np.hypot.reduce(np.sqrt(weights) * centred, axis=1)
    # Where the results lie on a line, the exact σ of the raw values gives theirs.
    rise = y[:, -1:] - y[:, :1]
    slope = rise / (x[:, -1:] - x[:, :1])
    linear = (np.abs(y[:, :1] + slope * (x - x[:, :1]) - y) <= 1e-9 * np.abs(rise)).all(axis=1)
    spread: Floats = np.where(linear, np.abs(slope[:, 0]) * profile.std, estimate)
    return np.where(np.ptp(y, axis=1) > 0, spread, 0)
