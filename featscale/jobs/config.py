"""Options from a TOML file. Its keys are their long names."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import Field, fields
from difflib import get_close_matches
from typing import Any, get_args

from featscale.errors import FeatscaleError, UsageError, quote
from featscale.fitting.plan import parse_choices
from featscale.names import fold, pools
from featscale.options import FromFile, Policy, Reading, Recipe, Running, Writing
from featscale.tables.bounds import SIGNS
from featscale.tables.location import Location
from featscale.tables.where import split
from featscale.values.bounds import Bound

# One file serves `fit` and `transform`, and each takes from it the options that it has.
_OPTIONS = {
    field.name.replace("_", "-"): (group, field)
    for group in (Recipe, Reading, Policy, Writing, Running)
    for field in fields(group)
}
_MOST_BYTES = 16 << 20


def configured(path: Any, given: Mapping[str, Any], fits: bool = True) -> dict[str, Any]:
    """The file's values, with those `given` in their place."""
    settings = _load(path)
    if not fits:
        # The training file's footer would cost another file its last rows.
        settings.pop("skip_footer", None)
        if "output" in settings.keys() - given.keys():
            raise UsageError(
                "the output in a config file is that of fit-transform, which this would replace",
                "Name this one with -o.",
            )
    for name in settings.keys() & {"columns", "exclude", "scale", "shared"}:
        settings[name] = tuple(map(FromFile, settings[name]))
    merged = {**settings, **given}
    if "scale" in given and "scale" in settings:
        merged["scale"] = (*settings["scale"], *given["scale"])
    # A condition replaces only its like, and none replaces a !=, because a lost one would leak.
    if "where" in given and "where" in settings:
        replaced = {subject for subject in map(_subject, given["where"]) if subject[1] != "!"}
        kept = (text for text in settings["where"] if _subject(text) not in replaced)
        merged["where"] = (*kept, *given["where"])
    return merged


def _subject(condition: str) -> tuple[str, str]:
    """Its column, and which way it points."""
    column, sign, value = split(condition, None)
    # A bound holds no sign, so this one is part of the column's name.
    while sign in SIGNS and re.search("[<>=]", value):
        rest, later, value = split(value, None)
        column, sign = column + sign + rest, later
    return fold(column), sign[:1]


def _load(path: Any) -> dict[str, Any]:
    """The file's values, checked, by the names of the options' fields."""
    place = Location.of(path)
    with place.open() as stream, place.errors("read"):
        text = stream.read(_MOST_BYTES + 1).decode("utf-8-sig", "replace")
    try:
        if len(text) > _MOST_BYTES:
            raise ValueError(f"it is larger than {_MOST_BYTES >> 20} MB")
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{place.name} is not valid TOML: {error}") from None

    @contextmanager
    def at(key: str, after: str | None = None) -> Iterator[None]:
        try:
            yield
        except FeatscaleError as error:
            line = _line(text, key, after)
            raise UsageError(f"{place.name}, line {line}: {error.message}", error.hint) from None

    values: dict[str, Any] = {}
    for key, value in document.items():
        if key == "scale" and isinstance(value, Mapping):
            for columns, chain in value.items():
                with at(columns, after=key):
                    _, checked = _entry(key, _scale(columns, chain))
                values[key] = (*values.get(key, ()), *checked)
        else:
            with at(key):
                name, checked = _entry(key, value)
            values[name] = checked
    return values


def _scale(columns: str, chain: object) -> str:
    if not isinstance(chain, str):
        hint = "Options go above [scale]. A column's name that holds a dot needs double quotes."
        raise UsageError(f"{quote(columns)} in [scale] takes a chain in quotes", hint)
    return f"{columns}={chain}"


def _entry(key: str, value: Any) -> tuple[str, Any]:
    if key == "params":
        return key, _typed(key, value, str)
    if key not in _OPTIONS:
        nearest = get_close_matches(key, [*_OPTIONS, "params"], n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "The keys are the long option names."
        raise UsageError(f"unknown key {quote(key)}", hint)
    group, field = _OPTIONS[key]
    value = _value(key, value, field)
    options = group(**{field.name: value})
    if isinstance(options, Recipe):
        parse_choices(options)
        for _, sign, bound in (split(condition, None) for condition in options.where):
            if sign in SIGNS and not re.search("[<>=]", bound):
                Bound.parse(sign, bound)
    return field.name, value


def _value(key: str, value: Any, field: Field[Any]) -> Any:
    if field.type == Sequence[str]:
        value = pools(value) if key == "shared" and isinstance(value, list) else value
        items = value if isinstance(value, list) else [value]
        # `na = [-999]` means what `--na=-999` does.
        return tuple(
            str(item) if type(item) in (int, float) else _typed(key, item, str) for item in items
        )
    kind = next((k for k in (bool, int) if k in (field.type, *get_args(field.type))), str)
    return _typed(key, value, kind)


def _typed(key: str, value: Any, kind: type) -> Any:
    if type(value) is not kind:
        wanted = {bool: "true or false", int: "a whole number", str: "text in quotes"}[kind]
        raise UsageError(f"{key} takes {wanted}, not {quote(str(value))}")
    return value


def _line(text: str, key: str, after: str | None) -> int:
    """tomllib keeps no positions, so the key is looked for in the text."""
    start = 0
    for name in filter(None, [after, key]):
        pattern = re.compile(
            rf"""(^|[{{,.])[ \t\[]*["']?({re.escape(name)})["']?[ \t]*[=.\]]""", re.M
        )
        start = found.start(2) if (found := pattern.search(text, start)) else start
    return text.count("\n", 0, start) + 1
