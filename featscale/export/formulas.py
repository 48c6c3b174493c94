"""The steps that work on lists or on whole rows, and so cannot be traced, as expressions.

They bring operations of their own. Places in a list count from 1.

count up to(x, list)   how many of a rising list are at most x
position(list, x)      the first place of x, or missing
element(list, place)   missing outside the list
whole(x)               x, which is not negative, rounded down
nearest knot(x, list)  the knot that x is but for rounding, or else x
single(x)              the nearest float32
normal score(rank)     and its inverse, normal rank(score)
row max(xs...)         over the row's cells that are not missing, like row sum(xs...)
dot(list, xs...)       the sum of the products of a list and the row
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from featscale.apply.ties import Ties
from featscale.export.expression import Constant, Expr, UntranslatableError, case
from featscale.model.chain import Chain
from featscale.model.model import Model
from featscale.stats.order import between
from featscale.steps.base import Step, divisor
from featscale.steps.norms import L1, L2, LInf
from featscale.steps.quantile import NORMAL_LIMIT, Quantile
from featscale.steps.whitening import Zca


def apply(steps: Sequence[Step], xs: Sequence[Any]) -> list[Any]:
    """`steps[i]` is one step with the parameters of the columns that `xs[i]` stands for."""
    pairs = list(zip(steps, xs, strict=True))
    if zca := [(step, x) for step, x in pairs if isinstance(step, Zca)]:
        centred = [x - step.mean for step, x in zca]
        return [Expr("dot", _table(step.matrix), *centred) for step, _ in zca]
    if steps[0].by_row:
        return _over_norm(steps[0], xs)
    return [_rank(step, x) if isinstance(step, Quantile) else step.apply(x) for step, x in pairs]


def invert(steps: Sequence[Step], ys: Sequence[Any]) -> list[Any]:
    pairs = list(zip(steps, ys, strict=True))
    if zca := [step for step in steps if isinstance(step, Zca)]:
        return [Expr("dot", _table(step.inverse), *ys) + step.mean for step in zca]
    return [_unrank(step, y) if isinstance(step, Quantile) else step.invert(y) for step, y in pairs]


def on_ties(model: Model, chain: Chain, x: Any, y: Expr) -> Expr:
    """What `Ties.correct` does, for raw values `x` and the chain's results `y`."""
    was_single = [model.was_single[name] for name in chain.columns]
    found = {i: ties for i, single in enumerate(was_single) if (ties := Ties.of(chain, i, single))}
    if not found:
        return y
    groups = model.grouping.index.count
    longest = max(np.bincount(ties.group).max() for ties in found.values())
    tables = np.full((2, len(was_single), groups, longest), np.nan)
    for i, ties in found.items():
        place = np.arange(len(ties.group)) - np.searchsorted(ties.group, ties.group)
        tables[:, i, ties.group, place] = ties.narrowed, ties.results
    tied, results = map(Constant, tables.reshape(2, -1, longest))
    # PostgreSQL raises an error outside the range of a float32.
    narrowed = case(((abs(x) > 1e-37) & (abs(x) < 3e38), Expr("single", x)))
    other_precision = np.not_equal(narrowed == x, np.array(was_single, np.bool_).repeat(groups))
    position = Expr("position", tied, case((other_precision, narrowed)))
    return Expr("coalesce", Expr("element", results, position), y)


def _table(lists: Any) -> Constant:
    return Constant(lists.padded(), lists)


def _rank(step: Quantile, x: Any) -> Any:
    """Interpolate between the knots, whose ranks are evenly spaced."""
    knots, count = _table(step.knots), step.knots.sizes.ravel()
    table = knots.values
    lowest, highest = table[:, 0], np.nanmax(table, axis=1)
    if not x.exact and (step.nearly_tied().any() or (count == 1).any()):
        # The rank jumps at a tie, so a difference in the last bit would become a large one.
        x = Expr("nearest knot", x, knots)
    last = np.maximum(count - 1, 1)
    reached = Expr("count up to", x, knots)
    below, above = Expr("element", knots, reached), Expr("element", knots, reached + 1)
    rank = case(
        (x < lowest, 0),
        (x > highest, 1),
        (x == lowest, np.where(lowest == highest, 0.5, 0)),
        (x == highest, 1),
        (x == below, ((Expr("position", knots, x) + reached) / 2 - 1) / last),
        otherwise=(reached - 1 + (x - below) / (above - below)) / last,
    )
    if not step.normal:
        return rank
    score: Any = Expr("normal score", rank)
    return np.clip(score, -NORMAL_LIMIT, NORMAL_LIMIT)


def _unrank(step: Quantile, y: Any) -> Any:
    if step.normal:
        y = case((y <= -NORMAL_LIMIT, 0), (y >= NORMAL_LIMIT, 1), otherwise=Expr("normal rank", y))
    knots, count = _table(step.knots), step.knots.sizes
    position = np.clip(y, 0, 1) * (count - 1)
    passed: Any = Expr("whole", position)
    places = passed + 1, np.minimum(passed + 2, count)
    ends: list[Any] = [Expr("element", knots, place) for place in places]
    return between(ends[0], ends[1], position - passed)


# The norm of a row whose largest absolute value is 1.
_NORMS: dict[type[Step], Callable[[list[Any]], Any]] = {
    L1: lambda row: Expr("row sum", *map(abs, row)),
    L2: lambda row: Expr("sqrt", Expr("row sum", *map(np.square, row))),
    LInf: lambda row: None,
}


def _over_norm(step: Step, xs: Sequence[Any]) -> list[Any]:
    if type(step) not in _NORMS:
        raise UntranslatableError("a whole row as an array")
    # Dividing by the largest value first keeps sums and squares from overflowing.
    largest: Any = Expr("row max", *map(abs, xs))
    unit = divisor(largest)
    row = [x / unit for x in xs]
    norm = _NORMS[type(step)](row)
    if norm is None:
        return row
    length = divisor(norm)
    return [x / length for x in row]
