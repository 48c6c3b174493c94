"""`inspect DATA -p PARAMS`."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from featscale.engine.binding import Binding, prepare
from featscale.engine.chains import carry
from featscale.engine.choose import Judge
from featscale.engine.driver import Rows, View, on
from featscale.engine.run import Run
from featscale.engine.survey import survey
from featscale.errors import FeatscaleError
from featscale.model.scaling import Scaling
from featscale.report.describe import Document, cached, statistics
from featscale.stats.need import Fit, Floats, Groups, Ints
from featscale.stats.shape import describe
from featscale.stats.training import Training
from featscale.tables.source import Source
from featscale.values.keys import KeyIndex


@dataclass(frozen=True)
class _Sides:
    """Counts the −1s and the 1s that `_side` makes."""

    def summarise(self, x: Floats, groups: Groups) -> Ints:
        return np.stack([np.count_nonzero(x == side, axis=1) for side in (-1, 1)])

    def merge(self, total: Ints | None, part: Ints) -> Ints:
        return part if total is None else total + part


def _side(scaling: Scaling, x: Floats, group: Ints | None) -> Floats:
    beyond = scaling.beyond(x, group)
    return np.where(x > scaling.limits(group)[1], 1.0, -1.0) * beyond


def _scaled(scaling: Scaling, x: Floats, group: Ints | None) -> Floats:
    return scaling.run(x, group).y


def _count_sides() -> Fit[Any]:
    return (yield _Sides())


def describe_effect(run: Run, source: Source, binding: Binding) -> Document:
    prepare(run, source, binding)
    scaling, model = binding.scaling, binding.scaling.model
    found = survey(run, source, cached(run, source, binding.reader))
    if not found.rows:
        raise FeatscaleError(f"{source.location.name} has no rows")
    judge, names = Judge(source, found), binding.reader.columns
    bad = {*found.facts.first_text, *found.facts.first_infinite}
    if bad and (error := judge.named(names[min(bad)]).error):
        raise error

    index = model.grouping.index if model.grouping else KeyIndex()
    every, sample = np.arange(len(names)), found.basics.sample.values()
    guide = None if model.grouping else carry(lambda x: scaling.run(x).y, sample)
    before, after, sides = Rows(run, source, found.reader, found.blocks, index).drive(
        [
            on(View(every), describe(Training(sample, found.basics.moments))),
            on(View(every, partial(_scaled, scaling)), describe(Training(guide))),
            on(View(every, partial(_side, scaling)), _count_sides()),
        ],
        "describing",
    )
    methods = model.methods
    columns = [
        {
            "name": name,
            "method": methods[scaling.names[i]],
            "missing": found.rows - int(before.count[i]),
            "below_range": int(sides[0, i]),
            "above_range": int(sides[1, i]),
            "before": statistics(before, i),
            "after": statistics(after, i),
        }
        for i, name in enumerate(names)
    ]
    return {
        "kind": "effect",
        "source": source.location.name,
        "rows": found.rows,
        "unseen_groups": index.find(list(found.keys), found.typed, source.files[0].notation).count(
            -1
        ),
        "columns": columns,
    }
