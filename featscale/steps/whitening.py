"""ZCA whitening: the smallest change that leaves columns uncorrelated, with unit variance."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featscale.arrays import Floats, Ints, Mask
from featscale.errors import FeatscaleError, over_limit
from featscale.stats.moments import Moments
from featscale.stats.need import Fit, Groups
from featscale.stats.ragged import Ragged
from featscale.stats.training import Training
from featscale.steps.base import Step, divisor

MOST_GROUP_ENTRIES = 5_000_000
# A direction whose share of the correlations is below this has only rounding for a variance.
_NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class _Correlations:
    """Groups × columns × columns."""

    moments: Moments

    def summarise(self, x: Floats, groups: Groups) -> tuple[Ints, Floats]:
        m, group = self.moments, groups.of_row
        # The mean's two parts are taken off in turn, so that a large one blurs no small spread.
        z = (x - m.table[3][:, group] - m.table[4][:, group]) / divisor(m.std)[:, group]
        z *= np.sqrt((1 if groups.weights is None else groups.weights) / m.count[0, group])
        if len(groups.ids) == 1:
            return groups.ids, (z @ z.T)[None]
        return groups.ids, np.stack([groups.reduce(np.add, z * column) for column in z]).T

    def merge(self, total: Floats | None, part: tuple[Ints, Floats]) -> Floats:
        columns, groups = self.moments.count.shape
        total = np.zeros((groups, columns, columns)) if total is None else total
        total[part[0]] += part[1]
        return total


def _roots(correlations: Floats, std: Floats, varied: Mask) -> tuple[Floats, int]:
    """The covariance to the powers −1/2 and 1/2, and the number of directions that vary.

    The covariance itself is never formed, because beside a column in billions its eigenvalues
    would lose one in thousandths. The correlations whiten at any scale, and Jacobi's SVD gives
    the turn that makes the result symmetric.
    """
    from scipy.linalg.lapack import dgejsv

    roots, inner = np.stack([np.eye(len(std))] * 2), np.ix_(varied, varied)
    if not varied.any():
        return roots, 0
    shares, directions = np.linalg.eigh(correlations[inner])
    real = shares > _NO_VARIANCE * shares[-1]
    factor = std[varied, None] * directions[:, real] * np.sqrt(shares[real])
    undoing = (directions[:, real] / np.sqrt(shares[real])).T / std[varied]
    # The options ask for accuracy under any scaling of the rows, and for all the left vectors.
    sizes, left, right, *_, failed = dgejsv(factor, joba=2, jobu=1, jobv=0, jobr=0, jobt=0, jobp=0)
    if failed:
        raise FeatscaleError("zca found no whitening for these columns", "Try standard+zca.")
    turn, flat = left[:, : len(sizes)] @ right.T, left[:, len(sizes) :] @ left[:, len(sizes) :].T
    roots[0][inner] = turn @ (undoing - undoing @ flat) + flat
    roots[1][inner] = factor @ turn.T + flat
    return roots, len(sizes)


def _times(matrix: Ragged, x: Floats) -> Floats:
    if matrix.starts.shape[1] == 1:
        y: Floats = matrix.flat[matrix.starts + np.arange(len(x))] @ x
        return y
    return _times_in_order(matrix, x)


def _times_in_order(matrix: Ragged, x: Floats) -> Floats:
    """BLAS is many times faster, but the order of its sums depends on the other rows."""
    y = np.zeros(x.shape)
    for position, column in enumerate(x):
        y += matrix.flat[position:].take(matrix.starts) * column
    return y


@dataclass(frozen=True, eq=False)
class Zca(Step):
    mean: Floats
    # Each column's row of the matrix that whitens, and of the one that undoes it.
    matrix: Ragged
    inverse: Ragged

    domain = "a value in every cell"
    advice = "Fill the gaps first, as in fill:median+zca."
    by_row = True
    most_columns = 1000
    rereads = True

    @staticmethod
    def outside(x: Floats) -> Mask:
        return np.isnan(x)

    @classmethod
    def takes_weights(cls, *args: Any) -> bool:
        return True

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        columns, groups = m.count.shape
        if (entries := (groups - 1) * columns**2) > MOST_GROUP_ENTRIES:
            raise over_limit(entries, MOST_GROUP_ENTRIES, "groups × columns × columns for zca")
        correlations = yield _Correlations(m)
        data.flat = data.constant
        varied = (m.count > 0) & ~data.flat
        roots, ranks = zip(*map(_roots, correlations, m.std.T, varied.T, strict=True), strict=True)
        text = "a direction without variance, such as a sum of other columns, is left unscaled"
        data.remarks.append((text, varied & (np.array(ranks) < varied.sum(axis=0))))
        sizes = np.full(m.count.shape, columns)
        matrix, inverse = (Ragged.of(root.ravel(), sizes) for root in np.stack(roots, axis=2))
        return cls(m.mean, matrix, inverse)

    def borrow(self, ungrouped: Self, flat: Mask) -> Self:
        """A constant column stands alone in the matrix, so it is divided by the ungrouped σ."""
        std: Any = np.hypot.reduce(ungrouped.inverse.padded(), axis=1, initial=0)
        columns = np.nonzero(flat)[0]
        matrix, inverse = self.matrix.flat.copy(), self.inverse.flat.copy()
        diagonal = self.matrix.starts[flat] + columns
        matrix[diagonal], inverse[diagonal] = 1 / std[columns], std[columns]
        sizes = self.matrix.sizes
        return replace(self, matrix=Ragged.of(matrix, sizes), inverse=Ragged.of(inverse, sizes))

    def apply(self, x: Floats) -> Floats:
        return _times(self.matrix, x - self.mean)

    def apply_alike(self, x: Floats) -> Floats:
        return _times_in_order(self.matrix, x - self.mean)

    def invert(self, y: Floats) -> Floats:
        return _times(self.inverse, y) + self.mean

    def damage(self) -> str | None:
        square = all((each.sizes == len(self.mean)).all() for each in (self.matrix, self.inverse))
        return None if square else "a matrix of zca is not square"
