"""Steps that shift and divide."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featscale.arrays import Floats
from featscale.stats.moments import negligible
from featscale.stats.need import Fit
from featscale.stats.training import Training
from featscale.steps.base import Step


@dataclass(frozen=True, eq=False)
class Standard(Step):
    mean: Floats
    std: Floats
    divisors = ("std",)
    standardises = True

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        correction = np.sqrt(m.count / np.maximum(m.count - 1, 1)) if "sample" in args else 1.0
        return cls(m.mean, data.divisor(m.std * correction))

    @classmethod
    def takes_weights(cls, *args: Any) -> bool:
        # There is no one answer to what n − 1 is under weights.
        return "sample" not in args

    def apply(self, x: Floats) -> Floats:
        return (x - self.mean) / self.std

    def invert(self, y: Floats) -> Floats:
        return y * self.std + self.mean


@dataclass(frozen=True, eq=False)
class MinMax(Step):
    min: Floats
    range: Floats
    lo: float = 0.0
    hi: float = 1.0
    # The same line as scikit-learn computes it, for where its rounding must be matched.
    factor: Floats | None = None
    offset: Floats | None = None
    defaults = (lo, hi)
    divisors = ("range",)

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        return cls(m.min, data.divisor(m.max - m.min), *args)

    def apply(self, x: Floats) -> Floats:
        if self.factor is not None and self.offset is not None:
            return x * self.factor + self.offset
        share = (x - self.min) / self.range
        if (self.lo, self.hi) == (0, 1):
            return share
        # The formula can round to either side of HI.
        y = self.lo + (self.hi - self.lo) * share
        return np.where(share == 1, self.hi, np.where(share < 1, np.minimum(y, self.hi), y))

    def invert(self, y: Floats) -> Floats:
        if self.factor is not None and self.offset is not None:
            return (y - self.offset) / self.factor
        return (y - self.lo) / (self.hi - self.lo) * self.range + self.min

    def damage(self) -> str | None:
        if (self.factor is None) != (self.offset is None):
            return "minmax has only one of factor and offset"
        if self.factor is not None and not (self.factor > 0).all():
            return "factor is not positive"
        return super().damage()


@dataclass(frozen=True, eq=False)
class Bounds(Step):
    min: float
    max: float

    def apply(self, x: Floats) -> Floats:
        return (x - self.min) / (self.max - self.min)

    def invert(self, y: Floats) -> Floats:
        return y * (self.max - self.min) + self.min

    def limits(self) -> tuple[float, float]:
        return self.min, self.max


@dataclass(frozen=True, eq=False)
class Robust(Step):
    median: Floats
    iqr: Floats
    defaults = (25, 75)
    divisors = ("iqr",)
    rereads = True

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        median, low, high = yield from data.percentiles(50, *(args or cls.defaults))
        flat, data.cause = negligible(low, high) | data.constant, "the IQR is 0"
        return cls(median, data.divisor(high - low, flat))

    def apply(self, x: Floats) -> Floats:
        return (x - self.median) / self.iqr

    def invert(self, y: Floats) -> Floats:
        return y * self.iqr + self.median


@dataclass(frozen=True, eq=False)
class MeanNorm(Step):
    mean: Floats
    range: Floats
    divisors = ("range",)

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        return cls(m.mean, data.divisor(m.max - m.min))

    def apply(self, x: Floats) -> Floats:
        return (x - self.mean) / self.range

    def invert(self, y: Floats) -> Floats:
        return y * self.range + self.mean


@dataclass(frozen=True, eq=False)
class Divide(Step):
    """The steps that do not centre, and so keep zeros and signs."""

    divisor: Floats
    divisors = ("divisor",)

    def apply(self, x: Floats) -> Floats:
        return x / self.divisor

    def invert(self, y: Floats) -> Floats:
        return y * self.divisor


class MaxAbs(Divide):
    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        largest = np.maximum(m.max, -m.min)
        return cls(data.divisor(largest, flat=largest == 0))


class DivStd(Divide):
    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        return cls(data.divisor(m.std))

    @classmethod
    def takes_weights(cls, *args: Any) -> bool:
        return True


class DivRange(Divide):
    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        return cls(data.divisor(m.max - m.min))


class Decimal(Divide):
    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        # Compared with the powers themselves, because log10 misjudges values next to one.
        powers = np.array([float(f"1e{j}") for j in range(310)] + [np.nan])
        largest = np.maximum(m.max, -m.min)
        return cls(powers[np.searchsorted(powers[:-1], largest, "right")])
