"""The rule behind `-m auto` and the suggestions of `inspect`."""

import math

from featscale.stats.shape import Shape

# A normal distribution's IQR, in standard deviations.
_NORMAL_IQR = 1.349


def _log(x: float) -> float:
    return math.copysign(math.log1p(abs(x)), x)


def suggest(shape: Shape, column: int) -> tuple[str, str]:
    """A chain for the column, and the reason."""
    q1, median, q3 = (float(q[column]) for q in (shape.q1, shape.median, shape.q3))
    skew, iqr = float(shape.skew[column]), q3 - q1
    if iqr > 0:
        # A few outliers also make the skew large. Real skew shows in the quartiles too.
        lean = ((q3 - median) - (median - q1)) / iqr
        if abs(skew) >= 1 and abs(lean) >= 0.1 and lean * skew > 0:
            # The power that tames the bulk would round a tail this long into one number.
            low, high, end = (
                _log(v) for v in (q1, q3, (shape.max if skew > 0 else shape.min)[column])
            )
            if abs(end - _log(median)) > 10 * (high - low):
                return "quantile:normal", "extreme skew"
            return "yeojohnson", "strong skew"
        if shape.far_outliers[column] >= 0.01 or shape.std[column] >= 2 * iqr / _NORMAL_IQR:
            return "robust", "heavy outliers"
        return "standard", "no strong skew or outliers"
    return "standard", "mostly one value"
