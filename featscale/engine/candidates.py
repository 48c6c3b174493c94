"""Surveying the columns that a plan might scale, and settling which it does."""

from dataclasses import replace

from featscale.engine.choose import Judge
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


def survey_candidates(run: Run, source: Source, plan: Plan, reuse: bool) -> Survey:
    candidates = {*plan.named, *plan.automatic}
    columns = tuple(name for name in source.names.names if name in candidates)
    if not columns:
        raise _nothing_to_scale(source, plan.left)
    worth_keeping = plan.where or (source.is_text and (reuse or plan.rereads))
    cache = make_cache(run, source, columns) if worth_keeping else None
    reader = Reader(columns, plan.by, plan.where, cache=cache)
    found = survey(run, source, reader)
    judge = Judge(source, found)
    wordy = {columns[column] for column in found.facts.first_text}
    spelt = [name for name in plan.named if name in wordy]
    if booleans := frozenset(filter(judge.is_boolean, spelt)):
        found = survey(run, source, replace(reader, booleans=booleans))

    if plan.where:
        _check_barred(plan.where, found.seen)
    if not found.rows:
        hints = (f"{quote(n)} has {listing(sorted(v))}." for n, v in found.seen.items() if v)
        which = " that --where selects" if plan.where else " to fit on"
        raise FeatscaleError(f"{source.location.name} has no rows{which}", "\n".join(hints))
    return found


def _check_barred(where: Where, seen: dict[str, set[str]]) -> None:
    """A misspelt `split!=test` would otherwise fit on the test rows too."""
    for column, values in seen.items():
        if idle := where.barred.get(column, frozenset()) - {"", *(v.casefold() for v in values)}:
            raise UsageError(
                f"--where leaves out nothing: no row has {quote(min(idle))} in {quote(column)}",
                f"It has {listing(sorted(values))}. Give one --where for each value, or drop it.",
            )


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
