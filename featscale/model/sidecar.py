"""A model as JSON, and back. Loading only ever builds arrays and the steps of the method table."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from featscale.arrays import Floats
from featscale.errors import FeatscaleError, quote
from featscale.model.chain import Chain
from featscale.model.migrate import upgrade
from featscale.model.model import Grouping, Layout, Model, Origin, pool_ends
from featscale.model.profile import PERCENTILES, Profile
from featscale.stats.ragged import Ragged
from featscale.steps.base import Step
from featscale.steps.syntax import Call, parse_chain
from featscale.values.keys import KeyIndex
from featscale.values.marks import Marks, notation_of

VERSION = 2
SCHEMA = Path(__file__).with_name("sidecar.schema.json")
_CHAINS_DIFFER = "the groups' chains differ from the ungrouped ones"
_MOMENTS = ("count", "mean", "std")


def dumps(model: Model, source_path: str | None) -> bytes:
    origin, grouping, marks = model.origin, model.grouping, model.origin.marks
    document: dict[str, Any] = {
        "format": "featscale",
        "version": VERSION,
        "source": {
            "path": source_path,
            "rows": origin.rows,
            "columns": _inline(origin.columns),
            "where": _inline(origin.where),
            **({} if origin.weight is None else {"weight": origin.weight}),
            **({"shared": _inline(origin.shared)} if origin.shared else {}),
        },
        "reading": {
            "na": _inline(origin.na),
            # JSON has no infinity.
            "na_numbers": _inline([n if math.isfinite(n) else str(n) for n in origin.sentinels]),
            "no_header": origin.no_header,
            "booleans": _inline(origin.booleans),
            "units": _inline(origin.units),
            "marks": marks and _inline({"decimal": marks.decimal, "thousands": marks.thousands}),
            **({"guessed_point": True} if marks and marks.guessed else {}),
            "layout": _inline(asdict(origin.layout)),
        },
        "target": model.target,
        "chains": [_dump_chain(chain, grouped=False) for chain in model.chains],
    }
    if grouping.by:
        document["groups"] = {
            "by": _inline(grouping.by),
            "typed": _inline(grouping.index.typed),
            "keys": _inline(grouping.index.keys),
            "chains": [_dump_chain(chain, grouped=True) for chain in model.chains],
            "min": _dump_values(model.columns, grouping.min, grouped=True),
            "max": _dump_values(model.columns, grouping.max, grouped=True),
        }
        if grouping.moments is not None:
            document["groups"]["moments"] = {
                name: _dump_values(model.columns, values, grouped=True)
                for name, values in zip(_MOMENTS, grouping.moments, strict=True)
            }
    if model.profile is None:
        document["ranges"] = {name: _inline(ends) for name, ends in model.ranges.items()}
    else:
        document["profiles"] = _dump_profile(model.columns, model.profile)
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _dump_profile(columns: Sequence[str], profile: Profile) -> dict[str, Any]:
    tables = {
        k: v.tolist() if v.ndim == 1 else list(map(_inline, v)) for k, v in vars(profile).items()
    }
    return {
        name: {key: values[i] for key, values in tables.items()} for i, name in enumerate(columns)
    }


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
            if name in step.tables
            else value
            for name, value in step.parameters.items()
        }
        for call, step in zip(chain.calls, chain.steps, strict=True)
    ]
    return {"method": chain.method, "columns": _inline(chain.columns), "steps": steps}


def _dump_values(columns: Sequence[str], values: Any, grouped: bool) -> dict[str, Any]:
    """Either the ungrouped fit, which is group 0, or all the other groups."""
    entries: Iterable[Any]
    if not isinstance(values, Ragged):
        entries = map(_inline, values[:, 1:]) if grouped else values[:, 0].tolist()
    elif grouped:
        entries = (_inline(list(values[column, 1:].lists())) for column in range(len(columns)))
    else:
        entries = map(_inline, values[:, 0].lists())
    return dict(zip(columns, entries, strict=True))


def _require(condition: Any, damage: str) -> None:
    if not condition:
        raise ValueError(damage)


@cache
def _validator() -> Any:
    import fastjsonschema

    # The details go unused, and take two thirds of the time to compile.
    return fastjsonschema.compile(orjson.loads(SCHEMA.read_bytes()), detailed_exceptions=False)


def loads(data: bytes, name: str) -> Model:
    """Validate and load a sidecar. The origin's path is left as stored, relative to the sidecar."""
    try:
        # orjson would reserve ten times the file's size, and crash if it cannot have it.
        document = json.loads(
            data.decode("utf-8-sig"),
            parse_constant=lambda word: _require(False, f"it holds {word}"),
        )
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


