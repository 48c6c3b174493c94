"""Turning a function that takes option groups into a Typer command."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from typing import Annotated, Any, Literal

import typer

from featscale import __version__
from featscale.errors import UsageError, as_utf8
from featscale.tables.formats import FORMATS

_FORMAT: Any = Literal[tuple(FORMATS)] | None


def _show_version(asked: bool) -> None:
    if asked:
        print(f"featscale {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]
Input = Annotated[
    str, typer.Argument(metavar="INPUT", help="A file, a directory, a quoted glob, or - for stdin.")
]
Params = Annotated[str, typer.Option("-p", "--params", metavar="FILE", help="The sidecar.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


Config = Annotated[
    str | None,
    typer.Option(
        "--config", metavar="FILE.toml", help="Take options from here; these override it."
    ),
]


def _value(field: Field[Any], given: Any) -> Any:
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
    """A parsed command line. It can be pickled."""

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

            settings = configured(path, {name: values[name] for name in self.typed & values.keys()})
            values |= {name: settings[name] for name in values.keys() & settings}
        for name, group in groups.items():
            given = {field.name: values.pop(field.name) for field in fields(group)}
            values[name] = group(**{key: v for key, v in given.items() if v is not None})
        return self.command(**values) or 0


def expand(command: Callable[..., int | None]) -> Callable[..., Invocation]:
    """Replace each parameter whose type is a dataclass of `featscale.options` by its fields."""
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if not is_dataclass(parameter.annotation):
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
            continue
        for field in fields(parameter.annotation):
            settings = dict(field.metadata)
            kind = _FORMAT if field.name == "format" else field.type
            default = inspect.Parameter.empty if field.default is MISSING else field.default
            repeats = settings.pop("once", False) or field.type == Sequence[str]
            option = typer.Option(*settings.pop("flags"), **settings)
            parameters.append(
                inspect.Parameter(
                    field.name,
                    parameter.KEYWORD_ONLY,
                    default=None if repeats else default,
                    annotation=Annotated[list[str] | None if repeats else kind, option],
                )
            )

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters += [
        inspect.Parameter("version", keyword, default=False, annotation=Version),
        inspect.Parameter("context", keyword, annotation=typer.Context),
    ]

    def expanded(version: bool, context: typer.Context, **values: Any) -> Invocation:
        sources = {name: context.get_parameter_source(name) for name in values}
        typed = {
            name for name, source in sources.items() if source and source.name == "COMMANDLINE"
        }
        return Invocation(command, values, typed)

    expanded.__doc__ = command.__doc__
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
