"""The method table."""

from dataclasses import dataclass

from featscale.steps import functions, linear, lossy, norms, power, quantile, squashing, whitening
from featscale.steps.base import Step


@dataclass(frozen=True)
class Method:
    # How it is written. Capitals stand for numbers, brackets for what may be left out.
    usage: str
    step: type[Step]
    summary: str

    @property
    def name(self) -> str:
        return self.usage.replace("[", ":").partition(":")[0]


METHODS = {
    method.name: method
    for method in [
        Method("standard[:sample]", linear.Standard, "(x - mean) / std; alias zscore"),
        Method("minmax[:LO:HI]", linear.MinMax, "training range to LO..HI, default 0..1"),
        Method("bounds:MIN:MAX", linear.Bounds, "(x - MIN) / (MAX - MIN)"),
        Method("robust[:QLO:QHI]", linear.Robust, "(x - median) / IQR, default 25 and 75"),
        Method("maxabs", linear.MaxAbs, "x / max|x|"),
        Method("meannorm", linear.MeanNorm, "(x - mean) / (max - min)"),
        Method("divstd", linear.DivStd, "x / std"),
        Method("divrange", linear.DivRange, "x / (max - min)"),
        Method("decimal", linear.Decimal, "x / 10^j, so that max|x| < 1"),
        Method("tanh", squashing.Tanh, "(tanh(0.01 z) + 1) / 2 of the standard score z"),
        Method("logistic", squashing.Logistic, "1 / (1 + exp(-z))"),
        Method("squash", squashing.Squash, "the robust score, eased into -3..3"),
        Method("log", functions.Log, "natural logarithm, x > 0"),
        Method("log1p", functions.Log1p, "log(1 + x), x > -1"),
        Method("sqrt", functions.Sqrt, "square root, x >= 0"),
        Method("cbrt", functions.Cbrt, "cube root"),
        Method("asinh", functions.Asinh, "like log, for either sign"),
        Method("yeojohnson", power.YeoJohnson, "fitted power transform, then standard"),
        Method("boxcox", power.BoxCox, "the same for x > 0"),
        Method("quantile[:normal]", quantile.Quantile, "rank in 0..1, or its normal score"),
        Method("winsorize[:QLO:QHI]", lossy.Winsorize, "clip to percentiles, default 1 and 99"),
        Method("fill:mean|median|NUMBER", lossy.Fill, "fill missing values"),
        Method("zca", whitening.Zca, "centre, and remove the correlations between the columns"),
        Method("l1", norms.L1, "each row over its sum of absolute values"),
        Method("l2", norms.L2, "each row over its length"),
        Method("linf", norms.LInf, "each row over its largest absolute value"),
    ]
}

ALIASES = {"zscore": "standard"}

AMBIGUOUS = {
    "normalize": "minmax (into 0..1), standard (mean 0, std 1) or l2 (rows of length 1)",
    "normalise": "minmax (into 0..1), standard (mean 0, std 1) or l2 (rows of length 1)",
    "std": "standard (centre, then divide by std) or divstd (only divide)",
}

# These are no steps. The first may end a chain, and the second stands alone.
AUTO = "auto"
NONE = "none"
