"""Steps that divide each row by its norm over the chain's columns."""

import numpy as np

from featscale.arrays import Floats
from featscale.steps.base import Step, divisor


class RowNorm(Step):
    by_row = True
    invertible = False
    keeps_constant = False

    @staticmethod
    def norm(sizes: Floats) -> Floats:
        """Each row's norm, from absolute values in which a missing cell is 0."""
        raise NotImplementedError

    def apply(self, x: Floats) -> Floats:
        # A power of two brings each row near 1 exactly, so no sum or square overflows or vanishes.
        sizes = np.fmax(np.abs(x), 0)
        exponent = -np.frexp(sizes.max(axis=0))[1]
        scaled: Floats = np.ldexp(x, exponent) / divisor(self.norm(np.ldexp(sizes, exponent)))
        return scaled


def _total(sizes: Floats) -> Floats:
    # Unlike `sum`, this adds in the same order for one row as for many.
    total: Floats = np.add.accumulate(sizes, axis=0)[-1]
    return total


class L1(RowNorm):
    @staticmethod
    def norm(sizes: Floats) -> Floats:
        return _total(sizes)


class L2(RowNorm):
    @staticmethod
    def norm(sizes: Floats) -> Floats:
        return np.sqrt(_total(np.square(sizes)))


class LInf(RowNorm):
    @staticmethod
    def norm(sizes: Floats) -> Floats:
        largest: Floats = sizes.max(axis=0)
        return largest
