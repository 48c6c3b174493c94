"""Matching a model's columns to those of an input."""

import shlex
from collections.abc import Sequence

from featscale.apply.binding import Binding
from featscale.errors import FeatscaleError, UsageError, listing, plural, quote
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Policy, Undoing
from featscale.scan.reader import Reader


def match(model: Model, names: Names) -> dict[str, str]:
    """The input's name for each fitted or `--by` column that it has."""
    origin = model.origin
    return find_columns([*model.columns, *model.by], origin.columns, origin.no_header, names)


def find_columns(
    wanted: Sequence[str], trained: Sequence[str], no_header: bool, names: Names
) -> dict[str, str]:
    if no_header:
        if len(names.names) != len(trained):
            raise FeatscaleError(
                f"{names.owner} has {plural(len(names.names), 'field')}, and the sidecar was "
                f"fitted on a file with {len(trained)} and no header",
                "Columns without names are matched by position, so none may be added or left out.",
            )
        if not set(trained) & set(names.index):
            return dict(zip(trained, names.names, strict=True))
    known = Names(trained, "")
    found = {name: names.find(name) for name in wanted}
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
    last_key = model.grouping.index.keys[-1] if by else ()
    counted = frozenset(
        name for name, key in zip(by, last_key, strict=True) if key.lstrip("-").isdigit()
    )
    reader = Reader(columns, by, booleans=booleans, counted=counted)
    return Binding(model, reader, tuple(pairs[name] for name in columns), policy, inverse)


def bind(model: Model, names: Names, how: Policy | Undoing) -> Binding:
    if isinstance(how, Undoing):
        return _bind_inverse(model, names, Policy(unseen=how.unseen), how.columns, how.map)
    # Every fitted column must be there, the target aside.
    found = match(model, names)
    _require(model.features, found, names)
    unknown = [name for name in model.features if name not in model.ranges]
    if unknown and how.out_of_range != "keep":
        raise UsageError(
            f"--out-of-range {how.out_of_range} needs the training range, "
            f"which scikit-learn did not keep for {listing(unknown)}",
            "Leave the option out, or run `featscale fit` on the training data.",
        )
    return bind_pairs(model, names, {found[n]: n for n in model.columns if n in found}, how)


def scaled_among(model: Model, picked: dict[str, bool]) -> list[str]:
    """`picked` is from `Names.select`. A column that is named outright must be a scaled one."""
    scaled = set(model.columns)
    for name, outright in picked.items():
        if outright and name not in scaled:
            hint = f"The scaled columns are {listing(model.columns)}."
            raise UsageError(f"column {quote(name)} was never scaled", hint)
    return [name for name in picked if name in scaled]


def _bind_inverse(
    model: Model, names: Names, policy: Policy, columns: Sequence[str], maps: Sequence[str]
) -> Binding:
    trained = model.trained
    found = match(model, names) if columns or not maps else {}
    if columns:
        wanted = scaled_among(model, trained.select(columns))
        _require(wanted, found, names)
    else:
        wanted = [name for name in model.columns if name in found]
    pairs = {found[name]: name for name in wanted}
    if pairs and not columns and not maps:
        refuse_suffixed(list(pairs), names, trained)
    mapped: dict[str, str] = {}
    for text in maps:
        column, model_column = split_map(text, names, trained)
        if model.origin.no_header and names.names[0] == "c1" and names.find(column) is None:
            hint = "The sidecar was fitted without a header. If this file has one, pass --header 1."
            raise UsageError(f"{names.owner} has no column {quote(column)}", hint)
        (fitted,) = scaled_among(model, {trained.one(model_column): True})
        if mapped.setdefault(names.one(column), fitted) != fitted:
            raise UsageError(f"--map names {quote(column)} twice")
    pairs |= mapped
    if not pairs:
        raise FeatscaleError(
            f"{names.owner} has none of the scaled columns ({listing(model.columns)})",
            "Say which is which with --map COLUMN=FITTED.",
        )
    for chain in model.chains:
        if not set(chain.columns).isdisjoint(pairs.values()):
            chain.check_invertible()
            if chain.by_row and sorted(chain.columns) != sorted(
                filter(chain.columns.__contains__, pairs.values())
            ):
                raise UsageError(
                    f"{chain.method} mixes its columns, so its inverse needs each of them once",
                    f"They are {listing(chain.columns)}.",
                )
    return bind_pairs(model, names, pairs, policy, inverse=True)


def split_map(text: str, names: Names, trained: Names) -> tuple[str, str]:
    """The input's column and the fitted one. Either name may hold an = too."""
    splits = [(text[:i], text[i + 1 :]) for i, sign in enumerate(text) if sign == "="]
    if not splits:
        raise UsageError(f"--map takes COLUMN=FITTED, not {quote(text)}")
    return max(
        splits, key=lambda s: (names.find(s[0]) is not None) + (trained.find(s[1]) is not None)
    )


def find_suffix(columns: Sequence[str], names: Names, trained: Names) -> tuple[str, list[str]]:
    """The `--suffix` that these fitted columns were scaled with, if any, and those that have it.

    Some may have no twin, as the target has none if it was absent when the others were scaled.
    """
    fitted, originals = set(columns), dict[str, list[str]]()
    for name in sorted(name for name in names.names if trained.find(name) is None):
        for cut in range(1, len(name)):
            if name[:cut] in fitted:
                originals.setdefault(name[cut:], []).append(name[:cut])
    return next((pair for pair in originals.items() if 2 * len(pair[1]) >= len(fitted)), ("", []))


def refuse_suffixed(columns: Sequence[str], names: Names, trained: Names) -> None:
    """After `--suffix`, the columns with the fitted names are the ones that were not scaled."""
    suffix, originals = find_suffix(columns, names, trained)
    if suffix:
        first, twin = originals[0], originals[0] + suffix
        raise UsageError(
            f"{names.owner} has both {quote(first)} and {quote(twin)}; which is scaled?",
            f"Name each scaled column, as in --map {shlex.quote(f'{twin}={first}')}.\n"
            f"Only if {quote(first)} itself is scaled, pass -c {shlex.quote(first)}.",
        )
