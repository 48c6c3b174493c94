"""Matching a model's columns to those of an input."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featscale.engine.choose import repeated_column
from featscale.engine.notation import settle
from featscale.engine.reader import Reader
from featscale.engine.run import Run
from featscale.errors import CellError, FeatscaleError, UsageError, listing, plural, quote
from featscale.model.model import Model, Origin
from featscale.model.scaling import Scaling
from featscale.names import Names
from featscale.options import Policy, Reading
from featscale.stats.need import Floats, Ints
from featscale.tables.keys import Keys
from featscale.tables.source import Source


def reading_for(model: Model, reading: Reading) -> Reading:
    """The user's reading options on top of the sidecar's."""
    no_header = reading.no_header or (model.origin.no_header and reading.header is None)
    return replace(reading, no_header=no_header)


@dataclass(frozen=True)
class Binding:
    """The input's column `reader.columns[i]` is scaled as the fitted one `scaling.names[i]`."""

    reader: Reader
    scaling: Scaling
    allow_unseen: bool = False

    @cached_property
    def origin(self) -> Origin:
        """`--na` describes raw data. Among scaled values, the 0 of `--na 0` is a number."""
        origin = self.scaling.model.origin
        return replace(origin, na=(), sentinels=()) if self.scaling.inverse else origin

    def groups(self, x: Floats, keys: Keys | None) -> Ints | None:
        """Each row's group, or −1 for the ungrouped fit."""
        grouping = self.scaling.model.grouping
        if keys is None or grouping is None:
            return None
        group = keys.groups(grouping.index)
        unseen = np.flatnonzero(group < 0)
        if len(unseen):  # A row with neither a key nor a value needs no parameters.
            keyed = np.array([any(key) for key in keys.distinct])[keys.codes[unseen]]
            unseen = unseen[keyed | ~np.isnan(x[:, unseen]).all(axis=0)]
        if len(unseen) and not self.allow_unseen:
            key = zip(grouping.by, keys.distinct[keys.codes[unseen[0]]], strict=True)
            named = ", ".join(f"{name} = {quote(value)}" for name, value in key)
            raise CellError(
                int((~np.isnan(x[:, unseen[0]])).argmax()),
                int(unseen[0]),
                f"is in a group that training lacked: {named}",
                "Pass --unseen global to scale such rows by the ungrouped fit.",
            )
        return group


def match(model: Model, names: Names) -> dict[str, str]:
    """The input's name for each fitted or `--by` column that it has."""
    trained = model.origin.columns
    if model.origin.no_header:
        if len(names.names) != len(trained):
            raise FeatscaleError(
                f"{names.owner} has {plural(len(names.names), 'field')}, and the sidecar was "
                f"fitted on a file with {len(trained)} and no header",
                "Columns without names are matched by position, so none may be added or left out.",
            )
        if not set(trained) & set(names.index):
            return dict(zip(trained, names.names, strict=True))
    known = Names(trained, "")
    found = {name: names.find(name) for name in (*model.columns, *model.by)}
    # A loose match must be unique on the sidecar's side too.
    return {
        name: real for name, real in found.items() if real is not None and known.find(real) == name
    }


def _require(wanted: Sequence[str], found: dict[str, str], names: Names, why: str = "") -> None:
    if absent := [name for name in wanted if name not in found]:
        raise FeatscaleError(
            f"{names.owner} lacks {plural(len(absent), 'column')} that the sidecar needs: "
            f"{listing(absent)}",
            why + names.suggest(absent[0]),
        )


