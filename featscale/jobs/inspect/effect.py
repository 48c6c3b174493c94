"""`inspect DATA -p PARAMS`."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.arrays import Floats, Ints
from featscale.errors import FeatscaleError
from featscale.fitting.driver import Rows, View, on
from featscale.fitting.stepwise import carry
from featscale.fitting.survey import survey
from featscale.jobs.inspect.statistics import Document, cached, statistics
from featscale.model.batch import Batch
from featscale.scan.scan import Scan
from featscale.stats.need import Fit, Groups
from featscale.stats.shape import describe
from featscale.stats.training import Training


@dataclass(frozen=True)
class _Sides:
    """Counts the −1s and the 1s that `_side` makes."""

    def summarise(self, x: Floats, groups: Groups) -> Ints:
        return np.stack([np.count_nonzero(x == side, axis=1) for side in (-1, 1)])

    def merge(self, total: Ints | None, part: Ints) -> Ints:
        return part if total is None else total + part


def _side(binding: Binding, batch: Batch) -> Floats:
    return np.where(batch.x > binding.range(batch)[1], 1.0, -1.0) * binding.beyond(batch)


def _count_sides() -> Fit[Any]:
    return (yield _Sides())


def describe_effect(scan: Scan, binding: Binding) -> Document:
    binding.prepare(scan)
    source, model, names = scan.source, binding.model, binding.reader.columns
    found = survey(scan, cached(scan, binding.reader))
    if not found.rows:
        raise FeatscaleError(f"{source.location.name} has no rows")
    for error in filter(None, map(found.error, names)):
        raise error

    index, every, raw = model.grouping.index, np.arange(len(names)), found.training(names)
    guide = None if model.by else carry(binding.scale, raw.sample)
    before, after, sides = Rows(scan, found.reader, found.blocks, index).drive(
        [
            on(View(every), describe(raw)),
            on(View(every, binding.scale), describe(Training(guide))),
            on(View(every, partial(_side, binding)), _count_sides()),
        ],
        "describing",
    )
    methods = model.methods
    columns = [
        {
            "name": name,
            "method": methods[binding.fitted[i]],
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
            0
        ),
        "columns": columns,
    }
