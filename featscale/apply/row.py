"""Scaling one row that is given as a dict. It is read as a frame of that one row would be."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.errors import CellError, UsageError, quote
from featscale.tables.cells import Numbers, explain
from featscale.tables.keys import Keys
from featscale.values.keys import of_value
from featscale.values.numbers import Notation
from featscale.values.row import read_value, row_notation


def scale_row(binding: Binding, row: Mapping[Any, Any]) -> dict[Any, Any]:
    reader = binding.reader
    if binding.policy.out_of_range == "drop":
        raise UsageError("a single row cannot be dropped", 'Use out_of_range="error" instead.')
    labels = {str(label): label for label in row}
    values = {name: row[labels[name]] for name in reader.columns}
    origin = binding.origin
    told = Notation(na=origin.na, sentinels=origin.sentinels, units=origin.units)
    notation = row_notation(values, told, *origin.marks_for(""))
    with np.errstate(over="ignore"):  # A huge `--na` token is compared with a float32.
        numbers = [
            v if type(v) is float else read_value(v, notation, name, name in reader.booleans)
            for name, v in values.items()
        ]
    x = np.array(numbers, np.float64)[:, None]
    text = {column: np.ones(1, np.bool_) for column, n in enumerate(numbers) if n is None}
    keys = None
    if reader.by:
        key, typed = zip(*(of_value(row[labels[name]]) for name in reader.by), strict=True)
        keys = Keys(
            np.zeros(1, np.intp), [np.array([part], object) for part in key], typed, notation
        )
    try:
        Numbers(notation.blank_sentinels(x), text).check()
        y = binding.scale(binding.admit(binding.batch(x, keys))[0])[:, 0].tolist()
    except CellError as error:
        name = reader.columns[error.column]
        if isinstance(values[name], Collection) and not isinstance(values[name], str | bytes):
            raise UsageError(
                f"a dict is one row, but {quote(name)} holds several values",
                "Pass pandas.DataFrame(data) for a dict of columns.",
            ) from None
        unit = notation.units.get(name, "")
        raise explain(error, "the row", name, str(values[name]), unit) from None
    scaled = zip(reader.columns, y, strict=True)
    return {**row, **{labels[name]: None if v != v else v for name, v in scaled}}
