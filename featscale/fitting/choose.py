"""Replacing each `auto` by the steps that suit the values which reach it."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from featscale.arrays import Ints
from featscale.fitting.driver import Rows
from featscale.fitting.plan import Choice
from featscale.fitting.stepwise import after, fit_chain
from featscale.fitting.view import Job, View, on
from featscale.stats.shape import describe
from featscale.stats.training import Training
from featscale.steps.auto import suggest
from featscale.steps.syntax import parse_chain

# Each distinct choice, with its columns.
Assignment = list[tuple[Choice, Ints]]


def assign(rows: Rows, choices: list[Choice], data: Training) -> Assignment:
    """`choices` has one for each of the reader's columns. Groups play no part in the choice."""
    open_ = [(choice, columns) for choice, columns in _gathered(choices) if choice.auto]
    for wave in waves(rows, open_):
        jobs = [_endings(rows, choice, columns, data.take(columns)) for choice, columns in wave]
        for (choice, columns), endings in zip(wave, rows.drive(jobs, "choosing"), strict=True):
            for column, ending in zip(columns.tolist(), endings, strict=True):
                calls = choice.calls + parse_chain(ending)
                choices[column] = replace(choice, calls=calls, auto=False)
    return _gathered(choices)


def waves(rows: Rows, assigned: Assignment) -> list[Assignment]:
    """The same columns in the same order, in lots that are few enough to share their passes."""
    lots: list[Assignment] = []
    room = 0
    for choice, columns in assigned:
        for strip in [columns] if _stays_whole(choice, rows) else rows.strips(columns):
            if len(strip) > room:
                lots.append([])
                room = rows.width
            lots[-1].append((choice, strip))
            room -= len(strip)
    return lots


def _stays_whole(choice: Choice, rows: Rows) -> bool:
    limited = rows.reader.by and any(call.kind.limits_groups for call in choice.calls)
    return bool(choice.pool or choice.by_row or limited)


def _gathered(choices: list[Choice]) -> Assignment:
    columns: dict[Choice, list[int]] = {}
    for column, choice in enumerate(choices):
        columns.setdefault(choice, []).append(column)
    return [(choice, np.array(members)) for choice, members in columns.items()]


def _endings(rows: Rows, choice: Choice, columns: Ints, data: Training) -> Job[Any]:
    names = tuple(rows.reader.columns[column] for column in columns)
    view = View(columns, pooled=bool(choice.pool))
    chain, _ = yield from fit_chain(names, choice.calls, view, data, [])
    view, data = after(chain, view, data)
    shape = yield from on(view, describe(data))
    endings = [suggest(shape, column)[0] for column in range(len(shape.count))]
    # Columns that are pooled or mixed must stay in one chain, so they take the commonest ending.
    if choice.pool or choice.by_row:
        return [Counter(endings).most_common(1)[0][0]] * len(columns)
    return endings
