"""`inspect PARAMS`."""

from typing import Any

import numpy as np

from featscale.jobs import Document
from featscale.jobs.inspect.statistics import shape_of, statistics
from featscale.model.batch import Batch
from featscale.model.chain import UNGROUPED, Chain
from featscale.model.model import Model
from featscale.stats.histogram import spread_out
from featscale.stats.need import answer
from featscale.stats.ragged import Ragged
from featscale.stats.training import Training


def describe_model(model: Model, name: str, source_path: str | None) -> Document:
    ends = np.stack([model.grouping.min, model.grouping.max], axis=-1)[:, 1:]

    def column(chain: Chain, i: int, position: int) -> Document:
        profile = model.profile and {
            key: values[position].tolist() for key, values in vars(model.profile).items()
        }
        return {
            "name": chain.columns[i],
            "method": chain.method,
            "steps": describe_steps(chain, i),
            "group_steps": describe_steps(chain, i, slice(1, None)) if model.by else None,
            "profile": profile,
            "range": model.ranges.get(chain.columns[i]),
            "group_ranges": ends[position].tolist() if model.by else None,
        }

    places = ((chain, i) for chain in model.chains for i in range(len(chain.columns)))
    return {
        "kind": "sidecar",
        "sidecar": name,
        "source": source_path,
        "rows": model.origin.rows,
        "where": model.origin.where,
        "weight": model.origin.weight,
        "shared": model.origin.shared,
        "target": model.target,
        "by": model.by,
        "groups": model.grouping.index.keys,
        "columns": [column(*place, position) for position, place in enumerate(places)],
    }


def describe_steps(chain: Chain, column: int, groups: int | slice = 0) -> list[Document]:
    """With the parameters of one group, or a list for several. Group 0 is the ungrouped fit."""
    return [
        {"step": call.name}
        | {key.rstrip("_"): _pick(value, column, groups) for key, value in step.parameters.items()}
        for call, step in zip(chain.calls, chain.steps, strict=True)
    ]


def _pick(value: Any, column: int, groups: int | slice) -> Any:
    if isinstance(value, Ragged):
        lists = [values.tolist() for values in value[column, groups].lists()]
        return lists if isinstance(groups, slice) else lists[0]
    return value[column, groups].tolist() if isinstance(value, np.ndarray) else value


def describe_profile(model: Model) -> list[Document]:
    """Before and after, as well as the profile's percentiles can show it."""
    columns = []
    for chain in model.chains:
        x = spread_out(model.profile_for("to plot").percentiles[model.positions(chain.columns)])
        with np.errstate(all="ignore"):
            before = answer(shape_of(Training(None), plotted=True), x)
            # A step such as zca needs whole rows, which a profile does not have.
            y = None if chain.by_row else chain.apply(Batch.of(x, UNGROUPED))
            after = None if y is None else answer(shape_of(Training(None), plotted=True), y)
        columns += [
            {
                "name": name,
                "method": chain.method,
                "before": statistics(before, i),
                "after": after and statistics(after, i),
            }
            for i, name in enumerate(chain.columns)
        ]
    return columns
