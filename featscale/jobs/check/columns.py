"""Whether each column's values, pooled over all rows, have drifted."""

import math
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from featscale.apply.binding import Binding
from featscale.apply.match import bind_pairs, match
from featscale.arrays import Floats, Ints
from featscale.errors import CellError, listing, plural
from featscale.jobs.check.groups import add_groups, drifted_groups, summarise_groups
from featscale.jobs.inspect.statistics import bulk
from featscale.model.batch import Batch
from featscale.model.model import Model
from featscale.model.profile import PERCENTILES, Profile
from featscale.options import Policy, Thresholds
from featscale.scan.scan import Scan
from featscale.stats.histogram import BINS, Bins, spread_out
from featscale.stats.moments import Moments, MomentsPart
from featscale.tables.blocks import Block
from featscale.tables.where import Seen, Where
from featscale.values.precision import ROUNDING, single

# The chance that an honest sample fails one of the two tests in any column.
SIGNIFICANCE = 0.01
# Each test, and what is said of a column that fails it.
FAILURES = {"drift": "drifted", "missing_increase": "more often missing"}
# The counts for each column that come before those of a plot's bins.
_COUNTS = 2 + 4 * PERCENTILES
_LEVELS = np.arange(PERCENTILES) / 100


class _Counted(NamedTuple):
    columns: slice
    # For each of them: its values, those out of range, and those at the marks and in the bins.
    counts: Ints
    # The rows, and those in unseen groups.
    rows: Ints
    by_group: MomentsPart | None
    seen: Seen


@dataclass(frozen=True)
class _Count:
    binding: Binding
    # Columns × (below, up to) × the raw percentiles followed by the scaled ones.
    marks: Floats
    # For a plot.
    bins: Bins | None

    def __call__(self, block: Block) -> _Counted:
        binding, marks = self.binding.narrowed(block.columns), self.marks[block.columns]
        parsed = binding.reader.read(block)
        kept, seen, _ = parsed.chosen
        batch = binding.batch(parsed.x, parsed.keys)
        batch = batch if kept is None else batch.take(np.flatnonzero(kept))
        x, beyond = batch.x, binding.beyond(batch)
        counts = np.empty((len(x), _COUNTS), np.intp)
        counts[:, 1] = np.count_nonzero(beyond, axis=1)
        ordered = np.sort(x, axis=1)
        # If either side was stored as float32, the two are compared in that precision.
        ordered[binding.was_single] = single(ordered[binding.was_single])
        are_single = ((single(ordered) == ordered) | np.isnan(ordered)).all(axis=1)
        for row, values, own, is_single in zip(counts, ordered, marks, are_single, strict=True):
            below, up_to = single(own) if is_single else own
            row[0] = values.searchsorted(np.nan)
            row[2:] = np.append(values.searchsorted(below), values.searchsorted(up_to, "right"))
        if self.bins:
            counts = np.hstack([counts, self.bins.take(block.columns).count(x)])
        unseen = 0 if batch.group is None else np.count_nonzero(batch.group == 0)
        # Blocks that have other columns of the same rows do not count them again.
        rows = np.array([x.shape[1], unseen]) * (not block.columns.start)
        return _Counted(block.columns, counts, rows, summarise_groups(binding, batch), seen)


def _marks(binding: Binding, percentiles: Floats) -> Floats:
    scaled = np.full_like(percentiles, np.inf)
    if not any(chain.by_row for chain in binding.model.chains):
        with suppress(CellError):
            scaled = binding.scale(Batch.of(percentiles))
    marks = np.concatenate([percentiles, scaled], axis=1)
    # A value that was rounded otherwise is the same value, and must not move a heap of ties past
    # a mark.
    return np.sort(np.stack([marks * (1 - ROUNDING), marks * (1 + ROUNDING)], axis=1), axis=1)


def _distance(below: Floats, up_to: Floats) -> float:
    """The Kolmogorov–Smirnov distance at the percentiles: at most 0.01 under the true one."""
    return float(max((_LEVELS - up_to).max(), (below - _LEVELS).max(), 0))


def _drift_chance(distance: float, rows: int, sampled: int) -> float:
    """The first term of the two-sample Kolmogorov series, which bounds it from above."""
    return min(1.0, 2 * math.exp(-2 * distance**2 * rows * sampled / (rows + sampled)))


