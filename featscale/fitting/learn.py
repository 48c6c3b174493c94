"""From a source and a recipe to a model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featscale.arrays import Ints
from featscale.errors import FeatscaleError, over_limit, quote
from featscale.fitting import leaks
from featscale.fitting.choose import Assignment, assign, waves
from featscale.fitting.driver import Rows
from featscale.fitting.placeholders import placeholders
from featscale.fitting.plan import Choice, make_plan
from featscale.fitting.select import select
from featscale.fitting.stepwise import Remarks, fit_chain, stacked
from featscale.fitting.summary import few_values, remark, summary
from featscale.fitting.view import View, on
from featscale.model.chain import Chain
from featscale.model.model import Grouping, Model, Origin, pool_ends
from featscale.model.profile import Profile
from featscale.options import Recipe
from featscale.scan.cache import Cache
from featscale.scan.notation import remembered
from featscale.scan.scan import Scan
from featscale.stats.moments import Moments
from featscale.stats.training import Findings, Training
from featscale.steps.base import Step
from featscale.values.keys import KeyIndex
from featscale.values.marks import notation_of

MOST_SERIES = 2_000_000  # Groups × columns.


@dataclass(frozen=True)
class Fitted:
    model: Model
    # What to tell the user about the reading, and about the fit.
    guesses: Sequence[str] = ()
    summary: Sequence[str] = ()
    # Whether it may not replace a sidecar that was fitted on another source. None if forced.
    held_out: bool | None = None
    # The parsed training file, for a transform of the same source in the same run.
    cache: Cache | None = None


def learn(scan: Scan, recipe: Recipe, reread: bool = False) -> Fitted:
    """`reread` says that the source is about to be transformed too."""
    source, plan = scan.source, make_plan(recipe, scan.source)
    if not plan.where:
        leaks.check_index(source, recipe.force)
        leaks.check_pooling(source, source.files, recipe.force)  # Before the work, if it can be.
    selection = select(scan, plan, leaks.split_columns(source, plan), reread)
    found, marks = selection.found, selection.ruling.marks
    held_out = leaks.check_training_rows(source, plan, found, recipe.force)
    choices, left = selection.choices()
    reader = replace(found.reader, columns=tuple(choices))
    index = KeyIndex.of(
        found.keys, tuple(name in found.typed for name in plan.by), notation_of(marks)
    )
    found.keys.clear()  # The index has them now, and a million take much room.
    if (series := len(index.keys) * len(choices)) > MOST_SERIES:
        raise over_limit(series, MOST_SERIES, "groups × columns")
    rows = Rows(scan, reader, found.blocks, index)
    # The survey's blocks are cut through the rows left out too, which could move the last bit.
    data = rows.training(None if plan.where else found)
    moments, sample = data.known, data.sample
    assert moments is not None and sample is not None
    with np.errstate(over="ignore"):
        if (vast := np.isinf(moments.max - moments.min)).any():
            raise _too_large(reader.columns[int(vast.argmax())], "scaling")

    unasked = [name not in plan.named and not found.column(name).fractional for name in choices]
    remarks = few_values(reader.columns, moments, sample, np.array(unasked))
    units = {name: unit for name, unit in selection.units.items() if name in choices}
    _check_pooled_units(choices, units)
    remarks += placeholders(reader.columns, data, source.files[0].notation.decimal)
    if any(choice.auto for choice in choices.values()):
        data.findings = Findings(np.arange(len(choices)))
    assigned = assign(rows, list(choices.values()), data)
    chains, grouping = _fit_chains(rows, assigned, moments, data, remarks)
    first = source.files[0]
    origin = Origin(
        None if source.piped or source.location.is_dash else source.location.address,
        found.rows,
        tuple(source.names.names),
        tuple(recipe.where),
        first.notation.na,
        first.notation.sentinels,
        source.request.reading.no_header and bool(first.separator),
        tuple(name for name in plan.named if name in reader.booleans or selection.is_boolean(name)),
        marks,
        remembered(source).layout,
        units,
        plan.weight.column if plan.weight else None,
        tuple(
            chain.columns
            for (choice, _), chain in zip(assigned, chains, strict=True)
            if choice.pool
        ),
    )
    profile = Profile.of(moments, sample, found.rows).take(_order(assigned))
    remarks += filter(None, [selection.ruling.note])
    if held_out:
        remarks.append(leaks.held_out_note(source))
    model = Model(origin, plan.target, chains, profile, grouping)
    cache = reader.cache and replace(reader.cache, drain=True)
    lines = summary(model, left, remarks)
    return Fitted(model, source.notes, lines, None if recipe.force else held_out, cache)


def _check_pooled_units(choices: dict[str, Choice], units: dict[str, str]) -> None:
    firsts: dict[int, str] = {}
    for name in (name for name in units if choices[name].pool):
        if units[first := firsts.setdefault(choices[name].pool, name)] != units[name]:
            raise FeatscaleError(
                f"--shared cannot pool {quote(first)}, which is in {units[first]}, with "
                f"{quote(name)}, which is in {units[name]}"
            )


def _order(assigned: Assignment) -> Ints:
    """The reader's columns in the model's order."""
    return np.concatenate([columns for _, columns in assigned])


def _fit_chains(
    rows: Rows, assigned: Assignment, m: Moments, data: Training, remarks: list[str]
) -> tuple[tuple[Chain, ...], Grouping]:
    names, order = rows.reader.columns, _order(assigned)
    every, weighted, by = np.arange(len(names)), bool(rows.reader.weight), rows.reader.by
    # `check` compares rows as they come, so the sidecar keeps each group's plain moments too.
    wanted = [(g, w) for g in {False, bool(by)} for w in {False, weighted} if g or w]
    jobs = [on(View(every, None, *kind), Training(None).moments()) for kind in wanted]
    known = {(False, False): m, **dict(zip(wanted, rows.drive(jobs), strict=True))}
    views = [(False, replace(data, known=known[False, weighted]))]
    views += [(True, Training(None, known[True, weighted], effort=data.effort))] if by else []
    fits = _fit_views(rows, assigned, views)
    for chain, found in (fit for view in fits for fit in view):
        for text, mask in found:
            remarks += remark(text, chain.columns, mask[:, 1:] if mask.shape[1] > 1 else mask)
    chains = tuple(_checked(chain) for chain, _ in fits[-1])
    pools = [columns for choice, columns in assigned if choice.pool]
    low, high = pool_ends(m.min, m.max, pools)
    if not by:
        return chains, Grouping((), rows.index, low[order], high[order])

    each = known[True, False]
    lows, highs = pool_ends(each.min, each.max, pools)
    empty = np.isnan(lows)
    remarks += remark("no values, so the ungrouped fit is used", names, empty[:, 1:])
    low, high = np.where(empty, low, lows)[order], np.where(empty, high, highs)[order]
    moments = np.nan_to_num(np.stack([each.count, each.mean, each.std]))
    moments[:, :, :1] = m.count, m.mean, m.std
    return chains, Grouping(by, rows.index, low, high, moments[:, order])


def _fit_views(
    rows: Rows, assigned: Assignment, views: list[tuple[bool, Training]]
) -> list[list[tuple[Chain, Remarks]]]:
    """For the ungrouped view and any grouped one, the fit of each assigned choice."""
    strips: dict[tuple[bool, Choice], list[tuple[Chain, Remarks]]] = defaultdict(list)
    for wave in waves(rows, assigned):
        lenders: list[list[Step]] = [[] for _ in wave]
        jobs = [
            fit_chain(
                tuple(rows.reader.columns[i] for i in columns),
                choice.calls,
                View(columns, None, grouped, bool(rows.reader.weight), bool(choice.pool)),
                training.take(columns),
                lender,
            )
            for grouped, training in views
            for (choice, columns), lender in zip(wave, lenders, strict=True)
        ]
        owners = ((grouped, choice) for grouped, _ in views for choice, _ in wave)
        for owner, fit in zip(owners, rows.drive(jobs), strict=True):
            strips[owner].append(fit)
    return [[stacked(strips[grouped, choice]) for choice, _ in assigned] for grouped, _ in views]


def _checked(chain: Chain) -> Chain:
    for call, step in zip(chain.calls, chain.steps, strict=True):
        if not (finite := step.is_finite()).all():
            raise _too_large(chain.columns[int(finite.argmin())], call.name)
    return chain


def _too_large(column: str, purpose: str) -> FeatscaleError:
    return FeatscaleError(
        f"column {quote(column)}: its values are too far apart for {purpose} in float64",
        "Is the largest float a stand-in for missing? Pass it to --na.",
    )
