"""A fitted scikit-learn scaler as a `Model`. Importing this needs the `sklearn` extra."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from featscale.convert.agreement import check_agreement
from featscale.convert.routes import Route, input_names, trace
from featscale.convert.scalers import refusal, stage_of, training_range
from featscale.errors import listing, quote
from featscale.model.chain import Chain
from featscale.model.model import Grouping, Model, Origin
from featscale.values.keys import KeyIndex


def convert(fitted: Any) -> tuple[Model, list[str]]:
    """The model, and notes on how its tables differ from those that `fitted` puts out."""
    names = input_names(fitted)
    routes = trace(fitted, [Route(name) for name in names])
    output = [route.column for route in routes]
    for name, count in (Counter(names) | Counter(output)).items():
        if count > 1:
            why = f"it has column {quote(name)} {count} times"
            raise refusal(fitted, why, "featscale scales each column once, in its place.")

    # Columns that pass through the same scalers make one chain.
    together: dict[tuple[Any, ...], list[Route]] = defaultdict(list)
    for route in routes:
        if route.scalers:
            together[route.scalers].append(route)
    if not together:
        raise refusal(fitted, "it scales no column")
    chains = tuple(map(_chain, together.values()))
    scaled = (route for group in together.values() for route in group)
    ends = np.array([training_range(r.scalers[0], r.positions[0]) for r in scaled], np.float64)
    grouping = Grouping((), KeyIndex(), ends[:, :1], ends[:, 1:])
    return Model(Origin(None, None, names), None, chains, None, grouping), _notes(names, output)


def _chain(routes: list[Route]) -> Chain:
    columns, scalers = tuple(route.column for route in routes), routes[0].scalers
    positions = np.array([route.positions for route in routes]).T
    stages = [
        stage_of(scaler, columns, at, followed=i + 1 < len(scalers))
        for i, (scaler, at) in enumerate(zip(scalers, positions, strict=True))
    ]
    check_agreement(stages)
    calls = tuple(call for stage in stages for call in stage.chain.calls)
    return Chain(columns, calls, tuple(step for stage in stages for step in stage.chain.steps))


def _notes(names: tuple[str, ...], output: list[str]) -> list[str]:
    notes, kept = [], set(output)
    if dropped := [name for name in names if name not in kept]:
        notes.append(f"note: dropped by scikit-learn, and left as they are: {listing(dropped)}")
    if output != [name for name in names if name in kept]:
        notes.append(f"note: columns keep their order; scikit-learn's is {listing(output)}")
    return notes
