"""A pandas DataFrame as a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from featscale.tables.arrow_cells import ArrowCells
from featscale.tables.blocks import Block, File, Part, Span, block_rows, unique_names
from featscale.tables.location import Location
from featscale.tables.numbers import Notation


def cell_text(value: Any) -> str | None:
    """A Python value as the CSV cell that would hold it."""
    if isinstance(value, float | np.floating):
        return repr(float(value))
    return None if value is None else str(value)


@dataclass(eq=False, kw_only=True)
class FrameFile(File):
    frame: Any
    _columns: dict[str, Any] = field(default_factory=dict)

    format = "frame"

    @classmethod
    def of(cls, frame: Any, na: Sequence[str]) -> Self:
        names, repeated = unique_names([str(label) for label in frame.columns])
        passed_over = {
            name: reason
            for name, dtype in zip(names, frame.dtypes, strict=True)
            if (reason := _reason(dtype))
        }
        return cls(
            location=Location("the DataFrame", "-"),
            names=names,
            repeated=repeated,
            weight=frame.size,
            notation=Notation(na=tuple(na)),
            passed_over=passed_over,
            frame=frame,
        )

    def share(self, span: Span) -> float:
        return (span.start + span.size) / max(len(self.frame), 1)

    def parts(self, names: Sequence[str] | None) -> Iterator[Part]:
        rows, step = len(self.frame), block_rows(len(self.names))
        for start in range(0, rows, step):
            yield [Block(self, Span(0, start, min(step, rows - start)))]

    def read(self, block: Block, names: Sequence[str] | None) -> ArrowCells:
        span = block.span
        if not self._columns:
            self._columns = dict(
                zip(self.names, (s.array for _, s in self.frame.items()), strict=True)
            )

        def column(name: str) -> Any:
            return _to_arrow(self._columns[name][span.start : span.start + span.size])

        return ArrowCells(column, span.size, self.location.name, span.start, self.notation)


def _reason(dtype: Any) -> str | None:
    if dtype.name == "category":
        return "categorical"
    if dtype.kind == "b":
        return "boolean"
    # Periods, intervals and nested Arrow types are of kind O too, like strings and objects.
    holds_text = dtype.kind in "OU" and (dtype.type in (str, np.object_) or "decimal" in dtype.name)
    return None if dtype.kind in "iuf" or holds_text else "not numbers"


def _spelt_by_pandas(dtype: Any) -> bool:
    """Periods, intervals and durations, which as keys are the text that `to_csv` writes."""
    inner = dtype.categories.dtype if dtype.name == "category" else dtype
    return bool(inner.name.startswith(("period", "interval", "timedelta")))


def _to_arrow(values: Any) -> Any:
    import pandas as pd

    if type(values) in (pd.arrays.NumpyExtensionArray, pd.arrays.SparseArray):
        values = np.asarray(values)
        if values.dtype.kind not in "iufb":
            cells = np.where(pd.isna(values), None, values)
            return pa.array(map(cell_text, cells), pa.large_string())
        # Arrow has no long doubles and no foreign byte order.
        native = np.float64 if values.itemsize > 8 else values.dtype.newbyteorder("=")
        values = values.astype(native, copy=False)
    elif not hasattr(values.dtype, "pyarrow_dtype") and _spelt_by_pandas(values.dtype):
        return pa.array([None if pd.isna(v) else str(v) for v in values], pa.large_string())
    array = pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
