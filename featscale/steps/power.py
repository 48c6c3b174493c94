"""Box-Cox and Yeo-Johnson.

The textbook forms overflow or cancel for data as ordinary as years (2020^220). Both are computed
here relative to a pivot in the middle of the data, which changes the result only by a shift and a
factor, and the final standard score removes those.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from featscale.stats.moments import Moments, MomentsNeed, MomentsPart, finish, sums
from featscale.stats.need import Fit, Floats, Groups, Ints, Mask, answer, slabs
from featscale.stats.training import Training
from featscale.steps.base import Step, divisor

# Changes in λ are measured against the spread of the logarithms.
_PROBE = 1e-4
_MOST_PASSES = 100

P = TypeVar("P", bound="Power")


def _bend(rate: Floats, u: Floats) -> Floats:
    """(exp(rate × u) − 1) / rate, and its limit u where the rate is 0."""
    if (flat := rate == 0).any():
        return np.where(flat, u, np.expm1(rate * u) / divisor(rate))
    return np.expm1(rate * u) / rate


def _unbend(rate: Floats, y: Floats) -> Floats:
    return np.where(rate == 0, y, np.log1p(rate * y) / rate)


def _log_ratio(gap: Floats, smaller: Floats) -> Floats:
    """log(a / b) from a − b and min(a, b), precise however close or distant the two are."""
    return np.copysign(np.log1p(np.abs(gap) / smaller), gap)


@dataclass(frozen=True, eq=False)
class Power(Step):
    lambda_: Floats
    pivot: Floats
    mean: Floats
    std: Floats
    divisors = ("std",)
    rereads = True
    # What is added to |x| before its logarithm is taken.
    shift: ClassVar[float]

    @staticmethod
    def centre(low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """A pivot between the extremes, and a λ at which nothing overflows."""
        raise NotImplementedError

    def log(self, x: Floats) -> Floats:
        """The signed logarithm of x, less the pivot's."""
        raise NotImplementedError

    def unlog(self, u: Floats) -> Floats:
        raise NotImplementedError

    def bender(self, u: Floats) -> Callable[[Floats], Floats]:
        """The power transform of these logarithms, as a function of λ."""
        return lambda power: _bend(power, u)

    def unbend(self, y: Floats) -> Floats:
        return _unbend(self.lambda_, y)

    def apply(self, x: Floats) -> Floats:
        return (self.bender(self.log(x))(self.lambda_) - self.mean) / self.std

    def invert(self, y: Floats) -> Floats:
        return self.unlog(self.unbend(y * self.std + self.mean))

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        constant = m.min == m.max
        pivot, safe = cls.centre(m.min, m.max)
        pivot = np.where(constant, m.min, pivot)
        unknown = np.full_like(pivot, np.nan)
        step = cls(safe, pivot, unknown, unknown)

        # With the geometric mean as pivot, the powers stay small near the best λ.
        survey = _measure(step, m.count > 0, None)
        (logs,) = (yield from survey) if data.sample is None else answer(survey, data.sample)
        moved = (pivot != 0) & (logs.std > 0)
        step = replace(step, pivot=np.where(moved, step.unlog(logs.mean), pivot))
        widest = step.log(m.max) - step.log(m.min)
        unit = 1 / np.where(logs.std > 0, logs.std, widest)

        varied = (m.min < m.max) & np.isfinite(unit)
        step = replace(step, lambda_=np.where(varied, safe, 1.0))
        if data.sample is not None:
            guess = answer(_search(step, safe, unit, varied & (logs.std > 0)), data.sample)
            step = replace(step, lambda_=guess.lambda_)
        step = yield from _search(step, safe, unit, varied)

        unsettled = (m.min < m.max) & np.isnan(step.std)
        (bent,) = yield from _measure(step, unsettled, step.lambda_)
        # At λ = 1, this divisor leaves x less the constant.
        flat = 1 / (cls.shift + np.abs(step.pivot))
        mean = np.select([constant, unsettled], [0, bent.mean], step.mean)
        std = np.select([constant, unsettled], [flat, divisor(bent.std)], step.std)
        return replace(step, mean=mean, std=std)


