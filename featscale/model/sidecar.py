"""A model as JSON, and back. Loading only ever builds arrays and the steps of the method table."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from featscale.errors import FeatscaleError, quote
from featscale.model.chain import Chain
from featscale.model.migrate import upgrade
from featscale.model.model import Grouping, Layout, Model, Origin
from featscale.model.profile import PERCENTILES, Profile
from featscale.stats.need import Floats
from featscale.steps.base import Step
from featscale.steps.quantile import MOST_KNOTS
from featscale.steps.syntax import Call, parse_chain
from featscale.values.keys import KeyIndex
from featscale.values.marks import Marks
from featscale.values.numbers import Notation

VERSION = 2
SCHEMA = Path(__file__).with_name("sidecar.schema.json")
_MOMENTS = ("count", "mean", "std")


def dumps(model: Model, source_path: str | None) -> bytes:
    origin, grouping = model.origin, model.grouping
    document: dict[str, Any] = {
        "format": "featscale",
        "version": VERSION,
        "source": {
            "path": source_path,
            "rows": origin.rows,
            "columns": _inline(origin.columns),
            "where": _inline(origin.where),
        },
        "reading": {
            "na": _inline(origin.na),
            # JSON has no infinity.
            "na_numbers": _inline([n if math.isfinite(n) else str(n) for n in origin.sentinels]),
            "no_header": origin.no_header,
            "booleans": _inline(origin.booleans),
            "marks": origin.marks and _inline(origin.marks._asdict()),
            "layout": _inline(asdict(origin.layout)),
        },
        "target": model.target,
        "chains": [_dump_chain(chain, grouped=False) for chain in model.chains],
    }
    if grouping:
        document["groups"] = {
            "by": _inline(grouping.by),
            "typed": _inline(grouping.index.typed),
            "keys": _inline(grouping.index.keys),
            "chains": [_dump_chain(chain, grouped=True) for chain in grouping.chains],
            "min": _dump_values(model.columns, grouping.min, grouped=True),
            "max": _dump_values(model.columns, grouping.max, grouped=True),
        }
        if grouping.moments is not None:
            document["groups"]["moments"] = {
                name: _dump_values(model.columns, values, grouped=True)
                for name, values in zip(_MOMENTS, grouping.moments, strict=True)
            }
    profile = {f.name: getattr(model.profile, f.name) for f in fields(Profile)}
    profile = {k: v.tolist() if v.ndim == 1 else list(map(_inline, v)) for k, v in profile.items()}
    document["profiles"] = {
        name: {key: values[i] for key, values in profile.items()}
        for i, name in enumerate(model.columns)
    }
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _inline(value: Any) -> orjson.Fragment:
    """A list on one line, however the rest is indented."""
    value = np.ascontiguousarray(value) if isinstance(value, np.ndarray) else value
    # Decoded, because each result of `dumps` holds on to a buffer many times its length.
    return orjson.Fragment(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode())


def _dump_chain(chain: Chain, grouped: bool) -> dict[str, Any]:
    steps = [
        {"step": call.name}
        | {
            name.rstrip("_"): _dump_values(chain.columns, value, grouped)
            if isinstance(value, np.ndarray)
            else value
            for name, value in step.parameters.items()
        }
        for call, step in zip(chain.calls, chain.steps, strict=True)
    ]
    return {"method": chain.method, "columns": _inline(chain.columns), "steps": steps}


def _dump_values(columns: Sequence[str], values: Floats, grouped: bool) -> dict[str, Any]:
    if values.ndim == 3:
        lists = ([row[~np.isnan(row)] for row in table] for table in values)
        entries: list[Any] = [_inline(rows if grouped else rows[0]) for rows in lists]
    else:
        entries = [_inline(row) for row in values] if grouped else values[:, 0].tolist()
    return dict(zip(columns, entries, strict=True))


class _DamageError(ValueError):
    pass


def _require(condition: Any, damage: str) -> None:
    if not condition:
        raise _DamageError(damage)


def _refuse_constant(word: str) -> None:
    raise _DamageError(f"it holds {word}")


@cache
def _validator() -> Any:
    import fastjsonschema

    return fastjsonschema.compile(orjson.loads(SCHEMA.read_bytes()))


def loads(data: bytes, name: str) -> Model:
    """Validate and load a sidecar. The origin's path is left as stored, relative to the sidecar."""
    try:
        # orjson would reserve ten times the file's size, and crash if it cannot have it.
        document = json.loads(data.decode("utf-8-sig"), parse_constant=_refuse_constant)
        if not isinstance(document, dict) or document.get("format") != "featscale":
            raise FeatscaleError(f"{name} is not a featscale sidecar", "`featscale fit` makes one.")
        version = document.get("version")
        if isinstance(version, int) and version > VERSION:
            raise FeatscaleError(
                f"{name} is a version {version} sidecar; this featscale reads up to {VERSION}",
                "Upgrade featscale.",
            )
        _validator()(upgrade(document))
        if re.search(rb"\\u[dD]", data):
            json.dumps(document, ensure_ascii=False).encode()  # Fails on half a surrogate pair.
        return _load_model(document)
    # The JSON and schema errors are ValueErrors too.
    except (ValueError, OverflowError, RecursionError) as error:
        damage = str(error).replace("data.", "", 1).replace("data must", "it must", 1)[:200]
        raise FeatscaleError(
            f"{name} is damaged or is not a sidecar: {damage}",
            "Restore it, or make it again with `featscale fit`.",
        ) from None


