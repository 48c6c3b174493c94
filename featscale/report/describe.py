"""What `inspect` finds, as the documents that `--json` prints. Tables and plots show the same."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from featscale.engine.binding import Binding, check_columns
from featscale.engine.candidates import make_cache
from featscale.engine.choose import Judge, Verdict
from featscale.engine.driver import Rows, View, on
from featscale.engine.plan import make_plan
from featscale.engine.reader import Reader
from featscale.engine.run import Run
from featscale.engine.survey import Survey, survey
from featscale.errors import CellError, FeatscaleError
from featscale.model.model import Model
from featscale.model.profile import Profile
from featscale.model.scaling import Scaling
from featscale.options import Recipe
from featscale.stats.need import Fit, Floats, Groups, Ints, answer
from featscale.stats.shape import Shape, describe
from featscale.stats.training import Training
from featscale.steps.auto import suggest
from featscale.tables.arrow_cells import ArrowCells
from featscale.tables.blocks import Block
from featscale.tables.source import Source

Document = dict[str, Any]


def _statistics(shape: Shape, column: int) -> Document | None:
    if not shape.count[column]:
        return None
    entries = {f.name: getattr(shape, f.name)[column].tolist() for f in fields(shape)}
    return entries | {"count": int(entries["count"])}


def _surveyed(run: Run, source: Source, reader: Reader) -> Survey:
    cache = make_cache(run, source, reader.columns) if source.is_text else None
    return survey(run, source, replace(reader, cache=cache))


def describe_data(run: Run, source: Source, recipe: Recipe) -> Document:
    plan = make_plan(recipe, source)
    typed = [name for name in source.passed_over if name not in plan.named]
    readable = tuple(name for name in source.names.names if name not in typed)
    nulls, rows = _count_nulls(run, source, typed) if typed else ({}, 0)
    entries: dict[str, Document] = {}
    for name in typed:
        kind = _KINDS.get(source.passed_over[name].split(" (")[0], "other")
        entries[name] = _entry(name, kind, nulls[name], plan.left[name])

    if readable:
        found = _surveyed(run, source, Reader(readable))
        judge, facts, rows = Judge(source, found), found.facts, found.rows
        count = found.basics.moments.count[:, 0]
        usable = (count > 0) & (facts.text == 0)
        usable[list(facts.first_infinite)] = False
        for i, name in enumerate(readable):
            verdict = judge.named(name) if name in plan.named else judge.automatic(name)
            if name in plan.left:
                verdict = Verdict(plan.left[name])
            elif name in plan.named and judge.is_boolean(name):
                verdict = Verdict()
            if facts.text[i]:
                kind = "boolean" if judge.is_boolean(name) else "mixed" if count[i] else "text"
            else:
                kind = "empty" if not count[i] else "float" if facts.fractional[i] else "integer"
            entries[name] = _entry(name, kind, rows - int(count[i] + facts.text[i]), verdict.reason)
        _add_statistics(run, source, found, np.flatnonzero(usable), entries)
    columns = [entries[name] for name in source.names.names]
    return {"kind": "data", "source": source.location.name, "rows": rows, "columns": columns}


_KINDS = {
    "stored as text": "text",
    "boolean": "boolean",
    "categorical": "category",
    "an index": "index",
    "a partition key": "key",
}


def _entry(name: str, kind: str, missing: int, reason: str | None) -> Document:
    return {
        "name": name,
        "type": kind,
        "missing": missing,
        "scaled": reason is None,
        "left_alone_because": reason,
        "suggestion": None,
        "statistics": None,
    }


def _add_statistics(
    run: Run, source: Source, found: Survey, numeric: Ints, entries: dict[str, Document]
) -> None:
    if not len(numeric):
        return
    reader = replace(found.reader, columns=tuple(found.reader.columns[i] for i in numeric))
    data = Training(found.basics.sample.values()[numeric], found.basics.moments.take(numeric))
    job = on(View(np.arange(len(numeric))), describe(data))
    (shape,) = Rows(run, source, reader, found.blocks).drive([job], "describing")
    for column, name in enumerate(reader.columns):
        entries[name]["statistics"] = _statistics(shape, column)
        if entries[name]["scaled"]:
            method, reason = suggest(shape, column)
            entries[name]["suggestion"] = {"method": method, "reason": reason}


def _nulls(names: list[str], block: Block) -> list[int]:
    cells, partition = block.cells(names), block.file.partition

    def nulls(name: str) -> int:
        if name in partition:
            return cells.rows * (not partition[name])
        assert isinstance(cells, ArrowCells)  # A CSV file's own columns have no type.
        return int(cells.column(name).null_count)

    return [cells.rows, *map(nulls, names)]


def _count_nulls(run: Run, source: Source, names: list[str]) -> tuple[dict[str, int], int]:
    total = np.zeros(len(names) + 1, np.intp)
    task = partial(_nulls, names)
    for counts in run.map(source, "reading", task, source.parts(names), text=source.is_text):
        total += counts
    return dict(zip(names, total[1:].tolist(), strict=True)), int(total[0])


@dataclass(frozen=True)
class _Sides:
    """Counts the −1s and the 1s that `_side` makes."""

    def summarise(self, x: Floats, groups: Groups) -> Ints:
        return np.stack([np.count_nonzero(x == side, axis=1) for side in (-1, 1)])

    def merge(self, total: Ints | None, part: Ints) -> Ints:
        return part if total is None else total + part


def _side(scaling: Scaling, x: Floats, group: Ints | None) -> Floats:
    low, high = scaling.limits(group)
    return (x > high).astype(np.float64) - (x < low)


def _scaled(scaling: Scaling, x: Floats, group: Ints | None) -> Floats:
    return scaling.run(x, group).y


def _count_sides() -> Fit[Any]:
    return (yield _Sides())


def describe_effect(run: Run, source: Source, binding: Binding) -> Document:
    check_columns(source, binding)
    scaling, model = binding.scaling, binding.scaling.model
    found = _surveyed(run, source, binding.reader)
    if not found.rows:
        raise FeatscaleError(f"{source.location.name} has no rows")
    judge, names = Judge(source, found), binding.reader.columns
    for column in sorted({*found.facts.first_text, *found.facts.first_infinite}):
        raise judge.named(names[column]).error or AssertionError

    index = model.grouping.index if model.grouping else {}
    every, sample = np.arange(len(names)), found.basics.sample.values()
    guide = None if model.grouping else _scaled_sample(scaling, sample)
    before, after, sides = Rows(run, source, found.reader, found.blocks, index).drive(
        [
            on(View(every), describe(Training(sample, found.basics.moments))),
            on(View(every, partial(_scaled, scaling)), describe(Training(guide))),
            on(View(every, partial(_side, scaling)), _count_sides()),
        ],
        "describing",
    )
    methods = {name: chain.method for chain in model.chains for name in chain.columns}
    columns = [
        {
            "name": name,
            "method": methods[scaling.names[i]],
            "missing": found.rows - int(before.count[i]),
            "below_range": int(sides[0, i]),
            "above_range": int(sides[1, i]),
            "before": _statistics(before, i),
            "after": _statistics(after, i),
        }
        for i, name in enumerate(names)
    ]
    return {
        "kind": "effect",
        "source": source.location.name,
        "rows": found.rows,
        "unseen_groups": len(found.keys - index.keys()),
        "columns": columns,
    }


def _scaled_sample(scaling: Scaling, sample: Floats) -> Floats | None:
    try:
        return scaling.run(sample).y
    except CellError:
        return None  # The first pass meets the same value, and can say where it is.


def describe_model(model: Model, source_path: str | None) -> Document:
    columns: list[Document] = []
    for chain in model.chains:
        for i, name in enumerate(chain.columns):
            steps = [
                {"step": call.name}
                | {key.rstrip("_"): _of_column(value, i) for key, value in step.parameters.items()}
                for call, step in zip(chain.calls, chain.steps, strict=True)
            ]
            position = len(columns)
            profile = {
                f.name: getattr(model.profile, f.name)[position].tolist() for f in fields(Profile)
            }
            columns.append(
                {"name": name, "method": chain.method, "steps": steps, "profile": profile}
            )
    return {
        "kind": "sidecar",
        "source": source_path,
        "rows": model.origin.rows,
        "where": model.origin.where,
        "target": model.target,
        "by": model.by,
        "groups": model.grouping.keys if model.grouping else (),
        "columns": columns,
    }


def _of_column(value: Any, column: int) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    own = value[column, 0]
    return own[~np.isnan(own)].tolist() if own.ndim else float(own)


def describe_profile(model: Model) -> list[Document]:
    """Before and after, as well as the profile's percentiles can show it."""
    columns = []
    start = 0
    for chain in model.chains:
        x = model.profile.percentiles[start : start + len(chain.columns)]
        start += len(chain.columns)
        with np.errstate(all="ignore"):
            before, after = (answer(describe(Training(None)), v) for v in (x, chain.apply(x)))
        columns += [
            {
                "name": name,
                "method": chain.method,
                "before": _statistics(before, i),
                # A row norm needs whole rows, which a profile does not have.
                "after": None if chain.by_row else _statistics(after, i),
            }
            for i, name in enumerate(chain.columns)
        ]
    return columns
