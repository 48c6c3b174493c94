"""Scaling one block, and counting what happened to its rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from featscale.engine.binding import Binding
from featscale.engine.run import Run
from featscale.errors import CellError, listing, plural
from featscale.model.scaling import Scaled
from featscale.stats.need import Ints
from featscale.tables.blocks import Block, Cells
from featscale.tables.location import Location


@dataclass
class Tally:
    rows: int
    dropped: int
    unseen: int
    # Per column, the values outside the training range.
    outside: Ints

    @classmethod
    def of(cls, binding: Binding, tallies: Iterable["Tally"]) -> "Tally":
        total = cls(0, 0, 0, np.zeros(len(binding.reader.columns), np.intp))
        for tally in tallies:
            total.rows += tally.rows
            total.dropped += tally.dropped
            total.unseen += tally.unseen
            total.outside += tally.outside
        return total


def scale_block(binding: Binding, block: Block, cells: Cells) -> tuple[Scaled, Tally]:
    parsed = binding.reader.read(block, cells)
    try:
        group = binding.groups(parsed.x, parsed.keys)
        scaled = binding.scaling.run(parsed.x, group)
    except CellError as error:
        raise cells.explain(error, binding.reader.columns) from None
    if cells.padding:
        scaled.y[:, -cells.padding :] = np.nan
    rows, unseen = (
        scaled.y.shape[1],
        0 if group is None else int(np.count_nonzero(group[: cells.rows - cells.padding] < 0)),
    )
    return scaled, Tally(rows, cells.rows - rows, unseen, scaled.outside)


def tell(run: Run, binding: Binding, tally: Tally, output: Location) -> None:
    note, scaling = run.listener.note, binding.scaling
    if output.descriptor != 1:
        note(f"wrote {plural(tally.rows, 'row')} to {output.name}")
    columns = listing([binding.reader.columns[i] for i in np.flatnonzero(tally.outside)])
    values = plural(int(tally.outside.sum()), "value")
    if scaling.out_of_range == "drop":
        rows = plural(tally.dropped, "row")
        which = f": {columns}" if columns else ""
        note(f"dropped {rows} outside the training range{which}", important=True)
    elif columns:
        done = "clipped" if scaling.out_of_range == "clip" else "scaled like the rest"
        note(f"note: {values} outside the training range, {done}: {columns}")
    if tally.unseen and binding.allow_unseen:
        note(f"note: {plural(tally.unseen, 'row')} in unseen groups, scaled by the ungrouped fit")
