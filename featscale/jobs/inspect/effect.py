"""`inspect DATA -p PARAMS`."""

from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.arrays import Floats, Ints
from featscale.errors import FeatscaleError
from featscale.fitting.driver import Rows
from featscale.fitting.stepwise import carry
from featscale.fitting.survey import survey
from featscale.fitting.view import Job, View, on
from featscale.jobs import Document
from featscale.jobs.inspect.statistics import shape_of, statistics
from featscale.model.batch import Batch
from featscale.scan.scan import Scan
from featscale.stats.training import Training
from featscale.values.keys import key_of


def _side(binding: Binding, side: int, batch: Batch) -> Floats:
    """The values that lie below the training range (side 0) or above it (side 1)."""
    on_side = (batch.x > binding.range(batch)[1]) == side
    return np.where(on_side & binding.beyond(batch), batch.x, np.nan)


def describe_effect(scan: Scan, binding: Binding, plotted: bool) -> Document:
    binding.prepare(scan)
    source, model, names = scan.source, binding.model, binding.reader.columns
    found = survey(scan, scan.cached(binding.reader))
    if not found.rows:
        raise FeatscaleError(f"{source.location.name} has no rows")
    for error in filter(None, map(found.error, names)):
        raise error

    index, every = model.grouping.index, np.arange(len(names))
    rows = Rows(scan, found.reader, found.blocks, index)
    raw = rows.training(found)
    columns = [
        column
        for strip in (rows.strips(every) if binding.is_separable else [every])
        for column in _describe(rows, binding, strip, raw.take(strip), plotted)
    ]
    spelt, typed = list(found.keys), [name in found.typed for name in binding.reader.by]
    unseen = compress(spelt, index.find(spelt, typed, source.files[0].notation) == 0)
    return {
        "kind": "effect",
        "source": source.location.name,
        "rows": found.rows,
        "unseen_groups": len(set(map(key_of, unseen))),
        "columns": columns,
    }


def _describe(
    rows: Rows, whole: Binding, strip: Ints, raw: Training, plotted: bool
) -> list[Document]:
    """`strip` is a run of the binding's columns."""
    binding, model = whole.narrowed(slice(strip[0], strip[-1] + 1)), whole.model
    guide = None if model.by else carry(binding.scale, raw.sample)
    jobs: list[Job[Any]] = [
        on(View(strip), shape_of(raw, plotted)),
        on(View(strip, binding.scale), shape_of(raw.after("scaled", guide), plotted)),
        *(
            on(View(strip, partial(_side, binding, side)), Training(None).moments())
            for side in (0, 1)
        ),
    ]
    before, after, below, above = rows.drive(jobs, "describing")
    methods, count = model.methods, rows.count
    return [
        {
            "name": name,
            "method": methods[fitted],
            "missing": count - int(before.count[i]),
            "below_range": int(below.count[i, 0]) if fitted in model.ranges else None,
            "above_range": int(above.count[i, 0]) if fitted in model.ranges else None,
            "before": statistics(before, i),
            "after": statistics(after, i),
        }
        for i, (name, fitted) in enumerate(zip(binding.reader.columns, binding.fitted, strict=True))
    ]
