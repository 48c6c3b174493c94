"""From a source and a recipe to a model."""

from dataclasses import dataclass, replace

import numpy as np

from featscale.engine import guards
from featscale.engine.candidates import select, survey_candidates
from featscale.engine.chains import Remarks, check_finite, complete, fit_chain, too_large
from featscale.engine.choose import Judge
from featscale.engine.driver import Job, Rows, View, on
from featscale.engine.plan import Choice, make_plan
from featscale.engine.reader import Cache
from featscale.engine.run import Run
from featscale.engine.summary import Summary
from featscale.errors import FeatscaleError
from featscale.model.chain import Chain
from featscale.model.model import Grouping, Model, Origin
from featscale.model.profile import Profile
from featscale.options import Recipe
from featscale.stats.moments import Moments
from featscale.stats.need import Floats, Ints
from featscale.stats.shape import describe
from featscale.stats.training import Training
from featscale.steps.auto import suggest
from featscale.steps.base import Step
from featscale.steps.quantile import MOST_KNOTS, Quantile
from featscale.steps.syntax import parse_chain
from featscale.tables.source import Source
from featscale.values.keys import KeyIndex
from featscale.values.numbers import Notation

MOST_SERIES = 2_000_000  # Groups × columns.
MOST_GROUP_KNOTS = 20_000_000  # Groups × columns × knots.

# Each distinct choice, with its columns.
Layout = list[tuple[Choice, Ints]]


@dataclass(frozen=True)
class Fitted:
    model: Model
    summary: Summary
    # Whether it may not replace a sidecar that was fitted on another source. None if forced.
    held_out: bool | None
    # The parsed training file, for a transform of the same source in the same run.
    cache: Cache | None


def fit(run: Run, source: Source, recipe: Recipe, reuse: bool = False) -> Fitted:
    """`reuse` says that the source is about to be transformed too."""
    plan = make_plan(recipe, source)
    if not plan.where:
        guards.check_pooling(source, source.files, recipe.force)  # Before the work, if it can be.
    found = survey_candidates(run, source, plan, reuse, guards.split_columns(source))
    used = [source.files[number] for number in sorted({span.file for span, _ in found.blocks})]
    held_out = guards.check_pooling(source, used, recipe.force)
    held_out |= guards.check_split_columns(source, plan, found, recipe.force)

    judge = Judge(source, found)
    choices, left = select(source, plan, judge)
    surveyed = {name: i for i, name in enumerate(found.reader.columns)}
    picked = [surveyed[name] for name in choices]
    reader = replace(found.reader, columns=tuple(choices))
    index = KeyIndex(sorted(found.keys), found.typed, Notation(*found.marks or ()))
    _check_size(len(index.keys) * len(choices), MOST_SERIES, "groups × columns")
    rows = Rows(run, source, reader, found.blocks, index)
    if plan.where:
        # The survey's blocks are cut through the other rows too, which could move the last bit.
        basics = rows.basics()
        moments, sample = basics.moments, basics.sample.values()
    else:
        moments, sample = found.basics.moments.take(picked), found.basics.sample.values()[picked]
    with np.errstate(over="ignore"):
        if (vast := np.isinf(moments.max - moments.min)).any():
            raise too_large(reader.columns[int(vast.argmax())], "scaling")

    summary = Summary(found.rows, left)
    summary.describe(reader.columns, moments, sample, ~found.facts.fractional[picked], plan.named)
    layout = _lay_out(_resolve_auto(rows, list(choices.values()), moments, sample))
    chains, grouping = _fit_chains(rows, layout, moments, sample, summary)
    order = np.concatenate([columns for _, columns in layout])
    first = source.files[0]
    origin = Origin(
        None if source.piped or source.location.is_dash else source.location.address,
        found.rows,
        tuple(source.names.names),
        tuple(recipe.where),
        first.notation.na,
        first.notation.sentinels,
        source.reading.no_header and source.is_text,
        tuple(name for name in plan.named if name in reader.booleans or judge.is_boolean(name)),
        found.marks,
        first.layout,
    )
    profile = Profile.of(moments, sample, found.rows).take(order)
    summary.remarks += found.notes
    if held_out:
        summary.remarks.append(f"{source.location.name} is named like held-out data; is it?")
    model = Model(origin, plan.target, chains, profile, grouping)
    cache = reader.cache and replace(reader.cache, drain=True)
    return Fitted(model, summary, None if recipe.force else held_out, cache)


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise FeatscaleError(
            f"--by needs {size:,} {what}, and the limit is {limit:,}",
            "Use fewer groups or columns.",
        )