def without_groups(data: bytes) -> bytes:
    """A sidecar less the part that can be most of it, if it is still laid out as `dumps` does."""
    start = data.find(b'\n  "groups": {\n')
    stop = data.find(closing := b"\n  },", start)
    return data[:start] + data[stop + len(closing) :] if 0 < start < stop else data


def _load_model(document: dict[str, Any]) -> Model:
    source, reading = document["source"], document["reading"]
    layout = reading["layout"]
    origin = Origin(
        source["path"],
        source["rows"] and int(source["rows"]),
        tuple(source["columns"]),
        tuple(source["where"]),
        tuple(reading["na"]),
        tuple(map(float, reading["na_numbers"])),
        reading["no_header"],
        tuple(reading["booleans"]),
        reading["marks"] and Marks(**reading["marks"], guessed="guessed_point" in reading),
        Layout(**layout | {"subheader": tuple(map(tuple, layout["subheader"]))}),
        reading["units"],
        source.get("weight"),
        tuple(map(tuple, source.get("shared", ()))),
    )
    try:
        "a".encode(origin.layout.encoding or "utf-8")
    except LookupError:
        raise ValueError("its encoding is unknown") from None
    groups = document.get("groups", {"chains": [None] * len(document["chains"]), "keys": []})
    _require(len(groups["chains"]) == len(document["chains"]), _CHAINS_DIFFER)
    entries = zip(document["chains"], groups["chains"], strict=True)
    chains = tuple(_load_chain(plain, grouped, len(groups["keys"])) for plain, grouped in entries)
    columns = [name for chain in chains for name in chain.columns]
    _require(len(set(columns)) == len(columns), "a column is in two chains")
    _require(set(columns) <= set(origin.columns), "a scaled column is not among the source's")
    mixed = any(chain.by_row and document["target"] in chain.columns for chain in chains)
    _require(not mixed, "the target is mixed with other columns")

    _require(("profiles" in document) != ("ranges" in document), "it needs profiles or ranges")
    _require(("ranges" in document) == (origin.rows is None), "its rows and profiles disagree")
    if "ranges" in document:
        _require("groups" not in document, "it has groups but no profiles")
        ranges = _load_ranges(document["ranges"], columns)
        return Model(origin, document["target"], chains, None, ranges)

    profile = _load_profile(document["profiles"], columns)
    position = {name: i for i, name in enumerate(columns)}
    _require(set(origin.shared) <= {chain.columns for chain in chains}, "a pool is not a chain")
    pools = (np.array([position[name] for name in pool]) for pool in origin.shared)
    ends = pool_ends(profile.min[:, None], profile.max[:, None], pools)
    grouping = Grouping((), KeyIndex(), *ends)
    if "groups" in document:
        grouping = _load_grouping(groups, columns, profile, origin, grouping)
    return Model(origin, document["target"], chains, profile, grouping)


def _load_profile(entries: dict[str, Any], columns: list[str]) -> Profile:
    _require(set(entries) == set(columns), "the profiles do not match the columns")
    profiles = [entries[name] for name in columns]
    arrays: dict[str, Any] = {
        f.name: _numbers([entry[f.name] for entry in profiles], f.name) for f in fields(Profile)
    }
    counts = {name: arrays[name].astype(np.intp) for name in ("count", "missing", "sampled")}
    profile = Profile(**(arrays | counts))
    _require(profile.percentiles.shape == (len(columns), PERCENTILES), "a profile is misshapen")
    ordered = (profile.percentiles[:, 1:] >= profile.percentiles[:, :-1]).all()
    _require(ordered and (profile.min <= profile.max).all(), "a profile is out of order")
    _require(profile.count.all(), "a profile counts no values")
    return profile


def _load_ranges(entries: dict[str, Any], columns: list[str]) -> Grouping:
    _require(set(entries) <= set(columns), "the ranges do not match the columns")
    known = {name: _numbers(ends, "a range") for name, ends in entries.items()}
    low, high = np.array([known.get(name, [np.nan, np.nan]) for name in columns]).T
    _require(not (low > high).any(), "a range is out of order")
    return Grouping((), KeyIndex(), low[:, None], high[:, None])