def _load_model(document: dict[str, Any]) -> Model:
    source, reading = document["source"], document["reading"]
    origin = Origin(
        source["path"],
        int(source["rows"]),
        tuple(source["columns"]),
        tuple(source["where"]),
        tuple(reading["na"]),
        tuple(map(float, reading["na_numbers"])),
        reading["no_header"],
        tuple(reading["booleans"]),
        reading["marks"] and Marks(**reading["marks"]),
        Layout(**reading["layout"]),
    )
    try:
        "a".encode(origin.layout.encoding or "utf-8")
    except LookupError:
        raise _DamageError("its encoding is unknown") from None
    chains = tuple(_load_chain(chain, None) for chain in document["chains"])
    columns = [name for chain in chains for name in chain.columns]
    _require(len(set(columns)) == len(columns), "a column is in two chains")
    _require(set(columns) <= set(origin.columns), "a scaled column is not among the source's")
    _require(set(document["profiles"]) == set(columns), "the profiles do not match the columns")
    mixed = any(chain.by_row and document["target"] in chain.columns for chain in chains)
    _require(not mixed, "the target is in a row norm")

    entries = [document["profiles"][name] for name in columns]
    arrays: dict[str, Any] = {
        f.name: _numbers([entry[f.name] for entry in entries], f.name) for f in fields(Profile)
    }
    counts = {name: arrays[name].astype(np.intp) for name in ("count", "missing", "sampled")}
    profile = Profile(**(arrays | counts))
    _require(profile.percentiles.shape == (len(columns), PERCENTILES), "a profile is misshapen")
    ordered = (profile.percentiles[:, 1:] >= profile.percentiles[:, :-1]).all()
    _require(ordered and (profile.min <= profile.max).all(), "a profile is out of order")
    _require(profile.count.all(), "a profile counts no values")

    grouping = _load_grouping(document["groups"], chains, origin) if "groups" in document else None
    return Model(origin, document["target"], chains, profile, grouping)


