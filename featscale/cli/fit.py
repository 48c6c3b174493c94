"""`fit` and `fit-transform`."""

import shlex
from contextlib import ExitStack
from typing import Annotated

import typer

from featscale.errors import UsageError
from featscale.options import Policy, Reading, Recipe, Running, Writing
from featscale.steps.table import METHODS

Train = Annotated[
    list[str],
    typer.Argument(metavar="TRAIN", help="One file, directory or quoted glob, or - for stdin."),
]
_SIDECAR = "The sidecar to write. Default: NAME.scaler.json beside TRAIN."

# \b keeps Click from rewrapping the paragraph.
METHOD_HELP = "\n".join(
    [
        "\b",
        "A CHAIN is steps joined by +, such as log1p+standard. The steps:",
        *(f"  {method.usage:24} {method.summary}" for method in METHODS.values()),
        "Instead of a chain: auto picks one per column, none leaves columns alone.",
    ]
)


def fit(
    train: Train,
    *,
    params: Annotated[
        str | None, typer.Option("-p", "--params", "-o", "--output", metavar="FILE", help=_SIDECAR)
    ] = None,
    recipe: Recipe,
    reading: Reading,
    running: Running,
) -> None:
    """Learn a scaler from training data and save it as a sidecar."""
    _fit(train, params, recipe, reading, running, None)


def fit_transform(
    train: Train,
    *,
    params: Annotated[
        str | None, typer.Option("-p", "--params", metavar="FILE", help=_SIDECAR)
    ] = None,
    recipe: Recipe,
    writing: Writing,
    policy: Policy,
    reading: Reading,
    running: Running,
) -> None:
    """Fit on training data, save the sidecar, and write that data scaled."""
    _fit(train, params, recipe, reading, running, (writing, policy))


def _fit(
    train: list[str],
    params: str | None,
    recipe: Recipe,
    reading: Reading,
    running: Running,
    then: tuple[Writing, Policy] | None,
) -> None:
    from dataclasses import replace

    from featscale.cli.console import start
    from featscale.engine import guards, sidecars
    from featscale.engine.binding import bind
    from featscale.engine.fit import fit
    from featscale.engine.outputs import staged_output, stated_format
    from featscale.engine.plan import parse_choices
    from featscale.engine.tally import tell
    from featscale.engine.transform import transform
    from featscale.tables.location import Location
    from featscale.tables.source import Demands
    from featscale.tables.staging import StagedFile, commit

    if len(train) > 1:
        first, second = sorted(
            (Location.of(path).name for path in train), key=lambda name: "train" not in name.lower()
        )[:2]
        sidecar = shlex.quote(Location.of(params or "scaler.json").name)
        raise UsageError(
            "a scaler is fitted on one source, so that nothing leaks from the others",
            f"featscale fit {shlex.quote(first)} -p {sidecar}\n"
            f"featscale transform {shlex.quote(second)} -p {sidecar}\n"
            "If they are all training files, give their directory or a quoted glob.",
        )
    parse_choices(recipe)
    demands = Demands(text=recipe.reads_keys or bool(then and stated_format(then[0]) == "parquet"))
    with start(running, then[0].output if then else None) as run, ExitStack() as stack:
        source = run.open(Location.of(train[0]), reading, demands)
        place = (
            sidecars.default_location(source) if params is None else Location.of(params, "stdout")
        )
        data = [Location.of(then[0].output, "stdout")] if then else []
        guards.check_outputs(source, [], [place, *data])
        old = sidecars.earlier(place)
        staged = stack.enter_context(StagedFile(place))
        outputs = [stack.enter_context(staged_output(run, source, then[0]))] if then else []

        fitted = fit(run, source, recipe, reuse=then is not None)
        replaced = sidecars.check_refit(old, fitted.model, place, fitted.held_out)
        staged.write(sidecars.encode(fitted.model, place))
        if then:
            binding = bind(fitted.model, source.names, then[1])
            binding = replace(binding, reader=replace(binding.reader, cache=fitted.cache))
            tally = transform(run, source, binding, then[0], outputs[0])
        commit(*outputs, staged)

        for line in [*fitted.summary.lines(fitted.model), *filter(None, [replaced])]:
            run.listener.note(line)
        run.listener.note(f"saved {place.name}")
        if then:
            tell(run, binding, tally, outputs[0].location)
