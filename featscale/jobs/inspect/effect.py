"""`inspect DATA -p PARAMS`."""

from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.arrays import Floats
from featscale.errors import FeatscaleError
from featscale.fitting.driver import Job, Rows, View, on
from featscale.fitting.stepwise import carry
from featscale.fitting.survey import survey
from featscale.jobs import Document
from featscale.jobs.inspect.statistics import cached, histograms, statistics
from featscale.model.batch import Batch
from featscale.scan.scan import Scan
from featscale.stats.shape import describe
from featscale.stats.training import Training
from featscale.values.keys import key_of


def _side(binding: Binding, side: int, batch: Batch) -> Floats:
    """The values that lie below the training range (side 0) or above it (side 1)."""
    on_side = (batch.x > binding.range(batch)[1]) == side
    return np.where(on_side & binding.beyond(batch), batch.x, np.nan)


def describe_effect(scan: Scan, binding: Binding, plotted: bool) -> Document:
    binding.prepare(scan)
    source, model, names = scan.source, binding.model, binding.reader.columns
    found = survey(scan, cached(scan, binding.reader))
    if not found.rows:
        raise FeatscaleError(f"{source.location.name} has no rows")
    for error in filter(None, map(found.error, names)):
        raise error

    index, every, raw = model.grouping.index, np.arange(len(names)), found.training(names)
    guide = None if model.by else carry(binding.scale, raw.sample)
    typed = [name in found.typed for name in binding.reader.by]
    jobs: list[Job[Any]] = [
        on(View(every), describe(raw, *histograms(plotted))),
        on(View(every, binding.scale), describe(Training(guide), *histograms(plotted))),
        *(
            on(View(every, partial(_side, binding, side)), Training(None).moments())
            for side in (0, 1)
        ),
    ]
    before, after, below, above = Rows(scan, found.reader, found.blocks, index).drive(
        jobs, "describing"
    )
    methods, spelt = model.methods, list(found.keys)
    unseen = compress(spelt, index.find(spelt, typed, source.files[0].notation) == 0)
    ranged = [name in model.ranges for name in binding.fitted]
    columns = [
        {
            "name": name,
            "method": methods[binding.fitted[i]],
            "missing": found.rows - int(before.count[i]),
            "below_range": int(below.count[i, 0]) if ranged[i] else None,
            "above_range": int(above.count[i, 0]) if ranged[i] else None,
            "before": statistics(before, i),
            "after": statistics(after, i),
        }
        for i, name in enumerate(names)
    ]
    return {
        "kind": "effect",
        "source": source.location.name,
        "rows": found.rows,
        "unseen_groups": len(set(map(key_of, unseen))),
        "columns": columns,
    }
