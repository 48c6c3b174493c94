"""Box-Cox and Yeo-Johnson.

The textbook forms overflow or cancel for data as ordinary as years (2020^220). Both are computed
here relative to a pivot in the middle of the data, which changes the result only by a shift and a
factor, and the final standard score removes those.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from featscale.stats.moments import Moments, MomentsNeed, MomentsPart
from featscale.stats.need import Fit, Floats, Groups, Ints, Mask, answer, slabs
from featscale.stats.training import Training
from featscale.steps.base import Step, divisor

# Changes in λ are measured against the spread of the logarithms.
_PROBE = 1e-4
_TOLERANCE = 1e-4
_MOST_PASSES = 100


def _bend(rate: Floats, u: Floats) -> Floats:
    """(exp(rate × u) − 1) / rate, and its limit u where the rate is 0."""
    y = np.expm1(rate * u) / divisor(rate)
    return np.where(rate == 0, u, y) if (rate == 0).any() else y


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

    def bend(self, u: Floats) -> Floats:
        return _bend(self.lambda_, u)

    def unbend(self, y: Floats) -> Floats:
        return _unbend(self.lambda_, y)

    def apply(self, x: Floats) -> Floats:
        return (self.bend(self.log(x)) - self.mean) / self.std

    def invert(self, y: Floats) -> Floats:
        return self.unlog(self.unbend(y * self.std + self.mean))

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        constant = m.min == m.max
        pivot, safe = cls.centre(m.min, m.max)
        pivot = np.where(constant, m.min, pivot)
        step = cls(safe, pivot, np.zeros_like(pivot), np.ones_like(pivot))
        everything = np.arange(len(pivot))

        # With the geometric mean as pivot, the powers stay small near the best λ.
        survey = _measure(step, everything, [], logs=True)
        (logs,) = (yield from survey) if data.sample is None else answer(survey, data.sample)
        moved = (pivot != 0) & (logs.std > 0)
        step = replace(step, pivot=np.where(moved, step.unlog(logs.mean), pivot))
        widest = step.log(m.max) - step.log(m.min)
        unit = 1 / np.where(logs.std > 0, logs.std, widest)

        varied = (m.min < m.max) & np.isfinite(unit)
        if data.sample is not None:
            step = answer(_search(step, safe, unit, varied & (logs.std > 0)), data.sample)
        step = yield from _search(step, safe, unit, varied)
        step = replace(step, lambda_=np.where(varied, step.lambda_, 1.0))

        (bent,) = yield from _measure(step, everything, [step.lambda_], logs=False)
        # At λ = 1, this divisor leaves x less the constant.
        std = np.where(constant, 1 / (cls.shift + np.abs(step.pivot)), divisor(bent.std))
        return replace(step, mean=bent.mean, std=std)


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
        across = self._across(x, 0.0) & (self.pivot != 0)
        if across.any():
            return np.where(across, np.copysign(np.log1p(np.abs(x)), x) - self._origin, u)
        return u

    def unlog(self, u: Floats) -> Floats:
        signed = u + self._origin
        return np.copysign(np.expm1(np.abs(signed)), signed)

    def bend(self, u: Floats) -> Floats:
        origin, near = self._origin, self._rate(self.pivot < 0)
        across = self._across(u, -origin)
        if not across.any():
            return _bend(near, u)
        far = _bend(self._rate(self.pivot >= 0), u + origin)
        return np.where(across, far * np.exp(-near * origin) + _bend(near, -origin), _bend(near, u))

    def unbend(self, y: Floats) -> Floats:
        origin, near = self._origin, self._rate(self.pivot < 0)
        at_zero = _bend(near, -origin)
        far = _unbend(self._rate(self.pivot >= 0), (y - at_zero) * np.exp(near * origin))
        return np.where(self._across(y, at_zero), far - origin, _unbend(near, y))


@dataclass(frozen=True)
class _Bent:
    """Moments of some columns at each of some λ, after those of their logarithms if asked."""

    step: Power
    columns: Ints
    lambdas: list[Floats]
    logs: bool

    def summarise(self, x: Floats, groups: Groups) -> MomentsPart:
        need, group = MomentsNeed(), groups.of_row
        tables: list[list[Floats]] = []
        for slab in slabs(x[: len(self.columns)]):
            columns = self.columns[slab]
            step = self.step.take(columns).for_rows(group)
            u = step.log(x[columns])
            rates = (rate[columns].take(group, axis=1) for rate in self.lambdas)
            views = [u] * self.logs + [replace(step, lambda_=rate).bend(u) for rate in rates]
            tables.append([need.summarise(view, groups)[0] for view in views])
        table = np.concatenate([part for view in zip(*tables, strict=True) for part in view], 1)
        return table, groups.ids, groups.count

    def merge(self, total: Moments | None, part: MomentsPart) -> Moments:
        return MomentsNeed().merge(total, part)


def _measure(step: Power, columns: Ints, lambdas: list[Floats], logs: bool) -> Fit[list[Moments]]:
    total = yield _Bent(step, columns, lambdas, logs)
    tables = np.full((logs + len(lambdas), 6, *step.pivot.shape), np.nan)
    tables[:, :, columns] = np.split(total.table, len(tables), axis=1)
    return [Moments(table) for table in tables]


def _search(step: Power, safe: Floats, unit: Floats, active: Mask) -> Fit[Any]:
    """Minimise log σ(λ) − λ × mean(log), the negative log-likelihood, by guarded Newton steps."""
    low, high = np.full(unit.shape, -np.inf), np.full(unit.shape, np.inf)
    active = active.copy()
    for _ in range(_MOST_PASSES):
        if not active.any():
            break
        now, probe = step.lambda_, _PROBE * unit
        columns = np.flatnonzero(active.any(axis=1))
        logs, *bent = yield from _measure(step, columns, [now - probe, now, now + probe], logs=True)
        left, right = np.log(bent[0].std / bent[1].std), np.log(bent[2].std / bent[1].std)
        slope, curvature = (right - left) / 2 - probe * logs.mean, right + left

        # The function is convex, so the slope's sign brackets the minimum. Overflow means too far.
        too_high = np.where(np.isfinite(slope), slope > 0, now > safe)
        low, high = np.where(too_high, low, now), np.where(too_high, now, high)
        reach = 2 * unit + 2 * np.abs(now - safe)
        newton = now - np.clip(probe * (slope / curvature), -reach, reach)
        fallback = np.where(
            np.isfinite(high - low), low / 2 + high / 2, now + np.where(too_high, -reach, reach)
        )
        trusted = (curvature > 0) & (low <= newton) & (newton <= high)
        best = np.where(trusted, newton, fallback)
        step = replace(step, lambda_=np.where(active, best, now))

        # The sample's spread can be far from the whole's. Only a probe of the right size counts.
        calibrated = np.abs(np.log(unit * logs.std)) < 1
        unit = np.where(calibrated | ~(logs.std > 0), unit, 1 / logs.std)
        low, high = np.where(calibrated, low, -np.inf), np.where(calibrated, high, np.inf)
        active &= ~calibrated | (np.abs(best - now) > np.where(trusted, _TOLERANCE, 1e-8) * unit)
    return step
