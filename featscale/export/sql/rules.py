"""The operations of a trace that SQL lacks, or has in another sense. NULL plays the part of NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from featscale.errors import quote
from featscale.export.expression import Constant, Expr, case
from featscale.export.trace import REFUSALS, Rules, Tracer


def _exp(x: Any) -> Any:
    # PostgreSQL raises an error at either end.
    return case((x > 709.78, np.inf), (x < -745, 0), otherwise=Expr("exp", x))


# Neither database has expm1 or log1p. Near zero these identities keep all the digits.
def _expm1(x: Any) -> Any:
    small = 2 * Expr("sinh", x / 2) * Expr("exp", x / 2)
    return case((abs(x) < 0.5, small), otherwise=_exp(x) - 1)


def _log1p(x: Any) -> Any:
    return case((abs(x) < 0.5, 2 * Expr("atanh", x / (2 + x))), otherwise=Expr("ln", 1 + x))


def _total(terms: Sequence[Any]) -> Any:
    """The sum is halved, because both databases limit an expression's depth."""
    half = len(terms) // 2
    return _total(terms[:half]) + _total(terms[half:]) if half else terms[0]


def _dot(factors: Constant, *xs: Any) -> Any:
    return _total([x * factor for x, factor in zip(xs, factors.values.T, strict=True)])


def _check(y: Expr, bad: Expr, x: Expr, problem: str) -> Any:
    message = Expr("concat", f"column {quote(x.column)}: ", x, f" {problem}")
    return case((bad, Expr("fail", message)), otherwise=y)


_RULES: Rules = {
    **REFUSALS,
    "exp": _exp,
    "expm1": _expm1,
    "log1p": _log1p,
    # PostgreSQL raises an error when a product vanishes.
    "square": lambda x: case((abs(x) < 1e-161, 0), otherwise=x * x),
    "whole": lambda x: Expr("floor", x),
    "position": lambda knots, x: Expr("array_position", knots, x),
    "row max": lambda *xs: Expr("greatest", *xs),
    "row sum": lambda *xs: _total([Expr("coalesce", x.named(), 0) for x in xs]),
    "dot": _dot,
    "check": _check,
    # Both databases sort NaN above infinity.
    "lost": lambda x, y: abs(y) >= np.inf,
}


def _divide(a: Any, b: Any) -> Any:
    return case((b != 0, a / b)) if isinstance(b, Expr) else a / b


# An inverse has no domain that is checked first. With NULL in place of the database's own error,
# the step's check gets to name the column.
_INVERSE_RULES: Rules = {
    "/": _divide,
    "ln": lambda x: case((x > 0, Expr("ln", x))),
    "sqrt": lambda x: case((x >= 0, Expr("sqrt", x))),
    "atanh": lambda x: case((abs(x) < 1, Expr("atanh", x))),
    "lost": lambda x, y: Expr("coalesce", abs(y) >= np.inf, ~np.isnan(x)),
}


def tracer(inverse: bool) -> Tracer:
    return Tracer("SQL", {**_RULES, **(_INVERSE_RULES if inverse else {})}, inverse)