def bind_pairs(
    model: Model, names: Names, pairs: dict[str, str], policy: Policy, inverse: bool = False
) -> Binding:
    """`pairs` maps columns of the input to fitted ones."""
    found = match(model, names) if model.by else {}
    _require(model.by, found, names, "It was fitted with --by, so each row must name its group. ")
    columns = tuple(sorted(pairs, key=names.index.__getitem__))
    booleans = frozenset(name for name in columns if pairs[name] in model.origin.booleans)
    by = tuple(found[name] for name in model.by)
    last_key = model.grouping.index.keys[-1] if model.grouping else ()
    counted = frozenset(
        name for name, key in zip(by, last_key, strict=True) if key.lstrip("-").isdigit()
    )
    return Binding(
        Reader(columns, by, booleans=booleans, counted=counted),
        Scaling(model, tuple(pairs[name] for name in columns), inverse, policy.out_of_range),
        policy.unseen == "global",
    )


def bind(model: Model, names: Names, policy: Policy) -> Binding:
    """For `transform`: every fitted column must be there, the target aside."""
    found = match(model, names)
    _require(model.features, found, names)
    return bind_pairs(model, names, {found[n]: n for n in model.columns if n in found}, policy)


def bind_inverse(
    model: Model, names: Names, policy: Policy, columns: Sequence[str], maps: Sequence[str]
) -> Binding:
    scaled, trained = set(model.columns), Names(model.origin.columns, "the sidecar")

    def fitted(name: str) -> str:
        if name not in scaled:
            hint = f"The scaled columns are {listing(model.columns)}."
            raise UsageError(f"column {quote(name)} was never scaled", hint)
        return name

    found = match(model, names) if columns or not maps else {}
    if columns:
        picked = trained.select(columns).items()
        wanted = [fitted(name) for name, outright in picked if outright or name in scaled]
        _require(wanted, found, names)
    else:
        wanted = [name for name in model.columns if name in found]
    pairs = {found[name]: name for name in wanted}
    if pairs and not columns and not maps:
        _refuse_suffixed(list(pairs), names, trained)
    for text in maps:
        splits = [(text[:i], text[i + 1 :]) for i, sign in enumerate(text) if sign == "="]
        if not splits:
            raise UsageError(f"--map takes FILE_COLUMN=FITTED_COLUMN, not {quote(text)}")
        column, model_column = max(
            splits, key=lambda s: (names.find(s[0]) is not None) + (trained.find(s[1]) is not None)
        )
        if model.origin.no_header and names.names[0] == "c1" and names.find(column) is None:
            hint = "The sidecar was fitted without a header. If this file has one, pass --header 1."
            raise UsageError(f"{names.owner} has no column {quote(column)}", hint)
        pairs[names.one(column)] = fitted(trained.one(model_column))
    if not pairs:
        raise FeatscaleError(
            f"{names.owner} has none of the scaled columns ({listing(model.columns)})",
            "Say which is which with --map FILE_COLUMN=FITTED_COLUMN.",
        )
    for chain in model.chains:
        if not set(chain.columns).isdisjoint(pairs.values()):
            chain.check_invertible()
    return bind_pairs(model, names, pairs, policy, inverse=True)


def _refuse_suffixed(columns: Sequence[str], names: Names, trained: Names) -> None:
    """After `--suffix`, the columns with the fitted names are the ones that were not scaled."""
    first = columns[0]
    added = {name for name in names.names if trained.find(name) is None}
    for twin in sorted(name for name in added if name.startswith(first)):
        if all(column + twin.removeprefix(first) in added for column in columns):
            raise UsageError(
                f"{names.owner} has both {quote(first)} and {quote(twin)}; which is scaled?",
                f"Name each scaled column, with --map {shlex.quote(f'{twin}={first}')} or with -c.",
            )


def prepare(run: Run, source: Source, binding: Binding) -> None:
    """Refuse columns that have the right name but cannot be used, and settle the notation."""
    first = source.files[0]
    for name in binding.reader.names:
        if name in first.repeated:
            raise repeated_column(source.location.name, first.repeated[name])
    if keys := sorted(set(binding.reader.columns).difference(first.names)):
        raise FeatscaleError(f"{quote(keys[0])} is a partition key here, which cannot be scaled")
    columns = binding.reader.columns
    if note := settle(source, columns, set(columns), origin=binding.origin).note:
        run.listener.note(note)