def _resolve_auto(rows: Rows, choices: list[Choice], m: Moments, sample: Floats) -> list[Choice]:
    columns = np.flatnonzero([not choice.calls for choice in choices])
    if len(columns):
        data = Training(sample[columns], m.take(columns))
        (shape,) = rows.drive([on(View(columns), describe(data))], "choosing")
        for position, column in enumerate(columns):
            choices[column] = Choice(parse_chain(suggest(shape, position)[0]))
    return choices


def _lay_out(choices: list[Choice]) -> Layout:
    columns: dict[Choice, list[int]] = {}
    for column, choice in enumerate(choices):
        columns.setdefault(choice, []).append(column)
    return [(choice, np.array(members)) for choice, members in columns.items()]


def _fit_chains(
    rows: Rows, layout: Layout, m: Moments, sample: Floats, summary: Summary
) -> tuple[tuple[Chain, ...], Grouping | None]:
    names = rows.reader.columns

    lenders: list[list[Step]] = [[] for _ in layout]

    def jobs(known: Moments, grouped: bool) -> list[Job[tuple[Chain, Remarks]]]:
        return [
            fit_chain(
                tuple(names[column] for column in columns),
                choice.calls,
                View(columns, grouped=grouped),
                Training(None if grouped else sample[columns], known.take(columns)),
                lender,
            )
            for (choice, columns), lender in zip(layout, lenders, strict=True)
        ]

    each = _group_moments(rows, layout, m) if rows.index.keys else None
    results = rows.drive(jobs(m, grouped=False) + (jobs(each, grouped=True) if each else []))
    plain, by_group = results[: len(layout)], results[len(layout) :]
    for chain, remarks in results:
        for text, mask in remarks:
            summary.remark(text, chain.columns, mask)
    chains = tuple(check_finite(chain) for chain, _ in plain)
    if each is None:
        return chains, None

    empty = each.count == 0
    summary.remark("no values, so the ungrouped fit is used", names, empty)
    grouped = tuple(
        check_finite(complete(chain, fallback, empty[columns]))
        for (chain, _), fallback, (_, columns) in zip(by_group, chains, layout, strict=True)
    )
    order = np.concatenate([columns for _, columns in layout])
    low, high = np.where(empty, m.min, each.min)[order], np.where(empty, m.max, each.max)[order]
    moments = np.nan_to_num(np.stack([each.count, each.mean, each.std]))[:, order]
    return chains, Grouping(rows.reader.by, rows.index, grouped, low, high, moments)


def _group_moments(rows: Rows, layout: Layout, m: Moments) -> Moments:
    everything = View(np.arange(len(rows.reader.columns)), grouped=True)
    (each,) = rows.drive([on(everything, Training(None).moments())])
    # Every group takes the room of the largest, and an empty one has the ungrouped knots.
    counts = np.minimum(np.where(each.count == 0, m.count, each.count), MOST_KNOTS)
    knots = sum(
        counts[columns].size * int(counts[columns].max())
        for choice, columns in layout
        for call in choice.calls
        if call.kind is Quantile
    )
    _check_size(knots, MOST_GROUP_KNOTS, "groups × columns × knots")
    return each
