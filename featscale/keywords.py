"""Python's keyword arguments as the options of the command line."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, fields
from typing import Any

from featscale.errors import UsageError, quote

type Path = str | os.PathLike[str]
# One option's text, or several as if the option were repeated.
type Texts = str | Iterable[str]
# A mapping, or the `KEY=VALUE` texts of the command line.
type Pairs = Mapping[str, object] | Texts


def texts(value: object, option: str = "") -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(pair for key in value for pair in _pairs(str(key), value[key], option))
    is_scalar = isinstance(value, str) or getattr(value, "shape", None) == ()
    if isinstance(value, Iterable) and not is_scalar:
        return tuple(map(str, value))
    return (str(value),)


def _pairs(key: str, items: object, option: str) -> list[str]:
    if not (values := texts(items)):
        raise UsageError(f"the list of values for {quote(key)} is empty")
    # In a condition, a value's own = would be read as part of the sign ==.
    return [key + ("==" if option == "where" and v[:1] == "=" else "=") + v for v in values]


def as_options(given: Mapping[str, Any], *groups: Any) -> list[Any]:
    """One object for each group of `featscale.options`. None means that a value is not given."""
    if unknown := given.keys() - {field.name for group in groups for field in fields(group)}:
        raise UsageError(f"there is no option called {min(unknown)}")

    def build(group: Any) -> Any:
        present = (field for field in fields(group) if given.get(field.name) is not None)
        return group(**{field.name: _value(field, given[field.name]) for field in present})

    return list(map(build, groups))


def _value(field: Field[Any], value: Any) -> Any:
    if field.type == Sequence[str]:
        return texts(value, field.name)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # These name one column or chain, and a frame's labels need not be text.
    return str(value) if field.metadata.get("once") else value
