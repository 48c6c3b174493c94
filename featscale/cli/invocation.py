"""A parsed command line, and the call that it stands for."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field, dataclass, fields, is_dataclass
from typing import Any

from featscale.errors import UsageError, as_utf8
from featscale.options import Recipe, kinds_of


def _value(field: Field[Any], given: Any) -> Any:
    if isinstance(given, str) and "min" in field.metadata:
        with suppress(ValueError):  # The option's group then says what it takes.
            return int(given) if int in kinds_of(field) else float(given)
    if not isinstance(given, list):
        return given
    # Names and tokens are compared with decoded cells, whatever the locale is.
    texts = list(map(as_utf8, given))
    if not field.metadata.get("once"):
        return texts
    if len(set(texts)) > 1:
        hint = "-x leaves more columns alone, and -s gives some another chain."
        raise UsageError(f"--{field.name} can be given only once", hint)
    return texts[0]


@dataclass(frozen=True)
class Invocation:
    """Holds nothing of Typer, so a process that has not loaded Typer can run it."""

    command: Callable[..., int | None]
    values: dict[str, Any]
    # The names of those that were typed, and are no defaults.
    typed: set[str]

    def run(self) -> int:
        parameters = inspect.signature(self.command).parameters.values()
        groups: dict[str, Any] = {
            p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
        }
        values = dict(self.values)
        for field in (field for group in groups.values() for field in fields(group)):
            values[field.name] = _value(field, values[field.name])
        if (path := values.get("config")) is not None:
            from featscale.jobs.config import configured

            typed = {name: values[name] for name in self.typed & values.keys()}
            settings = configured(path, typed, fits=Recipe in groups.values())
            values |= {name: settings[name] for name in values.keys() & settings}
        for name, group in groups.items():
            given = {field.name: values.pop(field.name) for field in fields(group)}
            values[name] = group(**{key: v for key, v in given.items() if v is not None})
        return self.command(**values) or 0
