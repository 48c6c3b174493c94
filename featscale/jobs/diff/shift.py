"""How far ordinary values move when one model takes the place of another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featscale.apply.ties import Ties
from featscale.arrays import Floats, Ints, Mask
from featscale.model.chain import UNGROUPED, Chain
from featscale.model.model import Model
from featscale.model.profile import Profile
from featscale.steps.base import divisor

# The 1st and 99th percentiles of a normal curve, which stand in for those of a group.
_REACH = 2.326
_GROUP_PROBES = 25
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Side:
    """Some columns of a model."""

    model: Model
    columns: Ints

    def having(self, test: Callable[[Chain], bool]) -> Mask:
        chains = self.model.chains
        passed: Mask = np.repeat(list(map(test, chains)), [len(c.columns) for c in chains])
        return passed[self.columns]

    @cached_property
    def mixed(self) -> Mask:
        """Those whose results depend on the rest of the row."""
        return self.having(lambda chain: chain.by_row)

    @property
    def standardised(self) -> Mask:
        """Those whose last step was fitted to give them a σ of 1, which needs no estimate."""
        model = self.model
        pooled = np.isin(self.columns, model.positions(n for p in model.origin.shared for n in p))
        # One from scikit-learn may have been told not to divide.
        is_own = model.profile is not None
        return self.having(lambda chain: is_own and chain.steps[-1].standardises) & ~pooled

    @cached_property
    def _ties(self) -> dict[str, Ties | None]:
        return {
            name: Ties.of(chain, i, self.model.was_single[name])
            for chain in self.model.chains
            for i, name in enumerate(chain.columns)
        }

    def scale(self, x: Floats, groups: Ints) -> Floats:
        """`x` is columns × groups × values. Unlike `transform`, this gives NaN for a bad one."""
        model, group = self.model, groups if len(groups) == 1 else groups.repeat(x.shape[2])
        # A step such as zca needs whole rows, so the other columns stand at their means.
        values = np.zeros((len(model.columns), x[0].size))
        values += model.profile.mean[:, None] if model.profile else 0
        values[self.columns], start = x.reshape(len(x), -1), 0
        for chain in model.chains:
            raw = y = values[start : (start := start + len(chain.columns))]
            for step in chain.steps:
                y = step.for_rows(group).apply(y)
            y = np.array(y)
            for i, name in enumerate(chain.columns):
                if ties := self._ties[name]:
                    ties.correct(raw[i], group, y[i])
            raw[:] = y
        return values[self.columns].reshape(x.shape)

    def in_batches(self, count: int) -> Iterator[slice]:
        """Of `count` groups."""
        step = _CELLS_AT_ONCE // (_GROUP_PROBES * len(self.model.columns)) + 1
        return (slice(start, start + step) for start in range(0, count, step))


def shifts(
    old: Model, new: Model, columns: dict[str, str], groups: dict[int, int]
) -> dict[str, tuple[float, int]]:
    """For each column its largest shift, and the group in which that is.

    `columns` and `groups` lead from the old model's to the new one's. Group 0, the ungrouped fit,
    is among them only if no other is.
    """
    if not columns:
        return {}
    before = _Side(old, old.positions(columns))
    after = _Side(new, new.positions(columns.values()))
    if old.profile:
        profile = old.profile.take(before.columns)
    else:
        profile = new.profile_for("to measure a shift by").take(after.columns)
    mine, theirs = np.array(list(groups.items()), np.intp).T
    with np.errstate(all="ignore"):
        if mine.any():
            parts = (
                _moves(before, after, _group_probes(before, mine[s]), mine[s], theirs[s])
                for s in before.in_batches(len(mine))
            )
            moves = np.hstack(list(parts))
        else:
            moves = _moves(before, after, _probes(profile), UNGROUPED, UNGROUPED)
        grouped = mine.any() and old.grouping.moments is not None
        spread = _grouped_spread(before) if grouped else _spread(before, profile)
        table = moves / np.where(before.standardised, 1, divisor(np.nan_to_num(spread)))[:, None]
    found = zip(table.max(axis=1).tolist(), mine[table.argmax(axis=1)].tolist(), strict=True)
    return dict(zip(columns, found, strict=True))


def _moves(before: _Side, after: _Side, x: Floats, mine: Ints, theirs: Ints) -> Floats:
    """The furthest that a result moves, as columns × groups."""
    if (mixed := (before.mixed | after.mixed)[:, None, None]).any():
        x = _as_rows(x)
    old, new = before.scale(x, mine), after.scale(x, theirs)
    gaps = np.nan_to_num(np.abs(new - old), nan=np.inf, posinf=np.inf)
    # A row that was made up can lie outside the domain of both, and then shows nothing.
    gaps[mixed & np.isnan(old) & np.isnan(new)] = -1
    # The odd one lies so near the origin that any change turns it round.
    odd = mixed * (np.count_nonzero(gaps >= 0, axis=2, keepdims=True) // 50)
    furthest = np.take_along_axis(np.sort(gaps), -1 - odd, axis=2).clip(0)
    # What `fill` puts in place of a missing value can move too.
    missing = np.full_like(furthest, np.nan)
    filled = np.abs(after.scale(missing, theirs) - before.scale(missing, mine))
    moves: Floats = np.fmax(furthest, filled)[..., 0]
    return moves


def _as_rows(x: Floats) -> Floats:
    """A sidecar keeps no rows, so each column's values are shuffled to make some."""
    copies = min(max(_CELLS_AT_ONCE // x.size, 1), 10)
    return np.random.default_rng(0).permuted(np.tile(x, copies), axis=2)


def _probes(profile: Profile) -> Floats:
    """The 1st to 99th percentiles. Where those are all one value, the extremes join them."""
    x = profile.percentiles[:, 1:-1].copy()
    sparse = x[:, 0] == x[:, -1]
    x[sparse, 0], x[sparse, -1] = profile.min[sparse], profile.max[sparse]
    return x[:, None]


def _group_probes(side: _Side, groups: Ints) -> Floats:
    """A sidecar keeps no percentiles for a group."""
    low, high = _around_mean(side, groups, _REACH)
    # An end may be an extreme, whose rank any new row can change. Evenly spread values have their
    # 1st and 99th percentiles this far inside.
    grouping, cells = side.model.grouping, np.ix_(side.columns, groups)
    inset = (high - low) / 100
    low, high = np.clip([low, high], grouping.min[cells] + inset, grouping.max[cells] - inset)
    return np.linspace(low, high, _GROUP_PROBES, axis=-1)


def _around_mean(side: _Side, groups: Ints, reach: float) -> tuple[Floats, Floats]:
    """So many σ to each side, within the training range. Version 1 has only that range."""
    grouping, cells = side.model.grouping, np.ix_(side.columns, groups)
    low, high = grouping.min[cells], grouping.max[cells]
    if grouping.moments is not None:
        count, mean, std = (table[cells] for table in grouping.moments)
        width = np.where(count, reach * std, np.inf)
        low, high = np.clip([mean - width, mean + width], low, high)
    return low, high


def _spread(side: _Side, profile: Profile) -> Floats:
    """The σ of the scaled training values, as well as their percentiles show it."""
    x = profile.percentiles
    y = side.scale(x[:, None], UNGROUPED)[:, 0]
    # Each percentile stands for a hundredth of the values, but an extreme may be a lone outlier.
    weights = np.full(x.shape, 0.01)
    lone = np.minimum(1 / profile.count, 0.005)[:, None]
    weights[:, [0, -1]], weights[:, [1, -2]] = lone, 0.015 - lone
    spread = _pooled(weights, y, 0 * y)
    # Where the results lie on a line, the exact σ of the raw values gives theirs.
    rise = y[:, -1:] - y[:, :1]
    slope = rise / (x[:, -1:] - x[:, :1])
    linear = (np.abs(y[:, :1] + slope * (x - x[:, :1]) - y) <= 1e-9 * np.abs(rise)).all(axis=1)
    spread = np.where(linear, np.abs(slope[:, 0]) * profile.std, spread)
    spread[np.ptp(y, axis=1) == 0] = 0
    # What fills the gaps is output too.
    filled = side.scale(np.full((len(x), 1, 1), np.nan), UNGROUPED).ravel()
    counts = np.column_stack([profile.count, profile.missing])
    means = np.column_stack([(weights * (y - y[:, :1])).sum(axis=1), filled - y[:, 0]])
    whole = _pooled(counts / counts.sum(axis=1, keepdims=True), means, np.outer(spread, [1, 0]))
    spread = np.where(np.isfinite(whole), whole, spread)
    if side.mixed.any():
        rows = side.scale(_as_rows(_probes(profile)), UNGROUPED)[:, 0]
        spread[side.mixed] = rows.std(axis=1)[side.mixed]
    return spread


def _grouped_spread(side: _Side) -> Floats:
    """The same over all groups, each from its chain's slope around its mean."""
    assert side.model.grouping.moments is not None
    count, mean, std = side.model.grouping.moments[:, side.columns, 1:]
    groups, centres, spreads = np.arange(count.shape[1]) + 1, [], []
    for s in side.in_batches(len(groups)):
        # Only halfway to a near end, where a logarithm of skewed values is far steeper than usual.
        low, high = _around_mean(side, groups[s], 2)
        low, high = (low + mean[:, s]) / 2, (high + mean[:, s]) / 2
        y = side.scale(np.stack([low, mean[:, s], high], axis=-1), groups[s])
        centres.append(y[..., 1])
        spreads.append(np.abs(y[..., 2] - y[..., 0]) * (std[:, s] / (high - low)))
    known = (np.nan_to_num(np.hstack(parts)) for parts in (centres, spreads))
    spread = _pooled(count / count.sum(axis=1, keepdims=True), *known)
    # No slope shows the spread of ranks, or of a step that mixes columns. The ungrouped fit's does.
    unclear = side.mixed | side.having(lambda chain: chain.jumps)
    if not unclear.any():
        return spread
    assert side.model.profile is not None
    return np.where(unclear, _spread(side, side.model.profile.take(side.columns)), spread)


def _pooled(shares: Floats, means: Floats, stds: Floats) -> Floats:
    """The σ of a mixture. `hypot` keeps the squares from overflowing."""
    gaps = means - means[:, :1]
    gaps -= (shares * gaps).sum(axis=1, keepdims=True)
    return np.asarray(np.hypot.reduce(np.sqrt(shares) * np.hypot(gaps, stds), axis=1))
