"""`fit` and `fit-transform`."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from featscale.apply import files
from featscale.apply.match import bind
from featscale.errors import UsageError
from featscale.fitting.learn import Fitted, learn
from featscale.fitting.plan import parse_choices
from featscale.jobs.apply import tell
from featscale.jobs.session import Session
from featscale.jobs.sidecar_file import SidecarFile, default_location
from featscale.options import Policy, Reading, Recipe, Writing
from featscale.scan.scan import Scan
from featscale.tables.location import Location
from featscale.tables.output import Output, check_outputs
from featscale.tables.staging import commit


def fit(session: Session, data: Any, recipe: Recipe, reading: Reading) -> Fitted:
    """Learn a model, and save nothing."""
    return learn(_open(session, data, recipe, reading), recipe)


def fit_and_save(
    session: Session, train: Sequence[str], params: str | None, recipe: Recipe, reading: Reading
) -> None:
    scan = _open(session, _only(train, params), recipe, reading)
    with _sidecar(scan, params) as sidecar:
        fitted = learn(scan, recipe)
        notes = sidecar.stage(fitted)
        commit(sidecar)
    for note in notes:
        session.listener.note(note)


def fit_transform(
    session: Session,
    train: Sequence[str],
    params: str | None,
    recipe: Recipe,
    reading: Reading,
    writing: Writing,
    policy: Policy,
) -> None:
    """The sidecar and the data appear together, or not at all."""
    output = Output.of(writing)
    scan = _open(session, _only(train, params), recipe, reading, output.needs_types)
    source = scan.source
    with _sidecar(scan, params, output.location) as sidecar, output.staged(source) as staged:
        fitted = learn(scan, recipe, reread=True)
        notes = sidecar.stage(fitted)
        binding = bind(fitted.model, source.names, policy)
        fitted_in = [file.notation for file in source.files]
        binding.prepare(scan)
        # Rows that training left out can settle a notation that it left open.
        if all(f.notation.reads_like(n) for f, n in zip(source.files, fitted_in, strict=True)):
            binding = replace(binding, reader=replace(binding.reader, cache=fitted.cache))
        tally = files.write(scan, binding, writing, output, staged)
        commit(staged, sidecar)
    for note in notes:
        session.listener.note(note)
    tell(session.listener, binding, tally, output.location)


def _open(
    session: Session, data: Any, recipe: Recipe, reading: Reading, decodes: bool = False
) -> Scan:
    parse_choices(recipe)  # A misspelt method is reported before any data is read.
    return session.open(data, reading, decodes=decodes or recipe.reads_keys)


def _sidecar(scan: Scan, params: str | None, *data: Location) -> SidecarFile:
    place = default_location(scan.source) if params is None else Location.of(params, "stdout")
    check_outputs(scan.source, [], [place, *data])
    return SidecarFile(place)


def _only(train: Sequence[str], params: str | None) -> str:
    if len(train) == 1:
        return train[0]
    names = (Location.of(path).name for path in train)
    first, second = sorted(names, key=lambda name: "train" not in name.lower())[:2]
    sidecar = shlex.quote(Location.of(params or "scaler.json").name)
    raise UsageError(
        "a scaler is fitted on one source, so that nothing leaks from the others",
        f"featscale fit {shlex.quote(first)} -p {sidecar}\n"
        f"featscale transform {shlex.quote(second)} -p {sidecar}\n"
        "If they are all training files, give their directory or a quoted glob.",
    )
