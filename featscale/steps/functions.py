"""Fixed functions, which have nothing to learn."""

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.steps.base import Step


class Log(Step):
    domain = "x > 0"

    @staticmethod
    def outside(x: Floats) -> Mask:
        return x <= 0

    def apply(self, x: Floats) -> Floats:
        return np.log(x)

    def invert(self, y: Floats) -> Floats:
        return np.exp(y)


class Log1p(Step):
    domain = "x > -1"

    @staticmethod
    def outside(x: Floats) -> Mask:
        return x <= -1

    def apply(self, x: Floats) -> Floats:
        return np.log1p(x)

    def invert(self, y: Floats) -> Floats:
        return np.expm1(y)


class Sqrt(Step):
    domain = "x >= 0"

    @staticmethod
    def outside(x: Floats) -> Mask:
        return x < 0

    def apply(self, x: Floats) -> Floats:
        return np.sqrt(x)

    def invert(self, y: Floats) -> Floats:
        # Squaring a negative prediction would turn the lowest into a high one.
        return np.square(np.where(y < 0, 0.0, y))


class Cbrt(Step):
    def apply(self, x: Floats) -> Floats:
        return np.cbrt(x)

    def invert(self, y: Floats) -> Floats:
        return y * y * y


class Asinh(Step):
    def apply(self, x: Floats) -> Floats:
        return np.arcsinh(x)

    def invert(self, y: Floats) -> Floats:
        return np.sinh(y)
