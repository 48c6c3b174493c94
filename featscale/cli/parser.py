"""Parsing a command line with Typer."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from featscale import __version__
from featscale.cli.declare import Argument
from featscale.cli.invocation import Invocation
from featscale.cli.usage import explain
from featscale.errors import either
from featscale.options import choices_of
from featscale.tables.formats import FORMATS

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def parse(args: Sequence[str], commands: Mapping[str, Callable[..., int | None]]) -> Any:
    """An `Invocation`, or the exit code if Typer has done all that was asked."""
    named = next((arg for arg in args[:1] if arg in commands), None)
    app = _build(*(item for item in commands.items() if named in (None, item[0])))
    try:
        return app(args, prog_name="featscale", standalone_mode=False)
    except typer.TyperException as error:
        if args:
            raise explain(error, named, list(commands)) from None
        typer.echo(error.format_message(), err=True)
        return 2


@cache
def _build(*commands: tuple[str, Callable[..., int | None]]) -> Any:
    """Each command takes far longer to build than to parse."""
    app = typer.Typer(
        cls=_Group,
        rich_markup_mode=None,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name, command in commands:
        app.command(name, cls=_Command)(_expand(command))
    return get_command(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"featscale {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def _root(version: Version = False) -> None:
    """Scale the numeric columns of CSV and Parquet files, with no leak between splits.

    # Learn from the training data. The result is train.scaler.json, the sidecar
    featscale fit train.csv --target price
    # Scale any other file in the same way
    featscale transform test.csv -p train.scaler.json -o test.scaled.csv
    # See a command's options
    featscale fit --help
    """


class _Helpful:
    def format_help(self, ctx: Any, formatter: Any) -> None:
        from featscale.cli.help import render

        formatter.write(render(self, ctx))


class _Command(_Helpful, TyperCommand):
    pass


class _Group(_Helpful, TyperGroup):
    pass


def _of_field(field: Field[Any]) -> inspect.Parameter:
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
        _KEYWORD,
        default=unset,
        annotation=Annotated[kind, option],
    )


def _of_annotation(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, about = get_args(parameter.annotation)
    if isinstance(about, Argument):
        declared = typer.Argument(metavar=about.metavar, help=about.help)
    else:
        flags, hidden = about.flags.split(), about.help is None
        declared = typer.Option(*flags, metavar=about.metavar, help=about.help, hidden=hidden)
    return parameter.replace(kind=_KEYWORD, annotation=Annotated[kind, declared])


def _expand(command: Callable[..., int | None]) -> Callable[..., Invocation]:
    """Replace each parameter whose type is a dataclass of `featscale.options` by its fields."""
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            parameters += map(_of_field, fields(parameter.annotation))
        else:
            parameters.append(_of_annotation(parameter))
    parameters += [
        inspect.Parameter("version", _KEYWORD, default=False, annotation=Version),
        inspect.Parameter("context", _KEYWORD, annotation=typer.Context),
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
