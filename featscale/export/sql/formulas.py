"""A chain's result for each of its columns as an expression, with the checks of `transform`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from featscale.apply.ties import Ties
from featscale.errors import FeatscaleError, listing, quote
from featscale.export.sql.expression import Constant, Expr, UntranslatableError, case
from featscale.model.chain import Chain
from featscale.stats.ragged import Ragged
from featscale.steps.base import Step, divisor
from featscale.steps.norms import L1, L2, LInf
from featscale.steps.quantile import Quantile
from featscale.steps.syntax import Call
from featscale.steps.whitening import Zca


def trace(chain: Chain, inputs: list[Expr]) -> list[Expr]:
    xs = inputs
    for position, (call, step) in enumerate(zip(chain.calls, chain.steps, strict=True)):
        try:
            with np.errstate(all="ignore"):
                ys = _apply(call, step, xs)
        except UntranslatableError as error:
            raise FeatscaleError(
                f"{call} cannot be written in SQL, because it needs {error}",
                f"It scales {listing(chain.columns)}. Fit with another step, or use transform.",
            ) from None
        xs = [_finite(call, x, y, position == 0) for x, y in zip(xs, ys, strict=True)]
    return xs


def on_ties(ties: Ties, groups: int, x: Any, y: Expr) -> Expr:
    """What `Ties.correct` does."""
    place = np.arange(len(ties.group)) - np.searchsorted(ties.group, ties.group)
    tables = np.full((2, groups, place.max() + 1), np.nan)
    tables[:, ties.group, place] = ties.narrowed, ties.results
    # PostgreSQL raises an error outside the range of a float32.
    narrowed: Any = case(((abs(x) > 1e-37) & (abs(x) < 3e38), Expr("single", x)))
    other_precision = narrowed != x if ties.was_single else narrowed == x
    position = Expr("array_position", Constant(tables[0]), case((other_precision, narrowed)))
    return Expr("coalesce", Expr("element", Constant(tables[1]), position), y)


def _apply(call: Call, step: Step, xs: list[Any]) -> list[Any]:
    if step.domain:
        problem = f"is outside the domain of {call.name}, which needs {step.domain}"
        xs = [case((step.outside(x), _refuse(x, problem)), otherwise=x) for x in xs]
    if isinstance(step, Zca):
        return _mixed(step.matrix, [x - mean for x, mean in zip(xs, step.mean, strict=True)])
    if step.by_row:
        return _over_norm(step, xs)
    if isinstance(step, Quantile):
        if step.normal:
            raise UntranslatableError("the inverse of the normal distribution")
        return [_rank(x, step.knots[column]) for column, x in enumerate(xs)]
    return [step.take(slice(i, i + 1)).apply(x) for i, x in enumerate(xs)]


def _refuse(x: Expr, problem: str) -> Expr:
    return Expr("fail", Expr("concat", f"column {quote(x.column)}: ", x, f" {problem}"))


def _finite(call: Call, x: Any, y: Any, first: bool) -> Expr:
    # Both databases sort NaN above infinity. Later steps get inputs that are already checked.
    bad = (abs(y) >= np.inf) | (abs(x) >= np.inf) if first else abs(y) >= np.inf
    return case((bad, _refuse(x, f"has no finite result under {call.name}")), otherwise=y)


def _rank(x: Any, lists: Ragged) -> Expr:
    """Interpolate between the knots, whose ranks are evenly spaced."""
    table = lists.padded()
    knots, count = Constant(table), lists.sizes
    lowest, highest = table[:, 0], np.nanmax(table, axis=1)
    tied = (np.diff(table) <= 1e-10 * np.abs(table[:, 1:])).any() or (count == 1).any()
    if tied and not x.exact:
        # The rank jumps at a tie, so a difference in the last bit would become a large one.
        raise UntranslatableError("the steps before it to reproduce tied values to the last bit")
    last = np.maximum(count - 1, 1)
    reached = Expr("count up to", x, knots)
    below, above = Expr("element", knots, reached), Expr("next element", knots, reached)
    first_tie = Expr("array_position", knots, x)
    return case(
        (x < lowest, 0),
        (x > highest, 1),
        (x == lowest, np.where(lowest == highest, 0.5, 0)),
        (x == highest, 1),
        (x == below, ((first_tie + reached) / 2 - 1) / last),
        otherwise=(reached - 1 + (x - below) / (above - below)) / last,
    )


def _total(terms: list[Any]) -> Any:
    """A sum that skips NULL. It is halved, because both databases limit an expression's depth."""
    half = len(terms) // 2
    return _total(terms[:half]) + _total(terms[half:]) if half else Expr("coalesce", terms[0], 0)


def _mixed(matrix: Ragged, xs: list[Any]) -> list[Any]:
    rows = (matrix[column].padded().T for column in range(len(xs)))
    return [_total([x * factor for x, factor in zip(xs, row, strict=True)]) for row in rows]


# The norm of a row whose largest absolute value is 1.
_NORMS: dict[type[Step], Callable[[list[Any]], Any]] = {
    L1: lambda row: _total([abs(x) for x in row]),
    L2: lambda row: np.sqrt(_total([np.square(x).named() for x in row])),
    LInf: lambda row: None,
}


def _over_norm(step: Step, xs: list[Any]) -> list[Any]:
    if type(step) not in _NORMS:
        raise UntranslatableError("a whole row as an array")
    # Dividing by the largest value first keeps sums and squares from overflowing.
    largest: Any = Expr("greatest", *map(abs, xs))
    unit = divisor(largest)
    row = [x / unit for x in xs]
    norm = _NORMS[type(step)](row)
    if norm is None:
        return row
    length: Any = divisor(norm)
    length.exact = False  # `RowNorm.apply` rounds in another order.
    return [x / length for x in row]