def _load_grouping(entry: dict[str, Any], ungrouped: tuple[Chain, ...], origin: Origin) -> Grouping:
    by, keys = tuple(entry["by"]), tuple(map(tuple, entry["keys"]))
    _require(len(set(by)) == len(by), "a --by column is repeated")
    _require(
        all(len(key) == len(by) for key in (*keys, entry["typed"])),
        "a group's key has the wrong length",
    )
    _require(len(set(keys)) == len(keys), "a group's key is repeated")
    chains = tuple(_load_chain(chain, len(keys)) for chain in entry["chains"])
    same = [(c.columns, c.calls) for c in chains] == [(c.columns, c.calls) for c in ungrouped]
    _require(same, "the groups' chains differ from the ungrouped ones")
    columns = [name for chain in chains for name in chain.columns]
    low, high = (_load_values(entry[end], end, columns, len(keys)) for end in ("min", "max"))
    _require((low <= high).all(), "a group's minimum is above its maximum")
    moments = None
    if stored := entry.get("moments"):
        moments = np.stack(
            [_load_values(stored[name], name, columns, len(keys)) for name in _MOMENTS]
        )
        _require((moments[::2] >= 0).all(), "a group's count or σ is negative")
    index = KeyIndex(keys, tuple(entry["typed"]), Notation(*origin.marks or ()))
    return Grouping(by, index, chains, low, high, moments)


def _load_chain(entry: dict[str, Any], groups: int | None) -> Chain:
    try:
        calls = parse_chain(entry["method"])
    except FeatscaleError as error:
        raise _DamageError(error.message) from None
    named = [step["step"] for step in entry["steps"]]
    _require(named == [c.name for c in calls], f"the steps are not {quote(entry['method'])}")
    steps = (
        _load_step(call, step, entry["columns"], groups)
        for call, step in zip(calls, entry["steps"], strict=True)
    )
    return Chain(tuple(entry["columns"]), calls, tuple(steps))


def _load_step(call: Call, entry: dict[str, Any], columns: list[str], groups: int | None) -> Step:
    stored = {f.name.rstrip("_"): f for f in fields(call.kind) if f.repr}
    _require(set(entry) == {"step", *stored}, f"{call.name} needs exactly {sorted(stored)}")
    values: dict[str, Any] = {}
    for key, field in stored.items():
        value = entry[key]
        if field.type in (float, bool):
            _require(isinstance(value, bool) == (field.type is bool), f"{key} has the wrong type")
            _require(not isinstance(value, dict), f"{key} has the wrong type")
            values[field.name] = value if field.type is bool else float(value)
        else:
            values[field.name] = _load_values(value, key, columns, groups)
        _require(key not in call.kind.divisors or (values[key] > 0).all(), f"{key} is not positive")
    numbers = tuple(value for value in values.values() if isinstance(value, float))
    stated: Any = call.args or tuple(f.default for f in stored.values() if f.type is float)
    _require(not numbers or numbers == stated, f"the limits of {call} do not match its name")
    return call.kind(**values)


def _load_values(entry: Any, key: str, columns: list[str], groups: int | None) -> Floats:
    matched = isinstance(entry, dict) and set(entry) == set(columns)
    _require(matched, f"{key} does not have a value for each column")
    rows = [[entry[name]] if groups is None else entry[name] for name in columns]
    sized = all(isinstance(row, list) and len(row) == (groups or 1) for row in rows)
    _require(sized, f"{key} does not have a value for each group")
    if key != "knots":
        values = _numbers(rows, key)
        _require(values.ndim == 2, f"{key} holds something other than numbers")
        return values
    lists = [_numbers(knots, key) for row in rows for knots in row]
    usable = all(
        k.ndim == 1 and 0 < len(k) <= MOST_KNOTS and (k[1:] >= k[:-1]).all() for k in lists
    )
    _require(usable, "the knots are not a rising list")
    table = np.full((len(lists), max(map(len, lists))), np.nan)
    for row, knots in zip(table, lists, strict=True):
        row[: len(knots)] = knots
    return table.reshape(len(columns), groups or 1, -1)


def _numbers(values: Any, key: str) -> Floats:
    array = np.array(values)
    _require(array.dtype.kind in "iuf", f"{key} holds something other than numbers")
    _require(np.isfinite(array).all(), f"{key} is not finite")
    return array.astype(np.float64)
