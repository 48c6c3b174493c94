"""Finding the λ of a power transform by maximum likelihood, on all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from featscale.arrays import Floats, Mask, slabs
from featscale.stats.moments import Moments, MomentsNeed, MomentsPart, finish, sums
from featscale.stats.need import Fit, Groups, Only, columns_per_pass
from featscale.steps.base import Step

# Changes in λ are measured against the spread of the logarithms.
_PROBE = 1e-4
_MOST_PASSES = 100


@dataclass(frozen=True, eq=False)
class Family(Step):
    """A transform of logarithms that depends on λ, followed by a standard score."""

    lambda_: Floats
    pivot: Floats
    mean: Floats
    std: Floats

    def log(self, x: Floats) -> Floats:
        """The signed logarithm of x, less the pivot's."""
        raise NotImplementedError

    def bender(self, u: Floats) -> Callable[[Floats], Floats]:
        """The power transform of these logarithms, as a function of λ."""
        raise NotImplementedError


@dataclass(frozen=True)
class _Bent:
    """Moments of each column at each of some λ. None stands for the logarithms themselves."""

    step: Family
    lambdas: Sequence[Floats | None]
    # The groups that are still wanted, which towards the end of a search are few.
    wanted: Mask

    def summarise(self, x: Floats, groups: Groups) -> MomentsPart:
        wanted = self.wanted[groups.ids]
        wanted[0] = True  # A summary needs a row.
        if not wanted.all():
            x = x.compress(groups.spread(wanted), axis=1)
            groups = Groups.of(np.repeat(groups.ids, groups.sizes * wanted), groups.count)
        table = np.empty((6, len(self.lambdas), len(x), len(groups.ids)))
        group = groups.of_row
        for slab in slabs(x):
            step = self.step.take(slab).for_rows(group)
            u = step.log(x[slab])
            bend = step.bender(u)
            for view, power in enumerate(self.lambdas):
                bent = u if power is None else bend(power[slab][:, group])
                table[:, view, slab] = finish([sums(bent, groups)], groups)[0]
        return table.reshape(6, -1, len(groups.ids)), groups.ids, groups.count

    def merge(self, total: Moments | None, part: MomentsPart) -> Moments:
        return MomentsNeed().merge(total, part)


class Spread(NamedTuple):
    mean: Floats
    std: Floats


def measure(step: Family, wanted: Mask, *lambdas: Floats | None) -> Fit[list[Spread]]:
    """The results hold only in the columns × groups `wanted`."""
    found = np.full((len(lambdas), 2, *wanted.shape), np.nan)
    every, width = np.flatnonzero(wanted.any(axis=1)), columns_per_pass(wanted.shape[1])
    for columns in (every[start : start + width] for start in range(0, len(every), width)):
        own = [None if power is None else power[columns] for power in lambdas]
        total = yield Only(columns, _Bent(step.take(columns), own, wanted[columns].any(axis=0)))
        found[:, 0, columns] = np.split(total.mean, len(lambdas))
        found[:, 1, columns] = np.split(total.std, len(lambdas))
        del total
    return [Spread(*pair) for pair in found]


def search[P: Family](step: P, safe: Floats, unit: Floats, active: Mask) -> Fit[P]:
    """Minimise log σ(λ) − λ × mean(log), the negative log-likelihood, by guarded Newton steps.

    Where it settles, the result has the mean and σ at that λ.
    """
    unbounded = np.full(unit.shape, np.inf)
    state, logs = _Bracket(step, safe, unit, active, -unbounded, unbounded), None
    for _ in range(_MOST_PASSES):
        if not state.active.any():
            break
        now, probe = state.step.lambda_, _PROBE * state.unit
        lambdas = [now - probe, now, now + probe, *([] if logs else [None])]
        found = yield from measure(state.step, state.active, *lambdas)
        logs = logs or Spread(*map(np.copy, found.pop()))
        state = state.narrowed(logs, *found)
        del found
    return state.step


@dataclass(frozen=True)
class _Bracket[P: Family]:
    """The search so far. The best λ lies between `low` and `high`."""

    step: P
    safe: Floats
    unit: Floats
    active: Mask
    low: Floats
    high: Floats

    def narrowed(self, logs: Spread, left: Spread, middle: Spread, right: Spread) -> _Bracket[P]:
        step, safe, unit, active = self.step, self.safe, self.unit, self.active
        now, probe = step.lambda_, _PROBE * unit
        down, up = np.log(left.std / middle.std), np.log(right.std / middle.std)
        slope, curvature = (up - down) / 2 - probe * logs.mean, up + down
        # The function is convex, so the slope's sign brackets the minimum. Overflow means too far.
        too_high = np.where(np.isfinite(slope), slope > 0, now > safe)
        low, high = np.where(too_high, self.low, now), np.where(too_high, now, self.high)
        reach = 2 * unit + 2 * np.abs(now - safe)
        newton = now - np.clip(probe * (slope / curvature), -reach, reach)
        outward = now + np.where(too_high, -reach, reach)
        fallback = np.where(np.isfinite(high - low), low / 2 + high / 2, outward)
        trusted = (curvature > 0) & (low <= newton) & (newton <= high)
        best = np.where(active, np.where(trusted, newton, fallback), now)
        # The sample's spread can be far from the whole's. Only a probe of the right size counts.
        calibrated = ~(np.abs(np.log(unit * logs.std)) > 1) | (logs.std == 0)
        settled = active & calibrated & (np.abs(best - now) <= np.where(trusted, 2, 1e-4) * probe)
        unit = np.where(calibrated, unit, 1 / logs.std)
        low, high = np.where(calibrated, low, -np.inf), np.where(calibrated, high, np.inf)
        # So close to three measured points, a parabola through them saves a pass.
        t = (best - now) / probe
        mean, std = (
            b + t * (c - a) / 2 + t * t * ((c - b) + (a - b)) / 2
            for a, b, c in zip(left, middle, right, strict=True)
        )
        mean, std = np.where(settled, mean, step.mean), np.where(settled, std, step.std)
        step = replace(step, lambda_=best, mean=mean, std=std)
        return _Bracket(step, safe, unit, active & ~settled, low, high)
