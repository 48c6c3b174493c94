"""A pandas DataFrame as a file. Arrow would lose its index, its labels and its mixed columns."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any, Self

import numpy as np
import pyarrow as pa

from featscale.arrays import Floats, Ints, Mask
from featscale.tables.arrow_cells import ArrowCells
from featscale.tables.blocks import Block, Kind, unique_names
from featscale.tables.location import Location
from featscale.tables.memory.base import MemoryFile
from featscale.values.keys import text_of


def _cell_text(value: Any, decimal: str = ".") -> str | None:
    """A Python value as the CSV cell that would hold it."""
    if isinstance(value, Number):
        text = repr(float(value)) if isinstance(value, float | np.floating) else str(value)
        return text.replace(".", decimal)
    return None if value is None else text_of(value)


@dataclass
class _FrameCells(ArrowCells):
    """A column of objects can hold numbers beside text, and only the text has a notation."""

    values: Callable[[str], Any]

    def column_of_numbers(self, name: str) -> Any:
        return _to_arrow(self.values(name), self.notation.decimal)

    def is_typed(self, name: str) -> bool:
        import pandas as pd

        numeric = ("integer", "floating", "mixed-integer-float", "decimal")
        return super().is_typed(name) or pd.api.types.infer_dtype(self.values(name)) in numeric

    def spellings(self, names: Sequence[str], rows: Ints) -> list[list[str]]:
        def spell(cell: Any) -> str:
            if isinstance(cell, str | bytes):
                return (_cell_text(cell) or "").strip()
            # A number among text is there, but shows no notation.
            return "0" if isinstance(cell, Number) and cell == cell else ""

        return [list(map(spell, np.asarray(self.values(name)[rows], object))) for name in names]


@dataclass(eq=False, kw_only=True)
class PandasFile(MemoryFile):
    frame: Any

    @classmethod
    def of(cls, frame: Any, names: Sequence[str] = ()) -> Self:
        names, repeated = unique_names(names or [str(label) for label in frame.columns])
        passed_over = {
            name: reason
            for name, dtype in zip(names, frame.dtypes, strict=True)
            if (reason := _kind(dtype))
        }
        return cls(
            location=Location("the DataFrame", "-"),
            names=names,
            repeated=repeated,
            weight=frame.size,
            passed_over=passed_over,
            rows=len(frame),
            frame=frame,
        )

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return dict(
            zip(self.names, (series.array for _, series in self.frame.items()), strict=True)
        )

    def holds_text(self, name: str) -> bool:
        return self._columns[name].dtype.kind in "OU"

    def index_labels(self, most: int) -> list[list[str]]:
        index = self.frame.index
        levels = map(index.get_level_values, range(index.nlevels))
        # A glance spares an index of names the search for its distinct values.
        few = (x for x in levels if x.dtype.kind == "O" and x[:1000].nunique() <= most)
        return [list(map(str, values)) for x in few if len(values := x.unique()) <= most]

    def rebuilt(self, scaled: Sequence[str], y: Floats, kept: Mask) -> Any:
        import pandas as pd

        # By position throughout, because labels can repeat. pandas shares the untouched columns.
        frame, position = self.frame, {name: i for i, name in enumerate(self.names)}
        positions = [position[name] for name in scaled]
        others = np.setdiff1d(np.arange(frame.shape[1]), positions)
        rest = frame.iloc[:, others].reset_index(drop=True)
        joined = pd.concat([pd.DataFrame(y.T, copy=False), rest], axis=1, ignore_index=True)
        result = joined.iloc[:, np.argsort(np.concatenate([positions, others]))]
        result.columns, result.index = frame.columns.copy(), frame.index.copy()
        result.attrs = deepcopy(frame.attrs)
        return result if kept.all() else result[kept]

    def read(self, block: Block, names: Sequence[str] | None) -> ArrowCells:
        span = block.span

        def values(name: str) -> Any:
            return self._columns[name][span.start : span.start + span.size]

        def column(name: str) -> Any:
            return _to_arrow(values(name))

        return _FrameCells(column, span.size, self.location.name, span.start, self.notation, values)


def _kind(dtype: Any) -> Kind | None:
    if dtype.name == "category":
        return Kind.CATEGORY
    if dtype.kind == "b":
        return Kind.BOOLEAN
    # Periods, intervals and nested Arrow types are of kind O too, like strings and objects.
    holds_text = dtype.kind in "OU" and (dtype.type in (str, np.object_) or "decimal" in dtype.name)
    return None if dtype.kind in "iuf" or holds_text else Kind.OTHER


def _to_arrow(values: Any, decimal: str = ".") -> Any:
    import pandas as pd

    if isinstance(values, pd.Categorical) and values.categories.inferred_type.startswith("mixed"):
        values = pd.arrays.NumpyExtensionArray(np.asarray(values, object))
    if type(values) in (pd.arrays.NumpyExtensionArray, pd.arrays.SparseArray):
        values = np.asarray(values)
        if values.dtype.kind not in "iufb":
            cells = np.where(pd.isna(values), None, values)
            if pd.api.types.infer_dtype(cells) == "boolean":
                return pa.array(cells, pa.bool_())
            return pa.array([_cell_text(cell, decimal) for cell in cells], pa.large_string())
        # Arrow has no long doubles and no foreign byte order.
        native = np.float64 if values.itemsize > 8 else values.dtype.newbyteorder("=")
        values = values.astype(native, copy=False)
    array = pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
