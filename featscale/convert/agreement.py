"""Refusing a conversion that would not give the original's results."""

from copy import copy

import numpy as np

from featscale.arrays import Floats
from featscale.convert.scalers import Stage, refusal
from featscale.errors import quote
from featscale.steps.power import Power
from featscale.steps.quantile import Quantile

TOLERANCE = 1e-9
_REFIT = "Fit on the training data with featscale.fit instead."
# Results to aim at. They are not round numbers, which would hide rounding.
_RESULTS = np.pi * np.linspace(-1, 1, 64) ** 3


def check_agreement(stages: list[Stage]) -> None:
    _check_ties(stages)
    for start in reversed(range(len(stages))):
        with np.errstate(all="ignore"):
            _compare(stages[start:])


def _check_ties(stages: list[Stage]) -> None:
    """A rank jumps at a tie, so the steps before it must round as scikit-learn does."""
    inexact = None
    for stage in stages:
        step = stage.chain.steps[-1]
        if inexact and isinstance(step, Quantile) and (tied := step.nearly_tied()).any():
            column = quote(stage.chain.columns[tied.argmax()])
            why = f"the ties in column {column} rest on the last bit of a {inexact} before it"
            raise refusal(stage.scaler, why, _REFIT)
        if isinstance(step, Power | Quantile):
            inexact = type(stage.scaler).__name__


def _compare(stages: list[Stage]) -> None:
    """Try both on some values. This also notices a scikit-learn that has changed its formulas."""
    steps = [step for stage in stages for step in stage.chain.steps]
    first = stages[0]
    x = np.tile(_RESULTS, (len(first.positions), 1))
    for step in reversed(steps):
        x = step.invert(x)
    if isinstance(ranking := first.chain.steps[-1], Quantile):
        x = np.hstack([x, ranking.knots.padded()])

    ours = x
    for step in steps:
        # scikit-learn raises for a value that it cannot take, but passes over a missing one.
        usable = np.isfinite(ours) & ~(step.outside(ours) if step.domain else np.False_)
        ours = step.apply(np.where(usable, ours, np.nan))
    theirs = np.where(np.isfinite(ours), x, np.nan)
    for stage in stages:
        theirs = _transform(stage, theirs)

    gaps = np.where(np.isfinite(ours), np.abs(ours - theirs) / np.maximum(np.abs(ours), 1), 0)
    if not (gaps <= TOLERANCE).all():
        column, row = np.unravel_index(gaps.argmax(), gaps.shape)
        why = (
            f"in column {quote(first.chain.columns[column])} it scales {x[column, row]} to "
            f"{theirs[column, row]}, and featscale would give {ours[column, row]}"
        )
        raise refusal(first.scaler, why, _REFIT)


def _transform(stage: Stage, x: Floats) -> Floats:
    scaler = copy(stage.scaler)
    vars(scaler).pop("feature_names_in_", None)  # Or it would warn that an array has no names.
    table = np.ones((x.shape[1], scaler.n_features_in_))
    table[:, stage.positions] = x.T
    return np.asarray(scaler.transform(table), np.float64).T[stage.positions]
