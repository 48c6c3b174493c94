"""The operations of a trace that ONNX lacks, or that onnxruntime has only for float32."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from featscale.export.expression import Constant, Expr, case
from featscale.export.trace import REFUSALS, Rules
from featscale.values.precision import single


# In these two, the quotient makes up for the rounding of u, so that small values keep their digits.
def _log1p(x: Any) -> Any:
    u = 1 + x
    return case((u == 1, x), (u == np.inf, u), otherwise=np.log(u) * (x / (u - 1)))


def _expm1(x: Any) -> Any:
    u = np.exp(x)
    return case((u == 1, x), (abs(x) < 0.5, (u - 1) * (x / np.log(u))), otherwise=u - 1)


def _odd(of_size: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: np.copysign(of_size(abs(x)), x)


def _asinh(x: Any) -> Any:
    small = _log1p(x + x * x / (1 + np.sqrt(1 + x * x)))
    return case((x > 1e9, np.log(x) + np.log(2)), otherwise=small)


def _sinh(x: Any) -> Any:
    grown, root = _expm1(x), np.exp(x / 2)
    return case((x > 20, root / 2 * root), otherwise=(grown + grown / (grown + 1)) / 2)


def _count(table: Constant, is_passed: Callable[[Any], Any]) -> Any:
    """A binary search. Past its end a list holds NaN, which passes no test."""
    count: Any = 0
    for bit in reversed(range(table.values.shape[1].bit_length())):
        further = count + 2**bit
        count = case((is_passed(Expr("element", table, further)), further), otherwise=count)
    return count


def _position(table: Constant, x: Any) -> Any:
    place = _count(table, lambda knot: knot < x) + 1
    return case((Expr("element", table, place) == x, place))


def _or_zero(x: Any) -> Any:
    return case((x == x, x), otherwise=0)


def _arithmetic(sign: str, a: Any, b: Any) -> Expr:
    """onnxruntime drops an addend that is 0 as a float32, and a factor that is then 1.

    The same result with the signs turned escapes that.
    """
    neutral = float(sign in "*/")

    def is_mistaken(arg: Any) -> bool:
        values = arg.values if isinstance(arg, Constant) else np.empty(0)
        return bool(((single(values) == neutral) & (values != neutral)).any())

    if sign in "+*" and is_mistaken(a):
        a, b = b, a
    if not is_mistaken(b):
        return Expr(sign, a, b)
    turned = Expr(sign, a, -b.values) if neutral else Expr("-", b if sign == "-" else -b.values, a)
    return Expr("negative", turned)


RULES: Rules = {
    **REFUSALS,
    **{sign: partial(_arithmetic, sign) for sign in "+-*/"},
    "isnan": lambda x: ~(x == x),
    "coalesce": lambda a, b: case((a == a, a), otherwise=b),
    "lost": lambda x, y: (x == x) & ~(abs(y) < np.inf),
    "square": lambda x: x * x,
    "cbrt": _odd(lambda x: Expr("power", x, 1 / 3)),
    "log1p": _log1p,
    "expm1": _expm1,
    "sinh": _odd(_sinh),
    "asinh": _odd(_asinh),
    "atanh": _odd(lambda x: _log1p(2 * x / (1 - x)) / 2),
    "count up to": lambda x, table: _count(table, lambda knot: knot <= x),
    "position": _position,
    # NaN has no integer to be cast to.
    "whole": lambda x: Expr("whole", _or_zero(x)),
    "element": lambda table, place: Expr("element", table, _or_zero(place)),
    "row max": lambda x: Expr("row max", _or_zero(x)),
    "row sum": lambda x: Expr("row sum", _or_zero(x)),
}
