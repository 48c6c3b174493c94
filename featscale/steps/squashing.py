"""Steps that ease a score into a fixed interval."""

from typing import Any, Self

import numpy as np

from featscale.arrays import Floats
from featscale.stats.moments import negligible
from featscale.stats.need import Fit
from featscale.stats.training import Training
from featscale.steps.linear import Robust, Standard


class Tanh(Standard):
    def apply(self, x: Floats) -> Floats:
        y: Floats = 0.5 * (np.tanh(0.01 * super().apply(x)) + 1)
        return y

    def invert(self, y: Floats) -> Floats:
        return super().invert(np.arctanh(2 * y - 1) / 0.01)


class Logistic(Standard):
    def apply(self, x: Floats) -> Floats:
        # Past 700 the result is 0 or 1 to within 1e-304, and exp would overflow.
        z: Floats = np.clip(super().apply(x), -700, 700)
        y: Floats = 1 / (1 + np.exp(-z))
        return y

    def invert(self, y: Floats) -> Floats:
        return super().invert(np.log(y / (1 - y)))


class Squash(Robust):
    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        low, median, high = yield from data.percentiles(25, 50, 75)
        m = yield from data.moments()
        spread = np.where(negligible(low, high), (m.max - m.min) / 2, high - low)
        return cls(median, data.divisor(spread))

    def apply(self, x: Floats) -> Floats:
        # Past 1e9 the result is ±3 to the last bit, and a larger square could overflow.
        r = np.clip(super().apply(x), -1e9, 1e9)
        y: Floats = np.clip(r / np.sqrt(1 + np.square(r / 3)), -3, 3)
        return y

    def invert(self, y: Floats) -> Floats:
        return super().invert(3 * y / np.sqrt((3 - y) * (3 + y)))
