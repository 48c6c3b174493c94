"""Tables that are already in memory. Each is read as a file is, and rebuilt as its own kind."""

import sys
from typing import Any

import numpy as np

from featscale.errors import UsageError
from featscale.model.model import Model
from featscale.tables.memory.array import Array, ArrayFile
from featscale.tables.memory.base import MemoryFile


def open_table(data: Any, model: Model | None) -> MemoryFile:
    """`model` is the one that will be applied to it, if any."""
    if model and isinstance(data, np.ndarray) and data.ndim == 2:
        if not model.is_positional:
            raise UsageError(
                "an array has no column names, and the scaler was fitted on named columns",
                "Give a table with those names. For one column, inverse takes columns=.",
            )
        data = Array(data, model.names_by_position(data.shape[1]))
    if isinstance(data, np.ndarray | Array):
        return ArrayFile.of(data if isinstance(data, Array) else Array(data))
    if is_pandas(data, "DataFrame"):
        from featscale.tables.memory.pandas_frame import PandasFile

        if model and model.is_positional and is_numbered(data):
            return PandasFile.of(data, model.names_by_position(data.shape[1]))
        return PandasFile.of(data)
    from featscale.tables.memory.arrow_frame import ArrowFile, as_frame

    if (frame := as_frame(data)) is not None:
        return ArrowFile.of(frame, data)
    raise not_a_table(data)


def not_a_table(data: object) -> UsageError:
    is_lazy = hasattr(data, "collect")
    hint = "Call its collect() first." if is_lazy else "pandas.DataFrame(data) may make one."
    return UsageError(
        f"expected a path, a pandas or polars DataFrame, an Arrow table or a 2-D NumPy array, "
        f"not {type(data).__name__}",
        hint,
    )


def is_numbered(frame: Any) -> bool:
    """Whether a pandas frame has only the labels 0, 1, 2… that an array gives it."""
    return list(frame.columns) == list(range(frame.shape[1]))


def is_pandas(data: Any, kind: str) -> bool:
    """Without importing pandas, which a user of polars need not wait for."""
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind))
