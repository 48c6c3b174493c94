"""`inspect DATA`."""

from dataclasses import replace
from functools import partial

import numpy as np

from featscale.engine.candidates import survey_settled
from featscale.engine.choose import Judge, Verdict
from featscale.engine.driver import Rows, View, on
from featscale.engine.plan import make_plan
from featscale.engine.reader import Reader
from featscale.engine.run import Run
from featscale.engine.survey import Survey
from featscale.options import Recipe
from featscale.report.describe import Document, cached, statistics
from featscale.stats.need import Ints
from featscale.stats.shape import describe
from featscale.stats.training import Training
from featscale.steps.auto import suggest
from featscale.tables.arrow_cells import ArrowCells
from featscale.tables.blocks import Block
from featscale.tables.source import Source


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
        found = survey_settled(run, source, plan, cached(run, source, Reader(readable)))
        for note in found.notes:
            run.listener.note(note)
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
        entries[name]["statistics"] = statistics(shape, column)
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
