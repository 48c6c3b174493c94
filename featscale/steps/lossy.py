"""Steps that lose information. `inverse` passes over them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featscale.arrays import Floats
from featscale.stats.need import Fit
from featscale.stats.training import Training
from featscale.steps.base import Step
from featscale.values.precision import ROUNDING


class Lossy(Step):
    rereads = True

    def invert(self, y: Floats) -> Floats:
        return y


@dataclass(frozen=True, eq=False)
class Winsorize(Lossy):
    low: Floats
    high: Floats
    # Values this close to an end are put on it, as scikit-learn does before a normal score.
    margin: Floats | None = None
    defaults = (1, 99)

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        low, high = yield from data.percentiles(*(args or cls.defaults))
        return cls(low, high)

    def apply(self, x: Floats) -> Floats:
        if self.margin is None:
            return np.clip(x, self.low, self.high)
        capped = np.where(x + self.margin > self.high, self.high, x)
        return np.where(x - self.margin < self.low, self.low, capped)


@dataclass(frozen=True, eq=False)
class Fill(Lossy):
    value: Floats

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        if args[0] == "median":
            (value,) = yield from data.percentiles(50)
        elif args[0] == "mean":
            # That of centred values is only rounding, which a norm would take for a direction.
            value = np.where(np.abs(m.mean) < 10 * ROUNDING * m.std, 0, m.mean)
        else:
            value = np.full(m.count.shape, args[0])
        data.was_constant = data.constant & (np.abs(value - m.mean) <= m.max - m.min)
        return cls(value)

    @classmethod
    def takes_weights(cls, *args: Any) -> bool:
        return "median" not in args

    def apply(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.value, x)
