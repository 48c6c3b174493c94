"""A stand-in for a column, which records the NumPy operations that are done to it.

Parameters stay arrays with a value for each group, so NumPy itself folds whatever depends on them
alone. NULL plays the part of NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

# IEEE 754 fixes the results of arithmetic and `sqrt`, and leaves these to each library.
_ROUNDED_FREELY = {"ln", "exp", "cbrt", "sinh", "tanh", "asinh", "atanh"}


class UntranslatableError(Exception):
    """Something that SQL lacks. The argument completes "it needs ..."."""


@dataclass(frozen=True, eq=False)
class Constant:
    # One entry for each group, or one for all. In a table, each row is a list padded with NaN.
    values: NDArray[Any]

    @property
    def varies(self) -> bool:
        return len({entry.tobytes() for entry in self.values}) > 1


@dataclass(frozen=True)
class Identifier:
    name: str


class Expr(NDArrayOperatorsMixin):
    """An SQL operator or function and its arguments. A `str` argument is a text literal."""

    def __init__(self, operation: str, *args: Any) -> None:
        self.operation = operation
        self.wants_name = False
        self.args = [
            arg if isinstance(arg, Expr | Constant | Identifier | str) else _constant(arg)
            for arg in args
        ]
        # The column that it stems from, after which it is named in the query.
        sources = (arg for arg in args if isinstance(arg, Expr | Identifier))
        source = next(sources, Identifier(""))
        self.column: str = source.column if isinstance(source, Expr) else source.name
        # Whether a database gets the same last bit as NumPy.
        self.exact: bool = operation not in _ROUNDED_FREELY and all(
            arg.exact for arg in args if isinstance(arg, Expr)
        )

    def named(self) -> Self:
        """Give it a name in the query even if it is used only once."""
        self.wants_name = True
        return self

    def any(self) -> bool:
        """Steps ask this to skip work that no row needs. A query must be ready for any row."""
        return True

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return _translate(name, args, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _translate(function.__name__, args, options)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise UntranslatableError("a whole column as an array")

    def __bool__(self) -> bool:
        raise UntranslatableError("a branch on a whole column")

    def __getitem__(self, _: Any) -> Any:
        raise UntranslatableError("indexing")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else UntranslatableError(name)


def _constant(value: Any) -> Constant:
    values = np.ravel(value)
    return Constant(values if values.dtype == np.bool_ else values.astype(np.float64))


def _translate(name: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if options or name not in _OPERATIONS:
        raise UntranslatableError(name)
    return _OPERATIONS[name](*args)


def _settled(condition: Any) -> bool | None:
    """The value of a condition that is the same for every row."""
    if isinstance(condition, Expr) or np.any(condition) != np.all(condition):
        return None
    return bool(np.all(condition))


def case(*branches: tuple[Any, Any], otherwise: Any = None) -> Expr:
    """The value of the first condition that holds. NULL if none does and there is no default."""
    last = [] if otherwise is None else [otherwise]
    return Expr("case", *(part for branch in branches for part in branch), *last)


def _where(condition: Any, yes: Any, no: Any) -> Any:
    settled = _settled(condition)
    return case((condition, yes), otherwise=no) if settled is None else yes if settled else no


def _and(a: Any, b: Any) -> Any:
    settled = _settled(b)
    return Expr("AND", a, b) if settled is None else a if settled else np.False_


def _is_test(value: Any) -> bool:
    return isinstance(value, Expr) and value.operation in ("<", "<=", "=", ">=", ">", "AND", "OR")


def _multiply(a: Any, b: Any) -> Expr:
    # SQL does not take true for 1.
    return case((b, a), otherwise=0) if _is_test(b) else Expr("*", a, b)


def _not_equal(a: Any, b: Any) -> Any:
    # A comparison with NaN is false, where one with NULL is NULL.
    if _is_test(a):
        return _where(b, Expr("is not true", a), a)
    return Expr("is not true", Expr("=", a, b))


def _exp(x: Any) -> Expr:
    # PostgreSQL raises an error at either end.
    return case((x > 709.78, np.inf), (x < -745, 0), otherwise=Expr("exp", x))


# Neither database has expm1 or log1p. Near zero these identities keep all the digits.
def _expm1(x: Any) -> Expr:
    small = 2 * Expr("sinh", x / 2) * Expr("exp", x / 2)
    return case((abs(x) < 0.5, small), otherwise=_exp(x) - 1)


def _log1p(x: Any) -> Expr:
    return case((abs(x) < 0.5, 2 * Expr("atanh", x / (2 + x))), otherwise=Expr("ln", 1 + x))


_DIRECT = {
    "add": "+",
    "subtract": "-",
    "divide": "/",
    "less": "<",
    "less_equal": "<=",
    "equal": "=",
    "greater_equal": ">=",
    "greater": ">",
    "bitwise_or": "OR",
    "invert": "is not true",
    "isnan": "is null",
    "negative": "negative",
    "absolute": "abs",
    "sqrt": "sqrt",
    "cbrt": "cbrt",
    "log": "ln",
    "tanh": "tanh",
    "arcsinh": "asinh",
}

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(Expr, operation) for name, operation in _DIRECT.items()},
    "where": _where,
    "multiply": _multiply,
    "bitwise_and": _and,
    "not_equal": _not_equal,
    "exp": _exp,
    "expm1": _expm1,
    "log1p": _log1p,
    # `least` and `greatest` ignore NULL, and would turn a missing value into the limit.
    "minimum": lambda a, b: case((a <= b, a), (a > b, b)),
    "maximum": lambda a, b: case((a >= b, a), (a < b, b)),
    "clip": lambda x, low, high: case((x < low, low), (x > high, high), otherwise=x),
    "copysign": lambda size, sign: abs(size) * case((sign < 0, -1), (sign >= 0, 1)),
    # PostgreSQL raises an error when a product vanishes.
    "square": lambda x: case((abs(x) < 1e-161, 0), otherwise=x * x),
}