def _missing_chance(missing: int, rows: int, train_missing: int, train_rows: int) -> float:
    """Fisher's exact test, one-sided."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(missing - 1, rows + train_rows, missing + train_missing, rows))


def _count(scan: Scan, task: _Count) -> tuple[Ints, Ints, Moments | None, Seen]:
    """One pass, with the sum of what each block has `_Counted`."""
    reader = task.binding.reader
    counts = np.zeros((len(reader.columns), _COUNTS + (BINS + 2 if task.bins else 0)), np.intp)
    totals, by_group, seen = np.zeros(2, np.intp), None, Seen()
    for part in scan.strips("checking", task, reader.columns, reader.beside):
        counts[part.columns] += part.counts
        totals += part.rows
        if part.by_group:
            by_group = add_groups(by_group, part.by_group, part.columns, len(counts))
        seen.add(part.seen)
    return counts, totals, by_group, seen


def _test(
    binding: Binding,
    profile: Profile,
    counts: Ints,
    rows: int,
    thresholds: Thresholds,
    level: float,
) -> tuple[list[dict[str, Any]], int]:
    """Each column's entry, and how many of those that drifted look as if they were scaled."""
    max_drift, max_missing_increase = astuple(thresholds)
    columns, like_scaled = [], 0
    for i, name in enumerate(binding.reader.columns):
        values, outside = counts[i, :2].tolist()
        below, up_to = counts[i, 2:_COUNTS].reshape(2, 2, PERCENTILES) / max(values, 1)
        sampled, was_missing = int(profile.sampled[i]), int(profile.missing[i])
        train_rows = was_missing + int(profile.count[i])

        distance = _distance(below[0], up_to[0]) if values else 0.0
        drifted = distance > max_drift and _drift_chance(distance, values, sampled) < level
        increase = (rows - values) / rows - was_missing / train_rows
        emptied = increase > max_missing_increase and (
            _missing_chance(rows - values, rows, was_missing, train_rows) < level
        )
        like_scaled += drifted and _distance(below[1], up_to[1]) < distance / 2
        columns.append(
            {
                "name": name,
                "ok": not (drifted or emptied),
                "drift": {"value": distance, "limit": max_drift, "ok": not drifted},
                "missing_increase": {
                    "value": increase,
                    "limit": max_missing_increase,
                    "ok": not emptied,
                },
                "out_of_range": outside / max(values, 1),
            }
        )
    return columns, like_scaled


def measure(
    scan: Scan,
    model: Model,
    features: list[str],
    thresholds: Thresholds,
    where: Where | None,
    plotted: bool,
) -> dict[str, Any]:
    source = scan.source
    trained = model.profile_for("to check data against")
    found = match(model, source.names)
    absent = [name for name in (*features, *model.by) if name not in found]
    document: dict[str, Any] = {
        "ok": False,
        "source": source.location.name,
        "rows": None,
        "worst_drift": None,
        "problems": [f"absent: {listing(absent)}"] if absent else [],
        "absent": absent,
        "rows_in_unseen_groups": 0,
        # None where the sidecar has groups but not the figures to test them by.
        "drifted_groups": None if model.by and model.grouping.moments is None else [],
        "looks_scaled": False,
        "columns": [],
    }
    pairs = {found[name]: name for name in features if name in found}
    if not pairs or not set(model.by).isdisjoint(absent):
        return document | {"ok": not absent}

    binding = bind_pairs(model, source.names, pairs, Policy(unseen="global")).only(where)
    binding.prepare(scan)
    profile = trained.take(binding.positions)
    bins = Bins.bulk(*profile.percentiles[:, [0, 25, 75, 100]].T) if plotted else None
    task = _Count(binding, _marks(binding, profile.percentiles), bins)
    counts, totals, by_group, seen = _count(scan, task)
    rows, unseen = totals.tolist()
    if where:
        where.check_values(seen, rows, source.location.name)
    document |= {"rows": rows, "rows_in_unseen_groups": unseen}
    if not rows:
        document["problems"].append("there are no rows")
        return document

    # With groups, each has tests of its own, and the pooled one can afford to be stricter.
    level = SIGNIFICANCE / len(pairs) / (20 if model.by else 1)
    document["columns"], like_scaled = _test(binding, profile, counts, rows, thresholds, level)
    document["worst_drift"] = max(column["drift"]["value"] for column in document["columns"])
    if bins:
        expected = bins.count(spread_out(profile.percentiles))
        for i, column in enumerate(document["columns"]):
            column["bulk"] = bulk(bins, counts[:, _COUNTS:], i)
            column["training_bulk"] = bulk(bins, expected, i)

    for test, problem in FAILURES.items():
        if failed := [column["name"] for column in document["columns"] if not column[test]["ok"]]:
            document["problems"].append(
                f"{plural(len(failed), 'column')} {problem}: {listing(failed)}"
            )
    if by_group:
        document["drifted_groups"] = groups = drifted_groups(
            binding, by_group, thresholds.max_drift
        )
        if named := ["/".join(group["key"]) for group in groups]:
            columns = listing(list(dict.fromkeys(c for group in groups for c in group["columns"])))
            document["problems"].append(
                f"{plural(len(named), 'group')} drifted: {listing(named)} (in {columns})"
            )
    drifting = sum(not column["drift"]["ok"] for column in document["columns"])
    return document | {"ok": not document["problems"], "looks_scaled": 2 * like_scaled > drifting}
