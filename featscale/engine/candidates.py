"""Surveying the columns that a plan might scale, and settling which it does."""

from dataclasses import replace

from featscale.engine.choose import Judge
from featscale.engine.notation import settle
from featscale.engine.plan import Choice, Plan
from featscale.engine.reader import Cache, Reader
from featscale.engine.run import Run
from featscale.engine.summary import by_reason
from featscale.engine.survey import Survey, survey
from featscale.errors import FeatscaleError, NothingToScaleError, UsageError, listing, quote
from featscale.tables.keys import Where
from featscale.tables.source import Source


def make_cache(run: Run, source: Source, columns: tuple[str, ...]) -> Cache | None:
    if run.cluster:
        return None
    return Cache(columns, None if run.is_small(source) else run.scratch.path())


def survey_settled(
    run: Run, source: Source, plan: Plan, reader: Reader, watched: tuple[str, ...] = ()
) -> Survey:
    """Survey in the notation that the columns to be scaled show."""
    wanted = {*plan.named, *plan.automatic}
    voters = [name for name in reader.columns if name in wanted]
    found, notation = None, None
    while True:
        verdict = settle(source, voters, plan.named, plan.where)
        if found is None or verdict.notation != notation:
            found, notation = survey(run, source, reader, watched), verdict.notation
        judge = Judge(source, found)
        unasked = verdict.witnesses.difference(plan.named)
        # The first rows can pass for numbers in a column that turns out to be left alone.
        false = {name for name in unasked if (v := judge.automatic(name)).reason and not v.error}
        if not false:
            return replace(found, marks=verdict.marks, notes=[verdict.note] if verdict.note else [])
        voters = [name for name in voters if name not in false]


def survey_candidates(
    run: Run, source: Source, plan: Plan, reuse: bool, watched: tuple[str, ...] = ()
) -> Survey:
    candidates = {*plan.named, *plan.automatic}
    columns = tuple(name for name in source.names.names if name in candidates)
    if not columns:
        raise _nothing_to_scale(source, plan.left)
    worth_keeping = plan.where or (source.is_text and (reuse or plan.rereads))
    cache = make_cache(run, source, columns) if worth_keeping else None
    reader = Reader(columns, plan.by, plan.where, cache=cache)
    found = survey_settled(run, source, plan, reader, watched)
    judge = Judge(source, found)
    wordy = {columns[column] for column in found.facts.first_text}
    spelt = [name for name in plan.named if name in wordy]
    if booleans := frozenset(filter(judge.is_boolean, spelt)):
        found = survey_settled(run, source, plan, replace(reader, booleans=booleans), watched)

    if not found.rows:
        hints = (f"{quote(n)} has {listing(sorted(v))}." for n, v in found.seen.items() if v)
        which = " that --where selects" if plan.where else " to fit on"
        raise FeatscaleError(f"{source.location.name} has no rows{which}", "\n".join(hints))
    if plan.where:
        _check_conditions(plan.where, found.seen)
    return found


def _check_conditions(where: Where, seen: dict[str, set[str]]) -> None:
    """A misspelt value would otherwise fit on the test rows too, or on too few."""
    for column, values in seen.items():
        test = where.tests[column]
        has = f"It has {listing(sorted(values))}. Give one --where for each value, or drop it."
        for effect, idle in (
            ("leaves out", test.barred - {"", *(value.casefold() for value in values)}),
            ("selects", test.allowed - {"", *values}),
        ):
            if idle:
                absent = f"no row has {quote(min(idle))} in {quote(column)}"
                raise UsageError(f"--where {effect} nothing: {absent}", has)


def select(source: Source, plan: Plan, judge: Judge) -> tuple[dict[str, Choice], dict[str, str]]:
    choices, left = {}, {}
    for name in source.names.names:
        choice = plan.named.get(name, plan.default)
        if name in plan.left or choice is None:
            left[name] = plan.left[name]
            continue
        verdict = judge.named(name) if name in plan.named else judge.automatic(name)
        if verdict.error:
            raise verdict.error
        if verdict.reason:
            left[name] = verdict.reason
        else:
            choices[name] = choice
    if not choices:
        raise _nothing_to_scale(source, left)
    return choices, left


def _nothing_to_scale(source: Source, left: dict[str, str]) -> FeatscaleError:
    return NothingToScaleError(
        f"{source.location.name} has nothing to scale",
        "\n".join([*by_reason(left), "-c scales a column that would be left alone."]),
    )
