"""Turning a function that takes option groups into a Typer command."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from featscale import __version__
from featscale.errors import UsageError, as_utf8, either
from featscale.options import choices_of, kinds_of
from featscale.tables.formats import FORMATS


def _show_version(asked: bool) -> None:
    if asked:
        print(f"featscale {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]
Input = Annotated[
    str, typer.Argument(metavar="INPUT", help="A file, a folder, a quoted glob, or - for stdin.")
]
Params = Annotated[
    str, typer.Option("-p", "--params", metavar="FILE", help="The sidecar, as saved by fit.")
]
Picture = Annotated[
    str | None,
    typer.Option("--plot", metavar="FILE", help="Also draw it: .png, .svg or .pdf (extra plot)."),
]

Config = Annotated[
    str | None,
    typer.Option("--config", metavar="FILE", help="Take options from this TOML file."),
]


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


class _Helpful:
    def format_help(self, ctx: Any, formatter: Any) -> None:
        from featscale.cli.help import render

        formatter.write(render(self, ctx))


class Command(_Helpful, TyperCommand):
    pass


class Group(_Helpful, TyperGroup):
    pass


def _parameter(field: Field[Any]) -> inspect.Parameter:
    """Typer hands every value over as text, so that `featscale.options` alone judges it."""
    about, default = field.metadata, field.default
    choices = list(FORMATS if field.name == "format" else choices_of(field))
    text = about["help"].format(either([c + " (default)" * (c == default) for c in choices]))
    if not choices and default and default is not MISSING and default != "-":
        text += f" Default: {default}."
    option = typer.Option(
        *about["flags"],
        metavar=about["metavar"],
        help=text,
        autocompletion=(lambda: choices) if choices else None,
    )
    repeats = about.get("once") or field.type == Sequence[str]
    kind: Any = bool if field.type is bool else list[str] | None if repeats else str | None
    unset = inspect.Parameter.empty if default is MISSING else False if kind is bool else None
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=unset,
        annotation=Annotated[kind, option],
    )


def expand(command: Callable[..., int | None]) -> Callable[..., Invocation]:
    """Replace each parameter whose type is a dataclass of `featscale.options` by its fields."""
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if not is_dataclass(parameter.annotation):
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
            continue
        parameters += map(_parameter, fields(parameter.annotation))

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
