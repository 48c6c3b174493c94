"""Turning a function that takes option groups into a Typer command."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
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


def _configured(context: typer.Context, values: dict[str, Any]) -> dict[str, Any]:
    from featscale.jobs.config import load

    sources = {name: context.get_parameter_source(name) for name in values}
    typed = {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
    return {name: value for name, value in load(values["config"]).items() if name not in typed}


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


def _is_mentioned(field: Field[Any], args: Sequence[str]) -> bool:
    letters = "".join(arg for arg in args if arg.startswith("-") and not arg.startswith("--"))
    return field.default is MISSING or any(
        any(arg.startswith(flag) for arg in args) if flag.startswith("--") else flag[1] in letters
        for flag in field.metadata["flags"]
    )


def expand(command: Callable[..., None], args: Sequence[str] | None) -> Callable[..., None]:
    """Replace each parameter whose type is a dataclass of `featscale.options` by its fields.

    Given `args`, it leaves out those that they do not mention. Typer takes a millisecond for each.
    """
    groups: dict[str, Any] = {}
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if not is_dataclass(parameter.annotation):
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
            continue
        groups[parameter.name] = parameter.annotation
        for field in fields(parameter.annotation):
            if args is not None and not _is_mentioned(field, args):
                continue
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

    def expanded(version: bool, context: typer.Context, **values: Any) -> None:
        settings = {} if values.get("config") is None else _configured(context, values)
        for name, group in groups.items():
            given = {f.name: _value(f, values.pop(f.name, None)) for f in fields(group)}
            given |= {key: settings[key] for key in given.keys() & settings}
            values[name] = group(**{key: v for key, v in given.items() if v is not None})
        values |= {key: settings[key] for key in values.keys() & settings}
        command(**values)

    expanded.__doc__ = command.__doc__
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
