"""From a source and a recipe to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featscale.arrays import Floats, Ints
from featscale.errors import FeatscaleError, over_limit, quote
from featscale.fitting import leaks
from featscale.fitting.driver import Job, Rows, View, on
from featscale.fitting.plan import Choice, make_plan
from featscale.fitting.select import select
from featscale.fitting.stepwise import Remarks, fit_chain
from featscale.fitting.summary import Summary
from featscale.model.chain import Chain
from featscale.model.model import Grouping, Model, Origin
from featscale.model.profile import Profile
from featscale.options import Recipe
from featscale.scan.cache import Cache
from featscale.scan.scan import Scan
from featscale.stats.moments import Moments
from featscale.stats.shape import describe
from featscale.stats.training import Training
from featscale.steps.auto import suggest
from featscale.steps.base import Step
from featscale.steps.syntax import parse_chain
from featscale.values.keys import KeyIndex
from featscale.values.numbers import Notation

MOST_SERIES = 2_000_000  # Groups × columns.

# Each distinct choice, with its columns.
Layout = list[tuple[Choice, Ints]]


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
        leaks.check_pooling(source, source.files, recipe.force)  # Before the work, if it can be.
    selection = select(scan, plan, leaks.split_columns(source), reread)
    found, marks = selection.found, selection.ruling.marks
    used = [source.files[number] for number in sorted({span.file for span, _ in found.blocks})]
    held_out = leaks.check_pooling(source, used, recipe.force)
    held_out |= leaks.check_split_columns(source, plan, found, recipe.force)

    choices, left = selection.choices()
    reader = replace(found.reader, columns=tuple(choices))
    index = KeyIndex(sorted(found.keys), found.typed, Notation(*marks or ()))
    if (series := len(index.keys) * len(choices)) > MOST_SERIES:
        raise over_limit(series, MOST_SERIES, "groups × columns")
    rows = Rows(scan, reader, found.blocks, index)
    # The survey's blocks are cut through the rows left out too, which could move the last bit.
    moments, sample = (
        rows.basics().of() if plan.where else found.basics.of(found.positions(choices))
    )
    with np.errstate(over="ignore"):
        if (vast := np.isinf(moments.max - moments.min)).any():
            raise _too_large(reader.columns[int(vast.argmax())], "scaling")

    summary = Summary(found.rows, left)
    whole = np.array([not found.column(name).fractional for name in choices])
    summary.describe(reader.columns, moments, sample, whole, plan.named)
    layout = _lay_out(_resolve_auto(rows, list(choices.values()), moments, sample))
    chains, grouping = _fit_chains(rows, layout, moments, sample, summary)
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
        first.layout,
    )
    profile = Profile.of(moments, sample, found.rows).take(_order(layout))
    summary.remarks += filter(None, [selection.ruling.note])
    if held_out:
        summary.remarks.append(f"{source.location.name} is named like held-out data; is it?")
    model = Model(origin, plan.target, chains, profile, grouping)
    cache = reader.cache and replace(reader.cache, drain=True)
    return Fitted(
        model, source.notes, summary.lines(model), None if recipe.force else held_out, cache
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


def _order(layout: Layout) -> Ints:
    """The reader's columns in the model's order."""
    return np.concatenate([columns for _, columns in layout])


def _fit_chains(
    rows: Rows, layout: Layout, m: Moments, sample: Floats, summary: Summary
) -> tuple[tuple[Chain, ...], Grouping]:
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

    order = _order(layout)
    if not rows.reader.by:
        chains = _checked(rows.drive(jobs(m, grouped=False)), summary, slice(None))
        return chains, Grouping((), rows.index, m.min[order], m.max[order])

    everything = View(np.arange(len(names)), grouped=True)
    (each,) = rows.drive([on(everything, Training(None).moments())])
    results = rows.drive(jobs(m, grouped=False) + jobs(each, grouped=True))
    plain = _checked(results[: len(layout)], summary, slice(None))
    # No row is in group 0. Like any group without values, it gets the ungrouped fit.
    empty = each.count == 0
    filled = [
        (chain.where(empty[columns], fallback), remarks)
        for (chain, remarks), fallback, (_, columns) in zip(
            results[len(layout) :], plain, layout, strict=True
        )
    ]
    chains = _checked(filled, summary, slice(1, None))
    summary.remark("no values, so the ungrouped fit is used", names, empty[:, 1:])
    low, high = np.where(empty, m.min, each.min)[order], np.where(empty, m.max, each.max)[order]
    moments = np.nan_to_num(np.stack([each.count, each.mean, each.std]))
    moments[:, :, :1] = m.count, m.mean, m.std
    return chains, Grouping(rows.reader.by, rows.index, low, high, moments[:, order])


def _checked(
    results: list[tuple[Chain, Remarks]], summary: Summary, groups: slice
) -> tuple[Chain, ...]:
    """Pass on the remarks about `groups`, and refuse parameters that have overflowed."""
    for chain, remarks in results:
        for text, mask in remarks:
            summary.remark(text, chain.columns, mask[:, groups])
        for call, step in zip(chain.calls, chain.steps, strict=True):
            if not (finite := step.is_finite()).all():
                raise _too_large(chain.columns[int(finite.argmin())], call.name)
    return tuple(chain for chain, _ in results)


def _too_large(column: str, purpose: str) -> FeatscaleError:
    return FeatscaleError(
        f"column {quote(column)}: its values are too far apart for {purpose} in float64",
        "Is the largest float a stand-in for missing? Pass it to --na.",
    )
