"""The Python API, on the same code as the command line."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from featscale.engine import sidecars
from featscale.engine.binding import Binding, bind, bind_inverse
from featscale.engine.fit import fit as fit_source
from featscale.engine.memory import frame_source, scale_frame, scale_row
from featscale.engine.plan import parse_choices
from featscale.engine.run import Run
from featscale.errors import UsageError, quote
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import OutOfRange, Policy, Reading, Recipe, Running, Unseen
from featscale.steps.table import NONE
from featscale.tables.location import Location
from featscale.tables.source import Demands
from featscale.tables.staging import StagedFile, commit

if TYPE_CHECKING:
    from pandas import DataFrame

Path: TypeAlias = str | os.PathLike[str]
# One option's text, or several as if the option were repeated.
Texts: TypeAlias = str | Iterable[str]
# A mapping, or the `KEY=VALUE` texts of the command line.
Pairs: TypeAlias = Mapping[str, object] | Texts


def _texts(value: object) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        if empty := [str(key) for key, items in value.items() if not _texts(items)]:
            raise UsageError(f"the list of values for {quote(empty[0])} is empty")
        return tuple(f"{key}={item}" for key, items in value.items() for item in _texts(items))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(str, value))
    return (str(value),)


class Scaler:
    """A fitted scaler, from `fit` or `load`. It never changes."""

    def __init__(
        self, model: Model, notes: Sequence[str] = (), held_out: bool | None = None
    ) -> None:
        self._model = model
        self._held_out = held_out
        self._bind = lru_cache(16)(partial(_bind, model))
        # What `featscale fit` would have printed.
        self.notes = tuple(notes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scaler, (self._model, self.notes, self._held_out)

    def __repr__(self) -> str:
        chains = (f"{chain.method} on {len(chain.columns)}" for chain in self._model.chains)
        return f"<Scaler: {', '.join(chains)} columns>"

    @property
    def methods(self) -> dict[str, str]:
        """Each scaled column, with its chain."""
        return self._model.methods

    def save(self, path: Path) -> None:
        """Write the sidecar, under the same guards as `featscale fit`."""
        location = Location.of(path, "stdout")
        sidecars.check_refit(sidecars.earlier(location), self._model, location, self._held_out)
        with StagedFile(location) as staged:
            staged.write(sidecars.encode(self._model, location))
            commit(staged)

    @overload
    def transform(
        self, data: Mapping[str, Any], *, out_of_range: OutOfRange = ..., unseen: Unseen = ...
    ) -> dict[str, Any]: ...
    @overload
    def transform(
        self, data: "DataFrame", *, out_of_range: OutOfRange = ..., unseen: Unseen = ...
    ) -> "DataFrame": ...
    def transform(
        self, data: Any, *, out_of_range: OutOfRange = "keep", unseen: Unseen = "error"
    ) -> Any:
        """Scale a DataFrame into a new one with the same index, or one row into a new dict."""
        return self._run(data, Policy(out_of_range, unseen), None)

    @overload
    def inverse(
        self,
        data: Mapping[str, Any],
        *,
        columns: Texts = ...,
        map: Pairs = ...,
        unseen: Unseen = ...,
    ) -> dict[str, Any]: ...
    @overload
    def inverse(
        self, data: "DataFrame", *, columns: Texts = ..., map: Pairs = ..., unseen: Unseen = ...
    ) -> "DataFrame": ...
    def inverse(
        self, data: Any, *, columns: Texts = (), map: Pairs = (), unseen: Unseen = "error"
    ) -> Any:
        """Undo `transform`. `map` pairs columns of `data` with fitted ones."""
        return self._run(data, Policy(unseen=unseen), (_texts(columns), _texts(map)))

    def _run(self, data: Any, policy: Policy, inverse: "_Inverse") -> Any:
        if isinstance(data, Mapping):
            return scale_row(self._bind(tuple(map(str, data)), "the row", policy, inverse), data)
        source = frame_source(data, Reading())
        names = source.names
        with Run(Running()) as run:
            return scale_frame(run, source, self._bind(names.names, names.owner, policy, inverse))


_Inverse: TypeAlias = tuple[tuple[str, ...], tuple[str, ...]] | None


def _bind(
    model: Model, columns: tuple[str, ...], owner: str, policy: Policy, inverse: _Inverse
) -> Binding:
    names = Names(columns, owner)
    return (
        bind(model, names, policy)
        if inverse is None
        else bind_inverse(model, names, policy, *inverse)
    )


def fit(
    data: "Path | DataFrame",
    *,
    method: str = "standard",
    columns: Texts | None = None,
    exclude: Texts = (),
    target: str | None = None,
    scale: Pairs = (),
    where: Pairs = (),
    by: Texts = (),
    force: bool = False,
    na: Texts = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    **csv: Any,
) -> Scaler:
    """Learn a scaler from a file, a dataset or a DataFrame.

    The arguments are the options of `featscale fit`. `csv` takes its reading overrides:
    delimiter, decimal, thousands, encoding, header, no_header and skip_footer.
    """
    if unknown := csv.keys() - {field.name for field in fields(Reading)}:
        raise UsageError(f"fit has no option called {min(unknown)}")
    named = () if columns is None else _texts(columns)
    recipe = Recipe(
        method=NONE if columns is not None and not named else str(method),
        columns=named,
        exclude=_texts(exclude),
        target=None if target is None else str(target),
        scale=_texts(scale),
        where=_texts(where),
        by=_texts(by),
        force=force,
    )
    parse_choices(recipe)
    reading = Reading(na=_texts(na), **csv)
    is_path = isinstance(data, str | os.PathLike)
    if scheduler and not is_path:
        raise UsageError("workers on a cluster cannot read a DataFrame", "Give a path.")
    with Run(Running(jobs, scheduler)) as run:
        if isinstance(data, str | os.PathLike):
            source = run.open(Location.of(data), reading, Demands(text=recipe.reads_keys))
        else:
            source = frame_source(data, reading)
        fitted = fit_source(run, source, recipe)
    return Scaler(fitted.model, source.notes + fitted.summary.lines(fitted.model), fitted.held_out)


def load(path: Path) -> Scaler:
    """Read a sidecar."""
    return Scaler(sidecars.load(Location.of(path)))
