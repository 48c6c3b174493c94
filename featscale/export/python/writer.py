"""One traced step as a Python function, below a table of its parameters."""

import ast
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from featscale.export.expression import Constant, Expr, walk
from featscale.export.trace import Rules

# `row` gathers a value from every cell.
RULES: Rules = {
    "square": lambda x: x * x,
    "row max": lambda x: Expr("row max", Expr("row", x)),
    "row sum": lambda x: Expr("row sum", Expr("row", x)),
    "dot": lambda factors, x: Expr("dot", factors, Expr("row", x)),
}

# Any other operation is the function of that name in `arithmetic` or `runtime`.
_FORMS = {
    **{sign: f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "/", "<", "<=", ">=", ">")},
    **{name: f"math.{name}({{}})" for name in ("cbrt", "tanh", "asinh")},
    "=": "{} == {}",
    "AND": "{} and {}",
    "OR": "{} or {}",
    "not": "not {}",
    "negative": "-{}",
    "whole": "{} // 1",
    "lost": "not (isfinite({1}) or isnan({0}))",
}
# A longer expression gets a line of its own.
_LONGEST = 60


def stand_in(variable: str) -> Expr:
    """The cell that a function has at hand: `x` from `row`, or `y` from `scaled`."""
    return Expr("variable", variable)


class Function:
    """`labels` has what the sidecar calls each parameter, by its `id`."""

    def __init__(
        self, name: str, columns: Sequence[str], groups: int, labels: Mapping[int, str]
    ) -> None:
        self._name = name
        self._columns = columns
        self._groups = groups
        self._labels = labels
        self._parameters: dict[object, tuple[str, Constant]] = {}
        # The values that are the same for the whole row, and so are worked out before a loop.
        self._of_row: dict[int, str] = {}
        self._checked: set[int] = set()
        self._serial = 0

    def write(self, root: Expr, about: str) -> str:
        nodes, body = walk([root]), []
        for node in nodes:
            if node.operation == "row":
                cells = self._variable("cells")
                body += self._loop(node.args[0], cells)
                self._of_row[id(node)] = f"{cells}.values()"
            elif node.operation != "variable" and all(map(self._is_of_row, node.args)):
                text, name = self._text(node, self._of_row), self._variable("t")
                body.append(f"{name} = {text}")
                self._of_row[id(node)] = name
        body += [*self._loop(root, "result"), "return result"]

        names = ", ".join(name for name, _ in self._parameters.values())
        entry = f"{self._name.upper()}[name]{'[group]' * (self._groups > 1)}"
        code = "\n".join(body).replace("    PARAMETERS\n", f"    {names} = {entry}\n" * bool(names))
        takes_results = any(n.operation == "variable" and n.args[0] == "y" for n in nodes)
        if takes_results:
            code = code.replace("row.items():\n", "row.items():\n    y = scaled[name]\n")
        head = f"def {self._name}(row, {'scaled, ' * takes_results}group):"
        function = f'{head}\n    """{about}"""\n{textwrap.indent(code, "    ")}'
        return f"{self._table(names)}\n\n\n{function}" if names else function

    def _loop(self, root: Any, result: str) -> list[str]:
        texts, lines = dict(self._of_row), ["PARAMETERS"]
        nodes = walk([root], [node for node in walk([root]) if id(node) in self._of_row])
        uses = Counter(id(arg) for node in nodes for arg in node.args)
        for node in nodes:
            if node.operation == "check":
                y, bad, x = (self._argument(arg, texts) for arg in node.args[:3])
                if id(node) not in self._checked:
                    lines += [f"if {bad}:", f"    refuse(name, {x}, {node.args[3]!r})"]
                self._checked.add(id(node))
                texts[id(node)] = y
                continue
            text = self._text(node, texts)
            if not text.isidentifier() and (uses[id(node)] > 1 or len(text) > _LONGEST):
                lines.append(f"{(name := self._variable('t'))} = {text}")
                text = name
            texts[id(node)] = text
        lines.append(f"{result}[name] = {texts[id(root)]}")
        return [f"{result} = {{}}", "for name, x in row.items():", *(f"    {n}" for n in lines)]

    def _text(self, node: Expr, texts: Mapping[int, str]) -> str:
        args, last = [f"({self._argument(arg, texts)})" for arg in node.args], node.args[-1]
        form = _FORMS.get(node.operation)
        if node.operation == "variable":
            text = args[0]
        elif node.operation == "case":
            choices = (f"{b} if {a} else " for a, b in zip(args[::2], args[1::2], strict=False))
            text = "".join(choices) + (args[-1] if len(args) % 2 else "nan")
        elif node.operation == "/" and not (isinstance(last, Constant) and last.values.all()):
            text = f"divide({', '.join(args)})"
        elif form:
            text = form.format(*args)
        else:
            text = f"{node.operation.replace(' ', '_')}({', '.join(args)})"
        # This keeps only the brackets that are needed.
        return ast.unparse(ast.parse(text))

    def _argument(self, arg: Any, texts: Mapping[int, str]) -> str:
        if not isinstance(arg, Constant):
            return arg if isinstance(arg, str) else texts[id(arg)]
        if not self._is_parameter(arg):
            return _literal(arg.values[0])
        label = self._labels.get(id(arg.source))
        key = label or (arg.values.shape, arg.values.tobytes())
        if key not in self._parameters:
            self._parameters[key] = label or self._variable("c"), arg
        return self._parameters[key][0]

    def _is_parameter(self, constant: Constant) -> bool:
        return id(constant.source) in self._labels or constant.values.ndim > 1 or constant.varies

    def _is_of_row(self, arg: Any) -> bool:
        return not self._is_parameter(arg) if isinstance(arg, Constant) else id(arg) in self._of_row

    def _variable(self, stem: str) -> str:
        self._serial += 1
        return f"{stem}{self._serial}"

    def _table(self, names: str) -> str:
        tables = (map(_literal, constant.values) for _, constant in self._parameters.values())
        form = "({})" if len(self._parameters) > 1 else "{}"
        entries = [form.format(", ".join(entry)) for entry in zip(*tables, strict=True)]
        lines = []
        for i, column in enumerate(self._columns):
            own = entries[i * self._groups : (i + 1) * self._groups]
            if self._groups > 1:
                listed = "".join(f"        {_wrapped(entry, 12)},\n" for entry in own)
                lines.append(f"    {column!r}: [\n{listed}    ],\n")
            else:
                lines.append(f"    {column!r}: {_wrapped(own[0], 8)},\n")
        each = "column and group" if self._groups > 1 else "column"
        return f"# For each {each}: {names}.\n{self._name.upper()} = {{\n{''.join(lines)}}}"


def _wrapped(numbers: str, margin: int) -> str:
    lines = textwrap.wrap(numbers, 80, break_on_hyphens=False) if len(numbers) > 80 else [numbers]
    return f"\n{' ' * margin}".join(lines)


def _literal(value: Any) -> str:
    return repr(value[~np.isnan(value)].tolist() if value.ndim else value.item())
