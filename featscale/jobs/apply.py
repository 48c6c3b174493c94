"""`transform` and `inverse`."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from featscale.apply import files
from featscale.apply.binding import Binding, Tally
from featscale.apply.frame import scale_frame
from featscale.apply.match import bind
from featscale.apply.row import scale_row
from featscale.errors import UsageError, listing, plural
from featscale.jobs import sidecar_file
from featscale.jobs.session import Session
from featscale.listener import Listener
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Policy, Reading, Running, Undoing, Writing
from featscale.tables.location import Location
from featscale.tables.output import Output, check_outputs
from featscale.tables.staging import commit


def apply_to_file(
    session: Session,
    data: str,
    params: str | Model,
    how: Policy | Undoing,
    reading: Reading,
    writing: Writing,
) -> None:
    output = Output.of(writing)
    if data == params == "-":
        raise UsageError("the data and the sidecar cannot both come from stdin")
    read = [Location.of(params)] if isinstance(params, str) else []
    model = sidecar_file.load(read[0]) if isinstance(params, str) else params
    scan = session.open(data, reading, model, passes=output.needs_types, decodes=output.needs_types)
    check_outputs(scan.source, read, [output.location])
    binding = bind(model, scan.source.names, how)
    with output.staged(scan.source, how) as staged:
        binding.prepare(scan)
        tally = files.write(scan, binding, writing, output, staged)
        commit(staged)
    tell(session.listener, binding, tally, output.location)


def in_memory(model: Model) -> Callable[[Any, Policy | Undoing], Any]:
    """A function that scales a DataFrame or a dict. It remembers how recent ones were matched."""

    @lru_cache(16)
    def bound(names: tuple[str, ...], owner: str, how: Policy | Undoing) -> Binding:
        return bind(model, Names(names, owner), how)

    def apply(data: Any, how: Policy | Undoing) -> Any:
        if isinstance(data, Mapping):
            return scale_row(bound(tuple(map(str, data)), "the row", how), data)
        if isinstance(data, str | os.PathLike):
            raise UsageError("a file is scaled into another file", "Name it with output=.")
        with Session(Running()) as session:
            scan = session.open(data, Reading())
            binding = bound(tuple(scan.source.names.names), scan.source.names.owner, how)
            binding.prepare(scan)
            return scale_frame(scan, binding)

    return apply


def tell(listener: Listener, binding: Binding, tally: Tally, output: Location) -> None:
    note, policy = listener.note, binding.policy
    if output.descriptor != 1:
        note(f"wrote {plural(tally.rows, 'row')} to {output.name}")
    columns = listing([binding.reader.columns[i] for i in np.flatnonzero(tally.outside)])
    if policy.out_of_range == "drop":
        rows, which = plural(tally.dropped, "row"), f": {columns}" if columns else ""
        note(f"dropped {rows} outside the training range{which}", important=True)
    elif columns:
        values = plural(int(tally.outside.sum()), "value")
        done = "clipped" if policy.out_of_range == "clip" else "scaled like the rest"
        note(f"note: {values} outside the training range, {done}: {columns}")
    if tally.unseen and policy.unseen == "global":
        note(f"note: {plural(tally.unseen, 'row')} in unseen groups, scaled by the ungrouped fit")
