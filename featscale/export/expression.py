"""A stand-in for columns, which records the NumPy operations that are done to it.

Parameters stay arrays with a value for each column and group, so NumPy itself folds whatever
depends on them alone. A missing value is NaN, or NULL in SQL.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

# IEEE 754 fixes the results of arithmetic and `sqrt`. It leaves these functions to each library,
# and the order of a sum too.
_ROUNDED_FREELY = {"ln", "log1p", "exp", "expm1", "cbrt", "sinh", "tanh", "asinh", "atanh"}
_ROUNDED_FREELY |= {"normal score", "row sum", "dot"}


class UntranslatableError(Exception):
    """Something that a target lacks. The argument completes "it needs ..."."""


@dataclass(frozen=True, eq=False)
class Constant:
    # An entry for each column's groups in turn, or one for all. In a table, each row is a list
    # padded with NaN.
    values: NDArray[Any]
    # What it was made from, by which a step's parameter is recognised.
    source: object = None

    @property
    def varies(self) -> bool:
        return len({entry.tobytes() for entry in self.values}) > 1


@dataclass(frozen=True)
class Identifier:
    name: str


class Expr(NDArrayOperatorsMixin):
    """An operator or a function and its arguments. A `str` argument is a text literal."""

    def __init__(self, operation: str, *args: Any) -> None:
        self.operation = operation
        self.wants_name = False
        self.args = [
            arg if isinstance(arg, Expr | Constant | Identifier | str) else _constant(arg)
            for arg in args
        ]
        # The column that it stems from, after which it is named in a query.
        sources = (arg for arg in args if isinstance(arg, Expr | Identifier))
        source = next(sources, Identifier(""))
        self.column: str = source.column if isinstance(source, Expr) else source.name
        # Whether every target gets the same last bit as NumPy.
        self.exact: bool = operation not in _ROUNDED_FREELY and all(
            arg.exact for arg in args if isinstance(arg, Expr)
        )

    def named(self) -> Self:
        """Give it a name in a query even if it is used only once."""
        self.wants_name = True
        return self

    def any(self) -> bool:
        """Steps ask this to skip work that no row needs. An export must be ready for any row."""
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


def walk(roots: Iterable[Expr], known: Iterable[Expr] = ()) -> list[Expr]:
    """All that `roots` rest on, short of the `known`. Each comes once, after its arguments."""
    found, seen = [], set(map(id, known))
    pending = [(root, False) for root in roots]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            found.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            pending.append((node, True))
            pending += [(arg, False) for arg in reversed(node.args) if isinstance(arg, Expr)]
    return found


def _constant(value: Any) -> Constant:
    values = np.ravel(value)
    return Constant(values if values.dtype == np.bool_ else values.astype(np.float64), value)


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
    """The value of the first condition that holds. Missing if none does and there is no default."""
    last = [] if otherwise is None else [otherwise]
    return Expr("case", *(part for branch in branches for part in branch), *last)


def _where(condition: Any, yes: Any, no: Any) -> Any:
    if (settled := _settled(condition)) is not None:
        return yes if settled else no
    return case((condition, yes), otherwise=None if no is np.nan else no)


def _and(a: Any, b: Any) -> Any:
    settled = _settled(b)
    return Expr("AND", a, b) if settled is None else a if settled else np.False_


def _is_test(value: Any) -> bool:
    return isinstance(value, Expr) and value.operation in ("<", "<=", "=", ">=", ">", "AND", "OR")


def _multiply(a: Any, b: Any) -> Any:
    # Neither SQL nor ONNX takes true for 1.
    return case((b, a), otherwise=0) if _is_test(b) else Expr("*", a, b)


def _not_equal(a: Any, b: Any) -> Any:
    if not _is_test(a):
        return ~(a == b)
    settled = _settled(b)
    return (~a & b) | (a & ~b) if settled is None else ~a if settled else a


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
    "invert": "not",
    "isnan": "isnan",
    "negative": "negative",
    "absolute": "abs",
    "square": "square",
    "sqrt": "sqrt",
    "cbrt": "cbrt",
    "log": "ln",
    "log1p": "log1p",
    "exp": "exp",
    "expm1": "expm1",
    "sinh": "sinh",
    "tanh": "tanh",
    "arcsinh": "asinh",
    "arctanh": "atanh",
}

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(Expr, operation) for name, operation in _DIRECT.items()},
    "where": _where,
    "multiply": _multiply,
    "bitwise_and": _and,
    "not_equal": _not_equal,
    "isinf": lambda x: abs(x) >= np.inf,
    # The targets' own functions for these can turn a missing value into the limit.
    "minimum": lambda a, b: case((a <= b, a), (a > b, b)),
    "maximum": lambda a, b: case((a >= b, a), (a < b, b)),
    "clip": lambda x, low, high: case((x < low, low), (x > high, high), otherwise=x),
    "copysign": lambda size, sign: abs(size) * case((sign < 0, -1), (sign >= 0, 1)),
}
