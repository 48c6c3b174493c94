"""Box-Cox and Yeo-Johnson.

The textbook forms overflow or cancel for data as ordinary as years (2020^220). Both are computed
here relative to a pivot in the middle of the data, which changes the result only by a shift and a
factor, and the final standard score removes those.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.stats.need import Fit, answer
from featscale.stats.training import Training
from featscale.steps.base import divisor
from featscale.steps.likelihood import Family, measure, search


def _bend(rate: Floats, u: Floats) -> Floats:
    """(exp(rate × u) − 1) / rate, and its limit u where the rate is 0."""
    if (flat := rate == 0).any():
        return np.where(flat, u, np.expm1(rate * u) / divisor(rate))
    return np.expm1(rate * u) / rate


def _unbend(rate: Floats, y: Floats) -> Floats:
    # This close to the limit that the transform approaches, rounding has erased the value.
    return np.where(
        rate == 0, y, np.where(rate * y > -1 + 1e-11, np.log1p(rate * y) / rate, np.nan)
    )


def _log_ratio(gap: Floats, smaller: Floats) -> Floats:
    """log(a / b) from a − b and min(a, b), precise however close or distant the two are."""
    return np.copysign(np.log1p(np.abs(gap) / smaller), gap)


class Power(Family):
    divisors = ("std",)
    standardises = True
    rereads = True
    # What is added to |x| before its logarithm is taken.
    shift: ClassVar[float]

    @staticmethod
    def centre(low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """A pivot between the extremes, and a λ at which nothing overflows."""
        raise NotImplementedError

    def unlog(self, u: Floats) -> Floats:
        raise NotImplementedError

    def bender(self, u: Floats) -> Callable[[Floats], Floats]:
        return lambda power: _bend(power, u)

    def unbend(self, y: Floats) -> Floats:
        return _unbend(self.lambda_, y)

    def apply(self, x: Floats) -> Floats:
        return (self.bender(self.log(x))(self.lambda_) - self.mean) / self.std

    def invert(self, y: Floats) -> Floats:
        return self.unlog(self.unbend(y * self.std + self.mean))

    def borrow(self, ungrouped: Self, flat: Mask) -> Self:
        """The ungrouped transform, moved so that the constant, which is the pivot, becomes 0."""
        mean = ungrouped.bender(ungrouped.log(self.pivot))(ungrouped.lambda_)
        return self.where(flat, replace(ungrouped, mean=mean))

    def _at_geometric_mean(self, data: Training) -> Fit[tuple[Self, Floats, Mask]]:
        """With that pivot, the powers stay small near the best λ.

        Also returns the size of a step in λ, and where the logarithms were seen to vary.
        """
        m = yield from data.moments()
        survey = measure(self, m.count > 0, None)
        (logs,) = (yield from survey) if data.sample is None else answer(survey, data.sample)
        spread = logs.std > 0
        moved = (self.pivot != 0) & spread & ~data.constant
        step = replace(self, pivot=np.where(moved, self.unlog(logs.mean), self.pivot))
        return step, 1 / np.where(spread, logs.std, step.log(m.max) - step.log(m.min)), spread

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        data.flat = constant = data.constant
        pivot, safe = cls.centre(m.min, m.max)
        unknown = np.broadcast_to(np.nan, pivot.shape)
        step = cls(safe, np.where(constant, m.min, pivot), unknown, unknown)

        step, unit, spread = yield from step._at_geometric_mean(data)
        varied = (m.min < m.max) & ~constant & np.isfinite(unit)
        step = replace(step, lambda_=np.where(varied, safe, 1.0))
        if data.sample is not None:
            guess = answer(search(step, safe, unit, varied & spread), data.sample)
            step = replace(step, lambda_=guess.lambda_)
        step = yield from search(step, safe, unit, varied)

        unsettled = (m.min < m.max) & ~constant & np.isnan(step.std)
        (bent,) = yield from measure(step, unsettled, step.lambda_)
        # At λ = 1, this divisor leaves x less the constant.
        flat = 1 / (cls.shift + np.abs(step.pivot))
        mean = np.select([constant, unsettled], [0, bent.mean], step.mean)
        std = np.select([constant, unsettled], [flat, divisor(bent.std)], step.std)
        step = replace(step, mean=mean, std=std)
        lost = np.isnan(step.invert(step.apply(m.min)) + step.invert(step.apply(m.max)))
        text = "so skewed that its farthest values merge and have no inverse; try quantile or log"
        data.remarks.append((text, lost & varied))
        return step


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
