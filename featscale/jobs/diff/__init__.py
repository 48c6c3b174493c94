"""`diff`: what a refit has changed."""

import math

from featscale.apply.match import find_columns
from featscale.errors import UsageError, listing, plural
from featscale.jobs import Document, sidecar_file
from featscale.jobs.diff.shift import shifts
from featscale.jobs.source_path import relative_source
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Diffing
from featscale.tables.location import Location
from featscale.values.keys import spelt_of


def diff(before: str | Model, after: str | Model, options: Diffing) -> Document:
    """The document that `--json` prints. Each side is a sidecar's path or a model."""
    if before == after == "-":
        raise UsageError("the two sidecars cannot both come from stdin")
    old, new, limit = sidecar_file.model_of(before), sidecar_file.model_of(after), options.max_shift
    # Names match as they do in `transform`, so a change of case is none.
    names = Names([*new.columns, *new.by], "")
    renamed = find_columns([*old.columns, *old.by], old.origin.columns, False, names)
    same_by = tuple(map(renamed.get, old.by)) == new.by
    kept = {name: renamed[name] for name in old.columns if renamed.get(name) in new.methods}
    common = _common_groups(old, new) if same_by else {}
    groups = common or {0: 0}

    old_steps, new_steps = _steps(old), _steps(new)
    columns, measured = [], shifts(old, new, kept, groups)
    for name, (shift, group) in sorted(measured.items(), key=lambda item: -item[1][0]):
        columns.append(
            {
                "name": kept[name],
                "ok": limit is None or shift <= limit,
                "shift": shift if math.isfinite(shift) else None,
                "method_changed": old_steps[name] != new_steps[kept[name]]
                or {renamed.get(twin) for twin in _pool(old, name)} != {*_pool(new, kept[name])},
                "group": old.grouping.index.keys[group - 1] if group else None,
                "old": _column(old, name, group),
                "new": _column(new, kept[name], groups[group]),
            }
        )
    regrouped = None if same_by else "the --by columns have changed"
    if same_by and old.by and not common:
        regrouped = "no group is in both sidecars"
    still = set(kept.values())
    document: Document = {
        "max_shift": limit,
        "worst_shift": columns[0]["shift"] if columns else None,
        "old": _side(old, before, "old scaler"),
        "new": _side(new, after, "new scaler"),
        "columns_added": [name for name in new.columns if name not in still],
        "columns_removed": [name for name in old.columns if name not in kept],
        "groups_added": _others(new, set(common.values())) if same_by else [],
        "groups_removed": _others(old, set(common)) if same_by else [],
        "notes": _notes(old, columns, regrouped),
        "columns": columns,
    }
    problems = [] if limit is None else _problems(document, regrouped)
    return {"ok": not problems, "problems": problems, **document}


def _steps(model: Model) -> dict[str, object]:
    """Each column's, with their default arguments: `minmax` and `minmax:0:1` are one method."""
    steps: dict[str, object] = {}
    for chain in model.chains:
        calls = [(call.name, call.args or call.kind.defaults) for call in chain.calls]
        steps |= dict.fromkeys(chain.columns, calls)
    return steps


def _common_groups(old: Model, new: Model) -> dict[int, int]:
    index = old.grouping.index
    found = new.grouping.index.find(list(map(spelt_of, index.keys)), index.typed, index.notation)
    return {group: twin for group, twin in enumerate(found.tolist(), 1) if twin}


def _others(model: Model, common: set[int]) -> list[tuple[str, ...]]:
    return [key for group, key in enumerate(model.grouping.index.keys, 1) if group not in common]


def _side(model: Model, given: str | Model, label: str) -> Document:
    place = Location.of(given) if isinstance(given, str) else Location(label, "-")
    return {
        "sidecar": place.name,
        "source": relative_source(model, place),
        "rows": model.origin.rows,
        "by": model.by,
        "target": model.target,
        "where": model.origin.where,
        "shared": [",".join(pool) for pool in model.origin.shared],
        "weight": model.origin.weight,
        "na": model.origin.na,
        "units": [f"{name} in {unit}" for name, unit in model.origin.units.items()],
    }


def _column(model: Model, name: str, group: int) -> Document:
    """With the mean and σ of the raw training values, where the sidecar has them."""
    (position,), mean, std = model.positions([name]), None, None
    if group and model.grouping.moments is not None:
        count, *figures = model.grouping.moments[:, position, group].tolist()
        mean, std = figures if count else (None, None)
    elif model.profile and not group:
        mean, std = float(model.profile.mean[position]), float(model.profile.std[position])
    method = model.methods[name] + ", shared" * bool(_pool(model, name))
    return {"method": method, "mean": mean, "std": std}


def _pool(model: Model, name: str) -> tuple[str, ...]:
    return next((pool for pool in model.origin.shared if name in pool), ())


def _notes(old: Model, columns: list[Document], regrouped: str | None) -> list[str]:
    notes = []
    if old.profile is None:
        notes.append("the old sidecar has no profile, so the new one's percentiles are used")
    if regrouped:
        notes.append(f"{regrouped}, so the shifts are those of the ungrouped fits")
    if lost := [column["name"] for column in columns if column["shift"] is None]:
        notes.append(f"one of the sidecars has no result for some ordinary values: {listing(lost)}")
    return notes


def _problems(document: Document, regrouped: str | None) -> list[str]:
    columns = document["columns"]
    shifted = [column["name"] for column in columns if not column["ok"]]
    found = {
        f"shifted by more than {document['max_shift']:g}": shifted,
        "with another method": [column["name"] for column in columns if column["method_changed"]],
        "added": document["columns_added"],
        "removed": document["columns_removed"],
    }
    problems = [
        f"{plural(len(n), 'column')} {what}: {listing(n)}" for what, n in found.items() if n
    ]
    return [*problems, regrouped] if regrouped else problems
