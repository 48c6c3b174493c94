"""`transform` and `inverse` of a table, a column or a row that is in memory."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from featscale.apply.binding import Binding
from featscale.apply.frame import scale_frame
from featscale.apply.match import bind, split_map
from featscale.apply.row import scale_row
from featscale.errors import UsageError, listing
from featscale.jobs.session import Session
from featscale.model.model import Model
from featscale.names import Names, positional_names
from featscale.options import Policy, Reading, Running, Undoing
from featscale.tables.memory import is_pandas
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
        is_named = isinstance(how, Undoing) and bool(how.columns or how.map)
        series = as_series(data)
        if series is None or (getattr(data, "ndim", 1) == 2 and not is_named):
            by_map = isinstance(how, Undoing) and how.map
            return self._table(data, how, None if by_map else self._model)
        if not is_named and self._is_row(data):
            raise UsageError("this Series is a row, not a column", "Give its to_dict().")
        name = self._name(series, how)
        how = replace(how, columns=(), map=()) if isinstance(how, Undoing) else how
        return series.restore(self._table(series.as_table(name), how, None))

    def _is_row(self, data: Any) -> bool:
        """Whether it has the fitted columns in its index, and not in its name."""
        columns = self._model.columns
        has_labels = is_pandas(data, "Series") and data.index.dtype.kind == "O"
        return (
            has_labels and str(data.name) not in columns and all(n in data.index for n in columns)
        )

    def _table(self, data: Any, how: Policy | Undoing, model: Model | None) -> Any:
        """With `model`, columns without names are matched to it by position."""
        with Session(Running()) as session:
            scan = session.open(data, Reading(), model)
            binding = self._bound(tuple(scan.source.names.names), scan.source.names.owner, how)
            binding.prepare(scan)
            return scale_frame(scan, binding)

    def _name(self, series: Series, how: Policy | Undoing) -> str:
        """The fitted column that it stands for. That is guessed only where there is just one."""
        model, fitted = self._model, Names(self._model.columns, "the scaler")
        if isinstance(how, Undoing) and (how.columns or how.map):
            mapped = (split_map(text, Names((), ""), fitted)[1] for text in how.map)
            named = [*fitted.select(how.columns), *mapped]
        elif series.name is not None and fitted.find(series.name):
            named = [series.name]
        else:
            named = list(model.origin.columns)
        if len(named) != 1:
            undoing = isinstance(how, Undoing)
            raise UsageError(
                f"this is one column, and could stand for any of {listing(named)}",
                "Say which with columns=." if undoing else "Give a table, or for a row a dict.",
            )
        # Only predictions may go by any name. A number is the label of a row or of a position.
        has_name = not (model.origin.no_header or model.origin.columns == positional_names(1))
        if isinstance(how, Policy) and has_name and series.name and not series.name.isdigit():
            return fitted.one(series.name)
        return named[0]
