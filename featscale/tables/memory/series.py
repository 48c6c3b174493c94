"""One column by itself, such as predictions, as a table and back."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from featscale.tables.memory import is_pandas
from featscale.tables.memory.array import Array


class Series(NamedTuple):
    # Its own name, if it has one.
    name: str | None
    # Makes a table of one column with the given name, and turns such a table into its kind again.
    as_table: Callable[[str], Any]
    restore: Callable[[Any], Any]


def as_series(data: Any) -> Series | None:
    if isinstance(data, np.ndarray):
        if data.shape[1:] not in ((), (1,)) or not data.ndim:
            return None
        return Series(
            None,
            lambda name: Array(data.reshape(-1, 1), [name]),
            lambda y: y.reshape(-1, *data.shape[1:]),
        )
    if is_pandas(data, "Series"):
        name = None if data.name is None else str(data.name)
        return Series(name, data.to_frame, lambda table: table.iloc[:, 0].rename(data.name))
    if isinstance(data, pa.Array):
        return Series(None, lambda name: pa.record_batch([data], [name]), lambda batch: batch[0])
    if is_pandas(data, "DataFrame"):
        return None
    import narwhals.stable.v2 as nw

    column = nw.from_native(data, series_only=True, pass_through=True)
    if not isinstance(column, nw.Series):
        return None
    return Series(
        column.name or None,
        lambda name: column.alias(name).to_frame().to_native(),
        lambda table: next(nw.from_native(table).iter_columns()).alias(column.name).to_native(),
    )
