"""Scaling a table that is in memory."""

from typing import Any

import numpy as np

from featscale.apply.binding import Binding
from featscale.scan.scan import Scan
from featscale.tables.blocks import Block
from featscale.tables.memory.base import MemoryFile


def scale_frame(scan: Scan, binding: Binding) -> Any:
    (file,) = scan.source.files
    assert isinstance(file, MemoryFile)
    columns = binding.reader.columns
    y = np.empty((len(columns), file.rows))
    kept = np.zeros(file.rows, np.bool_)

    def fill(block: Block) -> None:
        (parsed, cells), start = binding.reader.read_with_cells(block, None), block.span.start
        with cells.explaining(columns):
            batch, tally = binding.scale_block(parsed, cells)
        rows = start + batch.rows if tally.dropped else slice(start, start + cells.rows)
        y[:, rows], kept[rows] = batch.x, True

    for _ in scan.blocks("scaling", fill, columns):
        pass
    return file.rebuilt(columns, y, kept)
