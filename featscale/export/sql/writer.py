"""Expressions as text. A value that is used twice is named, and computed in an earlier stage."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featscale.export.expression import Constant, Expr, Identifier, walk
from featscale.export.sql.dialects import Dialect, identifier

# How tightly each operator binds.
_INFIX = {"OR": 1, "AND": 2, "+": 5, "-": 5, "*": 6, "/": 6}
_INFIX |= dict.fromkeys(["<", "<=", "=", ">=", ">"], 4)
_UNARY = {"isnan": "{} IS NULL", "not": "{} IS NOT TRUE", "negative": "-{}"}
_TEST, _SIGN, _ATOM = 3, 7, 8


@dataclass(frozen=True)
class Sql:
    text: str
    # The last stage that it reads from. Stage 0 is the table.
    stage: int = 0
    binds: int = _ATOM

    def above(self, binds: int) -> str:
        return self.text if self.binds > binds else f"({self.text})"


class Writer:
    """Writes `roots` and all that they depend on. The names that it makes start with `prefix`."""

    def __init__(self, dialect: Dialect, prefix: str, roots: Sequence[Expr]) -> None:
        self.dialect = dialect
        self.prefix = prefix
        # The definitions of each stage, by name.
        self.stages: dict[int, dict[str, str]] = defaultdict(dict)
        # The constants that differ between groups, by name, with a literal for each group.
        self.parameters: dict[str, list[str]] = {}
        # The stage that joins those to the rows.
        self.join_stage = 0
        # What the sidecar calls a parameter, by its bytes.
        self.labels: dict[bytes, str] = {}
        self._written: dict[object, Sql] = {}
        self._serials: Counter[str] = Counter()
        self._uses = Counter(map(id, roots))
        self._uses.update(id(arg) for node in walk(roots) for arg in node.args)

    def write(self, node: Expr) -> Sql:
        if id(node) not in self._written:
            sql = self._combine(node.operation, [self._argument(a, node.column) for a in node.args])
            shared = node.wants_name or self._uses[id(node)] > 1
            self._written[id(node)] = self._define(node.column, sql) if shared else sql
        return self._written[id(node)]

    def _argument(self, arg: Expr | Constant | Identifier | str, column: str) -> Sql:
        if isinstance(arg, Expr):
            return self.write(arg)
        if isinstance(arg, Constant):
            return self._constant(arg, column)
        return Sql(self.dialect.text(arg) if isinstance(arg, str) else identifier(arg.name))

    def _combine(self, operation: str, args: list[Sql]) -> Sql:
        stage, texts = max(arg.stage for arg in args), [arg.text for arg in args]
        if binds := _INFIX.get(operation):
            # Floating-point arithmetic is not associative, so brackets on the right are kept.
            return Sql(
                f"{args[0].above(binds - 1)} {operation} {args[1].above(binds)}", stage, binds
            )
        if operation in _UNARY:
            binds = _SIGN if operation == "negative" else _TEST
            return Sql(_UNARY[operation].format(args[0].above(_SIGN)), stage, binds)
        if operation == "case":
            words = [f"WHEN {a} THEN {b}" for a, b in zip(texts[::2], texts[1::2], strict=False)]
            words += [f"ELSE {texts[-1]}"] * (len(texts) % 2)
            return Sql(f"CASE {' '.join(words)} END", stage)
        form = self.dialect.forms.get(operation)
        return Sql(form.format(*texts) if form else f"{operation}({', '.join(texts)})", stage)

    def _constant(self, constant: Constant, column: str) -> Sql:
        values = constant.values
        if values.ndim == 1 and not constant.varies:
            text = self._literal(values[0])
            return Sql(text, binds=_SIGN if text.startswith("-") else _ATOM)
        content = values.tobytes()
        key = column, values.shape, content
        if key not in self._written:
            if constant.varies:
                label = self.labels.get(content, "constant")
                name = self._name(f"{column}_{label}")
                self.parameters[name] = [self._literal(value) for value in values]
                self._written[key] = Sql(name, self.join_stage)
            else:
                knots = Sql(self._literal(values[0]))
                self._written[key] = self._define(f"{column}_knots", knots)
        return self._written[key]

    def _literal(self, value: Any) -> str:
        if value.ndim:
            numbers = ", ".join(map(repr, value[~np.isnan(value)].tolist()))
            return self.dialect.forms["list"].format(numbers)
        if value.dtype == np.bool_:
            return str(value).upper()
        return self.dialect.number(float(value))

    def _define(self, about: str, sql: Sql) -> Sql:
        name = self._name(about)
        self.stages[sql.stage + 1][name] = sql.text
        return Sql(name, sql.stage + 1)

    def _name(self, about: str) -> str:
        """A name that needs no quotes and is too short for PostgreSQL to cut."""
        stem = "_".join(re.findall("[a-z0-9]+", about.lower()))[-32:]
        self._serials[stem] += 1
        return f"{self.prefix}{stem}_{self._serials[stem]}"
