"""The rule behind `-m auto` and the suggestions of `inspect`. `benchmarks/auto.py` scores it."""

from featscale.stats.moments import negligible
from featscale.stats.shape import Shape


def suggest(shape: Shape, column: int) -> tuple[str, str]:
    """A chain for the column, and the reason.

    asinh is nearly linear over the bulk and logarithmic in the tails. Unlike a power or a squash,
    it has no limit for far values to merge at. The step before it removes the column's unit, and
    the step after it gives the column the same weight in a distance as every other.
    """
    skew, far = abs(shape.skew[column]), shape.far_outliers[column]
    if negligible(shape.q1[column], shape.q3[column]):
        if skew >= 2:
            return "standard+asinh+standard", "mostly one value, with a tail"
        return "standard", "mostly one value"
    # Skew alone is no tail: a rating from 1 to 5 can have plenty.
    if far >= 0.01 or (far > 0 and skew >= 1.5):
        return "robust+asinh+standard", "a long tail"
    return "standard", "no long tail"
