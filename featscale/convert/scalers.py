"""Each scikit-learn scaler as steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import preprocessing

from featscale.arrays import Floats, Ints
from featscale.errors import FeatscaleError, quote
from featscale.model.chain import Chain
from featscale.stats.ragged import Ragged
from featscale.steps.base import Step
from featscale.steps.linear import DivStd, MaxAbs, MinMax, Robust, Standard
from featscale.steps.lossy import Winsorize
from featscale.steps.power import BoxCox, YeoJohnson
from featscale.steps.quantile import MOST_SEARCHED, Quantile
from featscale.steps.syntax import Call

Steps = list[tuple[Call, Step]]
# With normal output, scikit-learn puts a value this close to the first or last knot on that knot.
_MARGIN = 1e-7


@dataclass(frozen=True)
class Stage:
    """A scaler, and the chain that stands for it in its columns `positions`."""

    scaler: Any
    positions: Ints
    chain: Chain


def refusal(fitted: Any, why: str, hint: str = "") -> FeatscaleError:
    return FeatscaleError(f"{type(fitted).__name__} cannot be converted: {why}", hint)


def stage_of(scaler: Any, columns: tuple[str, ...], positions: Ints, followed: bool) -> Stage:
    """`followed` says that another scaler takes the results, and may magnify their last bit."""
    pairs = SCALERS[type(scaler)](scaler)
    if isinstance(first := pairs[0][1], MinMax) and not followed and _is_plain(scaler):
        pairs[0] = pairs[0][0], replace(first, factor=None, offset=None)
    steps = tuple(step.take(positions) for _, step in pairs)
    for step in steps:
        if not (finite := step.is_finite()).all():
            why = f"it has no finite parameters for column {quote(columns[finite.argmin()])}"
            raise refusal(scaler, why, "Were all of its training values missing?")
        if damage := step.damage():
            raise refusal(scaler, f"in {scaler!r}, {damage}")
    return Stage(scaler, positions, Chain(columns, tuple(call for call, _ in pairs), steps))


def training_range(scaler: Any, position: int) -> tuple[float, float]:
    """The extremes of a column's training values, or NaN if the scaler has not kept them."""
    if type(scaler) is preprocessing.MinMaxScaler:
        return scaler.data_min_[position], scaler.data_max_[position]
    if type(scaler) is preprocessing.QuantileTransformer:
        # With fewer rows than n_quantiles, there was no need for a subsample.
        every_row = scaler.subsample is None or scaler.n_quantiles_ < scaler.n_quantiles
        if every_row and not scaler.ignore_implicit_zeros:
            return scaler.quantiles_[0, position], scaler.quantiles_[-1, position]
    return np.nan, np.nan


def _table(scaler: Any, values: Any) -> Floats:
    """One value for each column, or one for all, as columns × the one group."""
    return np.full(scaler.n_features_in_, values, np.float64)[:, None]


def _clip(scaler: Any, low: Any, high: Any, margin: Floats | None = None) -> tuple[Call, Step]:
    step = Winsorize(_table(scaler, low), _table(scaler, high), margin)
    return Call("winsorize", (0.0, 100.0)), step


def _standard(scaler: Any) -> Steps:
    std = _table(scaler, scaler.scale_ if scaler.with_std else 1)
    if scaler.with_std and not scaler.with_mean:
        return [(Call("divstd", ()), DivStd(std))]
    mean = _table(scaler, scaler.mean_ if scaler.with_mean else 0)
    return [(Call("standard", ()), Standard(mean, std))]


def _minmax(scaler: Any) -> Steps:
    lo, hi = map(float, scaler.feature_range)
    spread = scaler.data_range_
    spread = np.where(spread < 10 * np.finfo(spread.dtype).eps, 1, spread)
    low, spread, factor, offset = (
        _table(scaler, values) for values in (scaler.data_min_, spread, scaler.scale_, scaler.min_)
    )
    call = Call("minmax", () if (lo, hi) == (0, 1) else (lo, hi))
    steps: Steps = [(call, MinMax(low, spread, lo, hi, factor, offset))]
    return [*steps, _clip(scaler, lo, hi)] if scaler.clip else steps


def _is_plain(scaler: Any) -> bool:
    """Whether x × scale_ + min_ rounds too little to be told from the formula of `minmax`."""
    return bool(scaler.min_.dtype == np.float64 and not (np.abs(scaler.min_) > 1e4).any())


def _robust(scaler: Any) -> Steps:
    low, high = map(float, scaler.quantile_range)
    call = Call("robust", () if (low, high) == (25, 75) or low == high else (low, high))
    median = _table(scaler, scaler.center_ if scaler.with_centering else 0)
    return [(call, Robust(median, _table(scaler, scaler.scale_ if scaler.with_scaling else 1)))]


def _maxabs(scaler: Any) -> Steps:
    steps: Steps = [(Call("maxabs", ()), MaxAbs(_table(scaler, scaler.scale_)))]
    return [*steps, _clip(scaler, -1, 1)] if scaler.clip else steps


def _power(scaler: Any) -> Steps:
    # About these pivots, the steps are the textbook transforms.
    kind, pivot = (BoxCox, 1) if scaler.method == "box-cox" else (YeoJohnson, 0)
    if kind is YeoJohnson and any(
        float(2 - power) != 2 - float(power) for power in scaler.lambdas_
    ):
        raise refusal(
            scaler,
            "it was fitted on float32, and rounds its λ in another way for negative values",
            "To accept a change of that size, first set lambdas_ to lambdas_.astype(float).",
        )
    mean, std = (scaler._scaler.mean_, scaler._scaler.scale_) if scaler.standardize else (0, 1)
    step = kind(*(_table(scaler, values) for values in (scaler.lambdas_, pivot, mean, std)))
    return [(Call(scaler.method.replace("-", ""), ()), step)]


def _quantile(scaler: Any) -> Steps:
    knots = np.array(scaler.quantiles_.T, np.float64)
    columns, count = knots.shape
    if not 2 <= count <= MOST_SEARCHED:
        raise refusal(scaler, f"n_quantiles is {count:,}, and not from 2 to {MOST_SEARCHED:,}")
    # scikit-learn ranks a constant 0, where `quantile` would give 0.5. Anything above it gets 1.
    constant = knots[:, 0] == knots[:, -1]
    knots[constant, -1] = np.nextafter(knots[constant, -1], np.inf)
    lists = Ragged.of(knots.ravel(), np.full((columns, 1), count))
    if scaler.output_distribution == "uniform":
        return [(Call("quantile", ()), Quantile(lists, normal=False))]
    return [
        _clip(scaler, knots[:, 0], knots[:, -1], _table(scaler, _MARGIN)),
        (Call("quantile", ("normal",)), Quantile(lists, normal=True)),
    ]


SCALERS: dict[type, Callable[[Any], Steps]] = {
    preprocessing.StandardScaler: _standard,
    preprocessing.MinMaxScaler: _minmax,
    preprocessing.RobustScaler: _robust,
    preprocessing.MaxAbsScaler: _maxabs,
    preprocessing.PowerTransformer: _power,
    preprocessing.QuantileTransformer: _quantile,
}