class BoxCox(Power):
    domain = "x > 0"
    shift = 0.0

    @staticmethod
    def outside(x: Floats) -> Mask:
        return x <= 0

    @staticmethod
    def centre(low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return np.sqrt(low) * np.sqrt(high), np.zeros_like(low)

    def log(self, x: Floats) -> Floats:
        u = _log_ratio(x - self.pivot, np.minimum(x, self.pivot))
        beyond = np.abs(u) > 700  # The ratio itself overflows.
        return np.where(beyond, np.log(x) - np.log(self.pivot), u) if beyond.any() else u

    def unlog(self, u: Floats) -> Floats:
        root = np.exp(u / 2)
        return np.where(np.isinf(u), np.nan, self.pivot * root * root)


class YeoJohnson(Power):
    """Box-Cox of 1 + x with λ above zero, and its mirror image with 2 − λ below."""

    shift = 1.0

    @staticmethod
    def centre(low: Floats, high: Floats) -> tuple[Floats, Floats]:
        middle = np.expm1((np.log1p(np.abs(low)) + np.log1p(np.abs(high))) / 2)
        sides = [low >= 0, high <= 0]
        return np.select(sides, [middle, -middle], 0.0), np.select(sides, [0.0, 2.0], 1.0)

    @property
    def _origin(self) -> Floats:
        """The pivot's signed logarithm."""
        return np.copysign(np.log1p(np.abs(self.pivot)), self.pivot)

    def _rate(self, negative: Mask) -> Floats:
        return np.where(negative, self.lambda_ - 2, self.lambda_)

    def _across(self, value: Floats, at_zero: Floats | float) -> Mask:
        """Where a value lies on the other side of zero from the pivot."""
        return np.not_equal(value < at_zero, self.pivot < 0)

    def log(self, x: Floats) -> Floats:
        u = _log_ratio(x - self.pivot, 1 + np.minimum(np.abs(x), np.abs(self.pivot)))
        if (self.pivot != 0).any() and (across := self._across(x, 0.0)).any():
            return np.where(across, np.copysign(np.log1p(np.abs(x)), x) - self._origin, u)
        return u

    def unlog(self, u: Floats) -> Floats:
        signed = u + self._origin
        return np.copysign(np.expm1(np.abs(signed)), signed)

    def bender(self, u: Floats) -> Callable[[Floats], Floats]:
        origin, near = self._origin, 2.0 * (self.pivot < 0)
        if not (self.pivot != 0).any():
            mirror = 2.0 * (u < 0)
            return lambda power: _bend(power - mirror, u)
        across = self._across(u, -origin)
        if not across.any():
            return lambda power: _bend(power - near, u)

        def bend(power: Floats) -> Floats:
            rate = power - near
            far = _bend(power - (2 - near), u + origin) * np.exp(-rate * origin)
            return np.where(across, far + _bend(rate, -origin), _bend(rate, u))

        return bend

    def unbend(self, y: Floats) -> Floats:
        origin, near = self._origin, self._rate(self.pivot < 0)
        at_zero = _bend(near, -origin)
        far = _unbend(self._rate(self.pivot >= 0), (y - at_zero) * np.exp(near * origin))
        return np.where(self._across(y, at_zero), far - origin, _unbend(near, y))


@dataclass(frozen=True)
class _Bent:
    """Moments of some columns at each of some λ. None stands for the logarithms themselves."""

    step: Power
    columns: Ints
    lambdas: Sequence[Floats | None]

    def summarise(self, x: Floats, groups: Groups) -> MomentsPart:
        pieces: list[list[list[Floats]]] = [[] for _ in self.lambdas]
        group, whole = groups.of_row, len(self.columns) == len(x)
        for slab in slabs(x[: len(self.columns)]):
            columns = slab if whole else self.columns[slab]
            step = self.step.take(columns).for_rows(group)
            u = step.log(x[columns])
            bend = step.bender(u)
            for view, power in zip(pieces, self.lambdas, strict=True):
                view.append(sums(u if power is None else bend(power[columns][:, group]), groups))
        return finish([piece for view in pieces for piece in view], groups)

    def merge(self, total: Moments | None, part: MomentsPart) -> Moments:
        return MomentsNeed().merge(total, part)


def _measure(step: Power, wanted: Mask, *lambdas: Floats | None) -> Fit[list[Moments]]:
    """NaN in the columns that have no group `wanted`."""
    tables = np.full((len(lambdas), 6, *wanted.shape), np.nan)
    if len(columns := np.flatnonzero(wanted.any(axis=1))):
        total = yield _Bent(step, columns, lambdas)
        tables[:, :, columns] = np.split(total.table, len(tables), axis=1)
    return [Moments(table) for table in tables]


def _search(step: P, safe: Floats, unit: Floats, active: Mask) -> Fit[P]:
    """Minimise log σ(λ) − λ × mean(log), the negative log-likelihood, by guarded Newton steps.

    Where it settles, the result has the mean and σ at that λ.
    """
    low, high = np.full(unit.shape, -np.inf), np.full(unit.shape, np.inf)
    active, logs = active.copy(), None
    for _ in range(_MOST_PASSES):
        if not active.any():
            break
        now, probe = step.lambda_, _PROBE * unit
        extra = [] if logs else [None]
        left, middle, right, *more = yield from _measure(
            step, active, now - probe, now, now + probe, *extra
        )
        logs = logs or more[0]
        down, up = np.log(left.std / middle.std), np.log(right.std / middle.std)
        slope, curvature = (up - down) / 2 - probe * logs.mean, up + down

        # The function is convex, so the slope's sign brackets the minimum. Overflow means too far.
        too_high = np.where(np.isfinite(slope), slope > 0, now > safe)
        low, high = np.where(too_high, low, now), np.where(too_high, now, high)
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
        active &= ~settled

        # So close to three measured points, a parabola through them saves a pass.
        t = (best - now) / probe
        mean, std = (
            b + t * (c - a) / 2 + t * t * ((c - b) + (a - b)) / 2
            for a, b, c in ((left.mean, middle.mean, right.mean), (left.std, middle.std, right.std))
        )
        mean, std = np.where(settled, mean, step.mean), np.where(settled, std, step.std)
        step = replace(step, lambda_=best, mean=mean, std=std)
    return step
