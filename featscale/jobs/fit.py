"""`fit` and `fit-transform`."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from featscale.apply import files
from featscale.apply.match import bind
from featscale.errors import UsageError
from featscale.fitting.learn import Fitted, learn
from featscale.fitting.plan import parse_choices
from featscale.fitting.splits import role
from featscale.jobs.apply import tell
from featscale.jobs.session import Session
from featscale.jobs.sidecar_file import SidecarFile, default_location
from featscale.options import Policy, Reading, Recipe, Writing
from featscale.tables.location import Location
from featscale.tables.output import Output, check_outputs
from featscale.tables.staging import commit


def fit(session: Session, data: Any, recipe: Recipe, reading: Reading) -> Fitted:
    """Learn a model, and save nothing."""
    if isinstance(data, np.ndarray) and not recipe.columns:
        recipe = replace(recipe, columns=["*"])  # It has no names by which to tell an identifier.
    return learn(session.open(data, reading, decodes=recipe.reads_keys), recipe)


def fit_and_save(
    session: Session,
    train: Sequence[str],
    params: str | None,
    recipe: Recipe,
    reading: Reading,
    then: tuple[Writing, Policy] | None = None,
) -> None:
    """With `then`, also write the data scaled. It and the sidecar appear together or not at all."""
    outputs = [Output.of(then[0])] if then else []
    decodes = recipe.reads_keys or any(output.needs_types for output in outputs)
    data = _only(train, params)
    parse_choices(recipe)  # A misspelt method is reported before any data is read.
    scan = session.open(data, reading, decodes=decodes)
    source = scan.source
    place = default_location(source) if params is None else Location.of(params, "stdout")
    check_outputs(source, [], [place, *(output.location for output in outputs)])
    with SidecarFile(place) as sidecar, ExitStack() as stack:
        staged = [outputs[0].staged(source, then[1])] if then else []
        for each in staged:
            stack.enter_context(each)
        fitted = learn(scan, recipe, reread=then is not None)
        notes = sidecar.stage(fitted)
        if then:
            binding = bind(fitted.model, source.names, then[1]).after_fit(scan, fitted.cache)
            tally = files.write(scan, binding, then[0], outputs[0], staged[0])
            sidecar.check(fitted)
        commit(*staged, sidecar)
    for note in notes:
        session.listener.note(note)
    if then:
        tell(session.listener, binding, tally, outputs[0].location)


def _only(train: Sequence[str], params: str | None) -> str:
    if len(train) == 1:
        return train[0]
    names = (Location.of(path).name for path in train)
    order = ["train", None, "held out"]
    first, second = sorted(names, key=lambda name: order.index(role(name.split("/"))))[:2]
    sidecar = shlex.quote(Location.of(params or "scaler.json").name)
    raise UsageError(
        "a scaler is fitted on one source, so that nothing leaks from the others",
        f"featscale fit {shlex.quote(first)} -p {sidecar}\n"
        f"featscale transform {shlex.quote(second)} -p {sidecar}\n"
        "The other options go to fit. If they are all training files, give their directory or a "
        "quoted glob.",
    )
