"""`transform` and `inverse` of a table, a column or a row that is in memory."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.apply.frame import scale_frame
from featscale.apply.match import bind
from featscale.apply.row import scale_row
from featscale.errors import UsageError, listing, plural
from featscale.jobs.session import Session
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Policy, Reading, Running, Undoing
from featscale.tables.memory.series import Series, as_series


class InMemory:
    """A function of the data and how to scale it. It remembers how recent ones were matched."""

    def __init__(self, model: Model) -> None:
        @lru_cache(16)
        def bound(names: tuple[str, ...], owner: str, how: Policy | Undoing) -> Binding:
            return bind(model, Names(names, owner), how)

        self._model, self._bound = model, bound

    def __call__(self, data: Any, how: Policy | Undoing) -> Any:
        if isinstance(data, Mapping):
            return scale_row(self._bound(tuple(map(str, data)), "the row", how), data)
        if isinstance(data, str | os.PathLike):
            raise UsageError("a file is scaled into another file", "Name it with output=.")
        if series := as_series(data):
            name = self._name(series, how)
            how = replace(how, columns=(), map=()) if isinstance(how, Undoing) else how
            return series.restore(self._table(series.as_table(name), how))
        if isinstance(data, np.ndarray) and data.ndim == 2:
            check_width(self._model, data.shape[1], how)
        return self._table(data, how)

    def _table(self, data: Any, how: Policy | Undoing) -> Any:
        with Session(Running()) as session:
            scan = session.open(data, Reading())
            binding = self._bound(tuple(scan.source.names.names), scan.source.names.owner, how)
            binding.prepare(scan)
            return scale_frame(scan, binding)

    def _name(self, series: Series, how: Policy | Undoing) -> str:
        """The fitted column that it stands for."""
        fitted = Names(self._model.columns, "the scaler")
        if isinstance(how, Policy):
            named = [series.name] if series.name is not None else self._model.features
        else:
            named = [*fitted.select(how.columns), *(text.rpartition("=")[2] for text in how.map)]
            own = series.name and fitted.find(series.name)
            named = named or ([own] if own else list(fitted.names))
        if len(named) != 1:
            raise UsageError(
                f"this is one column, and could stand for any of {listing(named)}",
                "Say which with columns=." if isinstance(how, Undoing) else "Give a whole table.",
            )
        return named[0]


def check_width(model: Model, width: int, how: Policy | Undoing) -> None:
    """An array has only positions to go by, so a column more or less would shift the others."""
    trained = model.origin.columns
    if isinstance(how, Undoing) and how.map:
        return
    if trained != tuple(f"x{position}" for position in range(len(trained))):
        raise UsageError(
            "an array has no column names, and the scaler was fitted on named columns",
            "Give a DataFrame with those names.",
        )
    if width != len(trained) and trained[width:] != (model.target,):
        raise UsageError(
            f"the array has {plural(width, 'column')}, and the scaler was fitted on {len(trained)}"
        )
