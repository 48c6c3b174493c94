"""`transform` and `inverse`."""

import numpy as np

from featscale.apply import files
from featscale.apply.binding import Binding, Tally
from featscale.apply.match import bind, find_suffix
from featscale.errors import listing, plural
from featscale.jobs import sidecar_file
from featscale.jobs.session import Session
from featscale.listener import Listener
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Policy, Reading, Undoing, Writing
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
    read, model = sidecar_file.locations(data, params), sidecar_file.model_of(params)
    scan = session.open(data, reading, model, passes=output.needs_types, decodes=output.needs_types)
    check_outputs(scan.source, read, [output.location])
    binding = bind(model, scan.source.names, how)
    with output.staged(scan.source, how) as staged:
        binding.prepare(scan)
        tally = files.write(scan, binding, writing, output, staged)
        commit(staged)
    tell(session.listener, binding, tally, output.location)
    if isinstance(how, Undoing) and how.map:
        _tell_left_scaled(session.listener, binding, scan.source.names)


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


def _tell_left_scaled(listener: Listener, binding: Binding, names: Names) -> None:
    """With `--map`, only the columns that are named are mapped back, which is easily missed."""
    found = [name for name in map(names.find, binding.model.columns) if name is not None]
    suffix, originals = find_suffix(found, names, binding.model.trained)
    # One twin beside other fitted columns is more likely a prediction, such as price_pred.
    if len(originals) == 1 < len(found):
        suffix = ""
    scaled, done = (name + suffix for name in found), set(binding.reader.columns)
    if left := [name for name in scaled if name in names.index and name not in done]:
        advice = "each needs its own --map" if suffix else "-c maps fitted columns back too"
        listener.note(f"note: left scaled: {listing(left)}; {advice}")
