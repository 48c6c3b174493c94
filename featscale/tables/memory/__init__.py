"""Tables that are already in memory. Each is read as a file is, and rebuilt as its own kind."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from featscale.errors import UsageError
from featscale.tables.memory.array import Array, ArrayFile
from featscale.tables.memory.base import MemoryFile


def open_table(data: Any) -> MemoryFile:
    if isinstance(data, np.ndarray | Array):
        return ArrayFile.of(data if isinstance(data, Array) else Array(data))
    if is_pandas(data, "DataFrame"):
        from featscale.tables.memory.pandas_frame import PandasFile

        return PandasFile.of(data)
    from featscale.tables.memory.arrow_frame import ArrowFile, as_frame

    if (frame := as_frame(data)) is not None:
        return ArrowFile.of(frame, data)
    hint = "Make a lazy table eager first, for example with collect()."
    if isinstance(data, Mapping | list | tuple):
        hint = "pandas.DataFrame(data) or numpy.array(data) makes one."
    raise UsageError(
        f"expected a path, a pandas or polars DataFrame, an Arrow table or a 2-D NumPy array, "
        f"not {type(data).__name__}",
        hint,
    )


def is_pandas(data: Any, kind: str) -> bool:
    """Without importing pandas, which a user of polars need not wait for."""
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind))