def _load_grouping(
    entry: dict[str, Any], columns: list[str], profile: Profile, origin: Origin, ungrouped: Grouping
) -> Grouping:
    by, keys, typed = tuple(entry["by"]), tuple(map(tuple, entry["keys"])), tuple(entry["typed"])
    _require(len(set(by)) == len(by), "a --by column is repeated")
    _require({len(by)} == set(map(len, (*keys, typed))), "a group's key has the wrong length")
    _require(len(set(keys)) == len(keys), "a group's key is repeated")

    def table(stored: dict[str, Any], name: str) -> Any:
        overall = dict(zip(columns, getattr(profile, name).tolist(), strict=True))
        return _load_values(overall, stored[name], name, columns, len(keys))

    low, high, moments = table(entry, "min"), table(entry, "max"), None
    low[:, :1], high[:, :1] = ungrouped.min, ungrouped.max
    _require((low <= high).all(), "a group's minimum is above its maximum")
    if "moments" in entry:
        moments = np.stack([table(entry["moments"], name) for name in _MOMENTS])
        _require((moments[::2] >= 0).all(), "a group's count or σ is negative")
    return Grouping(by, KeyIndex(keys, typed, notation_of(origin.marks)), low, high, moments)


def _load_chain(entry: dict[str, Any], grouped: dict[str, Any] | None, groups: int) -> Chain:
    """`grouped` is the same chain with a list, one for each group, in place of each value."""
    try:
        calls = parse_chain(entry["method"])
    except FeatscaleError as error:
        raise ValueError(error.message) from None
    twin = grouped or entry
    _require(all(twin[key] == entry[key] for key in ("method", "columns")), _CHAINS_DIFFER)
    for each in (entry, twin):
        named = [step["step"] for step in each["steps"]]
        _require(named == [c.name for c in calls], f"the steps are not {quote(entry['method'])}")
    steps = (
        _load_step(call, plain, by_group, entry["columns"], groups)
        for call, plain, by_group in zip(calls, entry["steps"], twin["steps"], strict=True)
    )
    return Chain(tuple(entry["columns"]), calls, tuple(steps))


def _load_step(
    call: Call, entry: dict[str, Any], grouped: dict[str, Any], columns: list[str], groups: int
) -> Step:
    present = (f for f in fields(call.kind) if f.default is not None or f.name in entry)
    stored = {f.name.rstrip("_"): f for f in present}
    complete = set(entry) == set(grouped) == {"step", *stored}
    _require(complete, f"{call.name} needs exactly {sorted(stored)}")
    values: dict[str, Any] = {}
    for key, field in stored.items():
        value = entry[key]
        if field.type in (float, bool):
            typed = isinstance(value, bool) == (field.type is bool) and not isinstance(value, dict)
            _require(typed, f"{key} has the wrong type")
            values[field.name] = value if field.type is bool else float(value)
        else:
            ragged = field.type is Ragged
            values[field.name] = _load_values(value, grouped[key], key, columns, groups, ragged)
    numbers = tuple(value for value in values.values() if isinstance(value, float))
    stated: Any = call.args or tuple(f.default for f in stored.values() if f.type is float)
    _require(not numbers or numbers == stated, f"the limits of {call} do not match its name")
    shared = (key for key, field in stored.items() if field.type in (float, bool))
    _require(all(grouped[key] == entry[key] for key in shared), _CHAINS_DIFFER)
    step = call.kind(**values)
    _require(not (damage := step.damage()), str(damage))
    return step


def _load_values(
    entry: Any, grouped: Any, key: str, columns: list[str], groups: int, ragged: bool = False
) -> Floats | Ragged:
    matched = all(isinstance(each, dict) and set(each) == set(columns) for each in (entry, grouped))
    _require(matched, f"{key} does not have a value for each column")
    others: list[Any] = [grouped[name] if groups else [] for name in columns]
    sized = all(isinstance(row, list) and len(row) == groups for row in others)
    _require(sized, f"{key} does not have a value for each group")
    values = [
        value for name, row in zip(columns, others, strict=True) for value in (entry[name], *row)
    ]
    sizes = None
    if ragged:
        _require(all(isinstance(value, list) for value in values), f"{key} holds no lists")
        sizes = np.reshape(list(map(len, values)), (len(columns), -1))
        values = [number for value in values for number in value]
    flat = _numbers(values, key)
    _require(flat.ndim == 1, f"{key} holds something other than numbers")
    return flat.reshape(len(columns), -1) if sizes is None else Ragged.of(flat, sizes)


def _numbers(values: Any, key: str) -> Floats:
    array = np.array(values)
    _require(array.dtype.kind in "iuf", f"{key} holds something other than numbers")
    _require(np.isfinite(array).all(), f"{key} is not finite")
    return array.astype(np.float64)
