"""Copying the definitions that some code needs out of featscale's own source.

That is how an exported module has the very rules for numbers and keys that `transform` has.
"""

import ast
import inspect
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from types import CodeType


def bundle(code: str, modules: Sequence[str]) -> tuple[str, str]:
    """The imports and the definitions for the names that `code` takes from `modules`."""
    # Compiling finds them much sooner than a walk through large tables of parameters does.
    names = sorted(attributes := _mentioned(compile(code, "the module", "exec")))
    # A method comes along if anything mentions its name, and may then mention others.
    while True:
        found = _Bundle(attributes)
        for name in names:
            for module in modules:
                found.take(module, name)
        definitions = "\n\n\n".join(found.definitions)
        if (used := _attributes(definitions)) <= attributes:
            return found.import_lines(), definitions
        attributes |= used


class _Bundle:
    def __init__(self, attributes: Collection[str]) -> None:
        self.definitions: list[str] = []
        self._attributes = attributes
        self._homes: dict[str, str] = {}
        # The names that come from each standard module. Under "" are whole modules.
        self._imports: dict[str, set[str]] = defaultdict(set)

    def take(self, module: str, name: str) -> None:
        lines, statements = _source(module)
        statement = statements.get(name)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            origin = getattr(statement, "module", "")
            package = (origin or name).partition(".")[0]
            if package == "featscale":
                self.take(origin, name)
            else:
                assert package in sys.stdlib_module_names, f"{module} needs {package}"
                self._imports[origin].add(name)
        elif statement and self._homes.get(name) != module:
            assert self._homes.setdefault(name, module) == module, f"{name} is defined twice"
            kept, dropped = self._parts(statement)
            for needed in sorted({needed for part in kept for needed in _free_names(part)}):
                self.take(module, needed)
            gone = {number for part in dropped for number in _span(part, lines)}
            text = "\n".join(lines[n] for n in _span(statement, lines) if n not in gone)
            self.definitions.append(text.strip())

    def _parts(self, statement: ast.stmt) -> tuple[list[ast.AST], list[ast.stmt]]:
        """What is kept of a statement, and the methods that are unused or need NumPy."""
        if not isinstance(statement, ast.ClassDef):
            return [statement], []
        dropped: list[ast.stmt] = [
            method
            for method in statement.body
            if isinstance(method, ast.FunctionDef)
            and not method.name.startswith("__")
            and (method.name not in self._attributes or "np" in _free_names(method))
        ]
        members = (member for member in statement.body if member not in dropped)
        return [*statement.decorator_list, *statement.bases, *members], dropped

    def import_lines(self) -> str:
        return "\n".join(
            f"from {origin} import {', '.join(sorted(names))}"
            if origin
            else "\n".join(f"import {name}" for name in sorted(names))
            for origin, names in sorted(self._imports.items())
        )


@cache
def _source(module: str) -> tuple[list[str], dict[str, ast.stmt]]:
    """A module's lines, and the statement that binds each of its names."""
    text = inspect.getsource(import_module(module))
    statements: dict[str, ast.stmt] = {}
    for statement in ast.parse(text).body:
        match statement:
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                statements |= {alias.asname or alias.name: statement for alias in aliases}
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.TypeAlias(name=ast.Name(id=name))
            ):
                statements[name] = statement
    return text.split("\n"), statements


def _span(statement: ast.stmt, lines: Sequence[str]) -> range:
    """Its lines, with the decorators, comments and blank lines above it."""
    start = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])]) - 1
    while lines[start - 1].strip()[:1] in ("#", ""):
        start -= 1
    return range(start, statement.end_lineno or start)


def _mentioned(code: CodeType) -> set[str]:
    """Its global names and attributes."""
    inner = (_mentioned(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _free_names(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return {name.id for name in names} - bound


def _attributes(code: str) -> set[str]:
    return {node.attr for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Attribute)}
