"""The Python API, on the same code as the command line."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from featscale.errors import UsageError, quote
from featscale.extras import require
from featscale.fitting.learn import Fitted
from featscale.jobs import sidecar_file
from featscale.jobs.apply import apply_to_file, in_memory
from featscale.jobs.config import load as load_config
from featscale.jobs.fit import fit as fit_model
from featscale.jobs.session import Session
from featscale.options import OutOfRange, Policy, Reading, Recipe, Running, Undoing, Unseen, Writing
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

    @overload
    def transform(
        self, data: Table, *, out_of_range: OutOfRange = ..., unseen: Unseen = ...
    ) -> Table: ...

    @overload
    def transform(
        self,
        data: Path,
        *,
        output: Path,
        out_of_range: OutOfRange = ...,
        unseen: Unseen = ...,
        **options: Any,
    ) -> None: ...

    def transform(
        self,
        data: Any,
        *,
        out_of_range: OutOfRange = "keep",
        unseen: Unseen = "error",
        **options: Any,
    ) -> Any:
        """Scale a DataFrame into a new one with the same index, or one row into a new dict.

        A file or a dataset streams to `output`, with the other options of `featscale transform`.
        """
        return self._run(data, Policy(out_of_range, unseen), options)

    @overload
    def inverse(
        self, data: Table, *, columns: Texts = ..., map: Pairs = ..., unseen: Unseen = ...
    ) -> Table: ...

    @overload
    def inverse(
        self,
        data: Path,
        *,
        output: Path,
        columns: Texts = ...,
        map: Pairs = ...,
        unseen: Unseen = ...,
        **options: Any,
    ) -> None: ...

    def inverse(
        self,
        data: Any,
        *,
        columns: Texts = (),
        map: Pairs = (),
        unseen: Unseen = "error",
        **options: Any,
    ) -> Any:
        """Undo `transform`. `map` pairs columns of `data` with fitted ones."""
        return self._run(data, Undoing(_texts(columns), _texts(map), unseen), options)

    def _run(self, data: Any, how: Policy | Undoing, options: dict[str, Any]) -> Any:
        if not options:
            return self._apply(data, how)
        reading, writing, running = _groups(options, Reading, Writing, Running)
        if not (isinstance(data, str | os.PathLike) and "output" in options):
            raise UsageError(f"{min(options)} is for scaling a path into the file named by output=")
        with Session(running) as session:
            return apply_to_file(session, os.fspath(data), self._model, how, reading, writing)


def _groups(given: Mapping[str, Any], *groups: Any) -> list[Any]:
    """Keyword arguments as the options of the command line. None means that one is not given."""
    known = {field.name: field for group in groups for field in fields(group)}
    if unknown := given.keys() - known.keys():
        raise UsageError(f"there is no option called {min(unknown)}")

    def spelt(name: str) -> Any:
        value, kind = given[name], known[name].type
        if kind == Sequence[str]:
            return _texts(value)
        # A frame's labels need not be text.
        return (
            os.fspath(value)
            if isinstance(value, os.PathLike)
            else str(value)
            if name in ("target", "weight")
            else value
        )

    named = ([f.name for f in fields(group) if given.get(f.name) is not None] for group in groups)
    return [
        group(**{name: spelt(name) for name in names})
        for group, names in zip(groups, named, strict=True)
    ]


def fit(
    data: "Path | DataFrame",
    *,
    method: str | None = None,
    columns: Texts | None = None,
    exclude: Texts | None = None,
    target: str | None = None,
    scale: Pairs | None = None,
    shared: Texts | Iterable[Iterable[str]] | None = None,
    weight: str | None = None,
    where: Pairs | None = None,
    date_format: str | None = None,
    by: Texts | None = None,
    force: bool | None = None,
    config: Path | None = None,
    **options: Any,
) -> Scaler:
    """Learn a scaler from a file, a dataset or a DataFrame. The default method is standard.

    The arguments are the options of `featscale fit`. `options` takes those for reading, such as
    na, delimiter and header, and jobs and scheduler. A list in `shared` is one pool.
    """
    named = None if columns is None else _texts(columns)
    options |= {"method": NONE if named == () else method, "columns": named, "exclude": exclude}
    options |= {"target": target, "scale": scale, "shared": shared and _pools(shared), "by": by}
    options |= {"weight": weight, "where": where, "date_format": date_format, "force": force}
    groups = Recipe, Reading, Running
    if config is not None:
        settings = load_config(config)
        for name in (field.name for group in groups for field in fields(group)):
            options[name] = settings.get(name) if options.get(name) is None else options[name]
    recipe, reading, running = _groups(options, *groups)
    with Session(running) as session:
        return Scaler(fit_model(session, data, recipe, reading))


def _pools(shared: Any) -> list[str]:
    """`["open", "close"]` is one pool, and `["a,b", "c_*"]` and `[["a", "b"], ...]` are several."""
    pools = [shared] if isinstance(shared, str) else [",".join(_texts(item)) for item in shared]
    return pools if any(re.search("[,:*?]", pool) for pool in pools) else [",".join(pools)]


def load(path: Path) -> Scaler:
    """Read a sidecar."""
    return Scaler(Fitted(sidecar_file.load(Location.of(path))))


def from_sklearn(fitted: Any) -> Scaler:
    """Convert a fitted scikit-learn scaler, or a Pipeline or ColumnTransformer of them."""
    require("sklearn", "from_sklearn")
    from featscale.convert import convert

    model, notes = convert(fitted)
    return Scaler(Fitted(model, summary=notes))
