"""The method table."""

from dataclasses import dataclass

from featscale.steps import functions, linear, lossy, norms, power, quantile, squashing, whitening
from featscale.steps.base import Step


@dataclass(frozen=True)
class Method:
    # How it is written. Capitals stand for numbers, brackets for what may be left out.
    usage: str
    step: type[Step]
    # Only the common steps have one, and `--help` lists those first.
    summary: str = ""

    @property
    def name(self) -> str:
        return self.usage.replace("[", ":").partition(":")[0]


METHODS = {
    method.name: method
    for method in [
        Method("standard[:sample]", linear.Standard, "Mean 0 and standard deviation 1."),
        Method("minmax[:LO:HI]", linear.MinMax, "The training range becomes 0 to 1, or LO to HI."),
        Method("bounds:MIN:MAX", linear.Bounds),
        Method("robust[:QLO:QHI]", linear.Robust, "(x - median) / IQR, which resists outliers."),
        Method("maxabs", linear.MaxAbs),
        Method("meannorm", linear.MeanNorm),
        Method("divstd", linear.DivStd),
        Method("divrange", linear.DivRange),
        Method("decimal", linear.Decimal),
        Method("tanh", squashing.Tanh),
        Method("logistic", squashing.Logistic),
        Method("squash", squashing.Squash),
        Method("log", functions.Log),
        Method("log1p", functions.Log1p, "log(1 + x), for amounts with a long tail."),
        Method("sqrt", functions.Sqrt),
        Method("cbrt", functions.Cbrt),
        Method("asinh", functions.Asinh),
        Method("yeojohnson", power.YeoJohnson, "A fitted power that removes skew, then standard."),
        Method("boxcox", power.BoxCox),
        Method("quantile[:normal]", quantile.Quantile, "The rank, 0 to 1, or its normal score."),
        Method("winsorize[:QLO:QHI]", lossy.Winsorize),
        Method("fill:mean|median|NUMBER", lossy.Fill, "Fills in missing values."),
        Method("zca", whitening.Zca),
        Method("l1", norms.L1),
        Method("l2", norms.L2),
        Method("linf", norms.LInf),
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
