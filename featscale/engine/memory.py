"""Scaling data that is already in memory: a DataFrame, or one row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from featscale.engine.binding import Binding, check_columns, stored_na
from featscale.engine.run import Run
from featscale.engine.tally import scale_block
from featscale.errors import CellError, UsageError
from featscale.stats.need import Mask
from featscale.tables.blocks import Block, Numbers, explain
from featscale.tables.frame import FrameFile, cell_text
from featscale.tables.keys import Keys, canonical
from featscale.tables.numbers import Notation, read_numbers
from featscale.tables.source import Source


def frame_source(frame: Any, na: Sequence[str]) -> Source:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"expected a pandas DataFrame, not {type(frame)}")
    file = FrameFile.of(frame, na)
    return Source(file.location, [file])


def scale_frame(run: Run, source: Source, binding: Binding) -> Any:
    import pandas as pd

    (file,) = source.files
    assert isinstance(file, FrameFile)
    check_columns(source, binding)
    frame, columns = file.frame, binding.reader.columns
    y = np.empty((len(columns), len(frame)))
    kept = np.ones(len(frame), np.bool_)

    def fill(block: Block) -> None:
        scaled, _ = scale_block(binding, block, block.cells())
        rows = slice(block.span.start, block.span.start + block.span.size)
        if scaled.kept is None:
            y[:, rows] = scaled.y
        else:
            kept[rows], y[:, rows][:, scaled.kept] = scaled.kept, scaled.y

    for _ in run.map(source, "scaling", fill, source.parts(None), text=False):
        pass
    # By position throughout, because labels can repeat. pandas shares the untouched columns.
    positions = [source.names.index[name] for name in columns]
    others = np.setdiff1d(np.arange(frame.shape[1]), positions)
    rest = frame.iloc[:, others].reset_index(drop=True)
    joined = pd.concat([pd.DataFrame(y.T, copy=False), rest], axis=1, ignore_index=True)
    result = joined.iloc[:, np.argsort(np.concatenate([positions, others]))]
    result.columns, result.index, result.attrs = frame.columns, frame.index, frame.attrs
    return result if kept.all() else result[kept]


def scale_row(binding: Binding, row: Mapping[Any, Any]) -> dict[Any, Any]:
    reader, scaling = binding.reader, binding.scaling
    notation = Notation(na=stored_na(scaling.model, scaling.inverse))
    if scaling.out_of_range == "drop":
        raise UsageError("a single row cannot be dropped", 'Use out_of_range="error" instead.')
    labels = {str(label): label for label in row}
    values = [row[labels[name]] for name in reader.columns]
    x = np.full((len(values), 1), np.nan)
    text: dict[int, Mask] = {}
    for column, value in enumerate(values):
        # Plain numbers skip the reader of text, which would take a hundred times as long.
        if isinstance(value, float) or (type(value) is int and abs(value) < 1e308):
            x[column] = value
        elif value is not None:
            cell = pa.array([cell_text(value)], pa.string())
            x[column], text[column] = read_numbers(
                cell, notation, reader.columns[column] in reader.booleans
            )
    key = tuple(_key(row[labels[name]]) for name in reader.by)
    try:
        Numbers(notation.blank_sentinels(x), text).check()
        group = binding.groups(x, Keys(np.zeros(1, np.intp), [key]))
        y = scaling.run(x, group).y[:, 0].tolist()
    except CellError as error:
        value = str(values[error.column])
        raise explain(error, "the row", reader.columns[error.column], value) from None
    scaled = zip(reader.columns, y, strict=True)
    return {**row, **{labels[name]: None if v != v else v for name, v in scaled}}


def _key(value: Any) -> str:
    missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return "" if missing else canonical(str(value))
