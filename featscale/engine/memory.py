"""Scaling data that is already in memory: a DataFrame, or one row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from featscale.engine.binding import Binding, prepare
from featscale.engine.run import Run
from featscale.engine.tally import scale_block
from featscale.errors import CellError, UsageError
from featscale.options import Reading
from featscale.stats.need import Mask
from featscale.tables.blocks import Block, Numbers, explain
from featscale.tables.frame import FrameFile, cell_text
from featscale.tables.keys import Keys
from featscale.tables.source import Source
from featscale.values.keys import of_value
from featscale.values.marks import Case, Evidence
from featscale.values.numbers import TRUTHS, Notation


def frame_source(frame: Any, reading: Reading) -> Source:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"expected a pandas DataFrame, not {type(frame)}")
    file = FrameFile.of(frame)
    return Source(file.location, [file], reading)


def scale_frame(run: Run, source: Source, binding: Binding) -> Any:
    import pandas as pd

    (file,) = source.files
    assert isinstance(file, FrameFile)
    prepare(run, source, binding)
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
    if scaling.out_of_range == "drop":
        raise UsageError("a single row cannot be dropped", 'Use out_of_range="error" instead.')
    labels = {str(label): label for label in row}
    values = [row[labels[name]] for name in reader.columns]
    notation = _notation(binding, values)
    x = np.full((len(values), 1), np.nan)
    text: dict[int, Mask] = {}
    for column, value in enumerate(values):
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e308):
            x[column] = value
        elif isinstance(value, np.floating | np.bool_):
            x[column] = notation.blank_sentinels(
                np.array([value], np.float64),
                type(value) if isinstance(value, np.floating) else np.float64,
            )
        elif value is not None:
            cell = (cell_text(value, notation.decimal) or "").strip()
            number = notation.read(cell)
            if number is None and reader.columns[column] in reader.booleans:
                number = TRUTHS.get(cell.lower())
            if number is not None:
                x[column] = number
            elif cell not in notation.missing:
                text[column] = np.ones(1, np.bool_)
    key, typed = (
        zip(*(of_value(row[labels[name]]) for name in reader.by), strict=True)
        if reader.by
        else ((), ())
    )
    try:
        Numbers(notation.blank_sentinels(x), text).check()
        group = binding.groups(x, Keys(np.zeros(1, np.intp), [key], typed, notation))
        y = scaling.run(x, group).y[:, 0].tolist()
    except CellError as error:
        value = str(values[error.column])
        raise explain(error, "the row", reader.columns[error.column], value) from None
    scaled = zip(reader.columns, y, strict=True)
    return {**row, **{labels[name]: None if v != v else v for name, v in scaled}}


def _notation(binding: Binding, values: list[Any]) -> Notation:
    """As `settle` would find it for a frame of this one row."""
    origin, evidence = binding.origin, []
    for name, value in zip(binding.reader.columns, values, strict=True):
        if isinstance(value, str):
            evidence.append(Evidence(name, named=True))
            evidence[-1].add([value.strip()], origin.na)
    found = Case(evidence, "", "the row").decide(origin.marks, not origin.layout.delimiter).notation
    return Notation(found.decimal, found.thousands, na=origin.na, sentinels=origin.sentinels)
