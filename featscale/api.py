"""The Python API, on the same code as the command line."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from featscale.errors import UsageError, quote
from featscale.fitting.learn import Fitted
from featscale.jobs import sidecar_file
from featscale.jobs.apply import in_memory
from featscale.jobs.fit import fit as fit_model
from featscale.jobs.session import Session
from featscale.options import OutOfRange, Policy, Reading, Recipe, Running, Undoing, Unseen
from featscale.steps.table import NONE
from featscale.tables.location import Location

if TYPE_CHECKING:
    from pandas import DataFrame

Table = TypeVar("Table", bound="DataFrame | Mapping[str, Any]")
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

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = replace(fitted, cache=None)
        self._model = fitted.model
        self._apply = in_memory(fitted.model)
        # What `featscale fit` would have printed.
        self.notes = (*fitted.guesses, *fitted.summary)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scaler, (self._fitted,)

    def __repr__(self) -> str:
        chains = (f"{chain.method} on {len(chain.columns)}" for chain in self._model.chains)
        return f"<Scaler: {', '.join(chains)} columns>"

    @property
    def methods(self) -> dict[str, str]:
        """Each scaled column, with its chain."""
        return self._model.methods

    def save(self, path: Path) -> None:
        """Write the sidecar, under the same guards as `featscale fit`."""
        sidecar_file.save(self._fitted, Location.of(path, "stdout"))

    def transform(
        self, data: Table, *, out_of_range: OutOfRange = "keep", unseen: Unseen = "error"
    ) -> Table:
        """Scale a DataFrame into a new one with the same index, or one row into a new dict."""
        return cast(Table, self._apply(data, Policy(out_of_range, unseen)))

    def inverse(
        self, data: Table, *, columns: Texts = (), map: Pairs = (), unseen: Unseen = "error"
    ) -> Table:
        """Undo `transform`. `map` pairs columns of `data` with fitted ones."""
        return cast(Table, self._apply(data, Undoing(_texts(columns), _texts(map), unseen)))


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
    delimiter, decimal, thousands, encoding, header, header_rows, no_header and skip_footer.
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
    with Session(Running(jobs, scheduler)) as session:
        return Scaler(fit_model(session, data, recipe, Reading(na=_texts(na), **csv)))


def load(path: Path) -> Scaler:
    """Read a sidecar."""
    return Scaler(Fitted(sidecar_file.load(Location.of(path))))
