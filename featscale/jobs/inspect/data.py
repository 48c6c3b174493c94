"""`inspect DATA`."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from featscale.fitting.driver import Rows
from featscale.fitting.placeholders import placeholders
from featscale.fitting.plan import make_plan
from featscale.fitting.select import Selection, examine
from featscale.fitting.survey import Survey
from featscale.fitting.view import View, on
from featscale.jobs import Document
from featscale.jobs.inspect.statistics import shape_of, statistics
from featscale.options import Recipe
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.steps.auto import suggest
from featscale.tables.arrow import take
from featscale.tables.blocks import Block


def describe_data(scan: Scan, recipe: Recipe, plotted: bool) -> Document:
    source = scan.source
    plan = make_plan(recipe, source)
    typed = {name: kind for name, kind in source.passed_over.items() if name not in plan.named}
    readable = tuple(name for name in source.names.names if name not in typed)
    entries: dict[str, Document] = {}
    notes: list[str] = []
    if typed:
        reader = Reader(tuple(typed), where=plan.where)
        counts = scan.blocks("reading", partial(_nulls, reader), reader.names)
        rows, *nulls = reduce(np.add, counts, np.zeros(len(typed) + 1, np.intp)).tolist()
        for (name, kind), missing in zip(typed.items(), nulls, strict=True):
            entries[name] = _entry(name, kind.name.lower(), missing, plan.left[name])

    if readable:
        selection = examine(scan, plan, scan.cached(Reader(readable, where=plan.where)), exact=True)
        found, rows = selection.found, selection.found.rows
        if selection.ruling.note:
            scan.listener.note(selection.ruling.note)
        for name in readable:
            missing = rows - found.column(name).count - found.column(name).text
            entries[name] = _entry(
                name, _type(selection, name), missing, selection.verdict(name).reason
            )
        if numeric := tuple(n for n in readable if found.column(n).count and not found.error(n)):
            _add_statistics(scan, found, numeric, entries, plotted)
            notes = _placeholders(scan, found, [n for n in numeric if entries[n]["scaled"]])
    columns = [entries[name] for name in source.names.names]
    return {
        "kind": "data",
        "source": source.location.name,
        "rows": rows,
        "columns": columns,
        "notes": notes,
    }


def _type(selection: Selection, name: str) -> str:
    column = selection.found.column(name)
    if column.text:
        return "boolean" if selection.is_boolean(name) else "mixed" if column.count else "text"
    return "empty" if not column.count else "float" if column.fractional else "integer"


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
    scan: Scan, found: Survey, names: tuple[str, ...], entries: dict[str, Document], plotted: bool
) -> None:
    rows = Rows(scan, replace(found.reader, columns=names), found.blocks)
    data = rows.training(found)
    for strip in rows.strips(np.arange(len(names))):
        job = on(View(strip), shape_of(data.take(strip), plotted))
        (shape,) = rows.drive([job], "describing")
        for column, entry in enumerate(entries[names[i]] for i in strip):
            entry["statistics"] = statistics(shape, column)
            if entry["scaled"]:
                method, reason = suggest(shape, column)
                entry["suggestion"] = {"method": method, "reason": reason}


def _placeholders(scan: Scan, found: Survey, names: list[str]) -> list[str]:
    if not names:
        return []
    return placeholders(names, found.training(names), scan.source.files[0].notation.decimal)


def _nulls(reader: Reader, block: Block) -> list[int]:
    cells, partition = block.cells(reader.names), block.file.partition
    kept = reader.training_rows(block, cells).kept
    rows = cells.rows if kept is None else int(kept.sum())

    def nulls(name: str) -> int:
        if name in partition:
            return rows * (not partition[name])
        (column,) = cells.typed([name])
        return int((column if kept is None else take(column, np.flatnonzero(kept))).null_count)

    return [rows, *map(nulls, reader.columns)]
