"""The Python API, on the same code as the command line."""

import os
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, overload

from featscale.errors import UsageError
from featscale.extras import require
from featscale.fitting.learn import Fitted
from featscale.jobs import sidecar_file
from featscale.jobs.apply import apply_to_file
from featscale.jobs.check import check as check_data
from featscale.jobs.config import configured
from featscale.jobs.diff import diff as diff_models
from featscale.jobs.fit import fit as fit_model
from featscale.jobs.in_memory import InMemory
from featscale.jobs.inspect import inspect as inspect_subject
from featscale.jobs.inspect.sidecar import describe_steps
from featscale.jobs.plot import Plot
from featscale.jobs.session import Session
from featscale.keywords import Pairs, Path, Texts, as_options, texts
from featscale.names import pools
from featscale.options import (
    Checked,
    Columns,
    Diffing,
    Filter,
    OutOfRange,
    Policy,
    Reading,
    Recipe,
    Running,
    Thresholds,
    Undoing,
    Unseen,
    Writing,
)
from featscale.report import check as check_report
from featscale.report import diff as diff_report
from featscale.report import inspect as inspect_report
from featscale.report.result import Check, Report
from featscale.steps.table import NONE
from featscale.tables.location import Location


class Scaler:
    """A fitted scaler, from `fit` or `load`. It never changes."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = replace(fitted, cache=None)
        self._model = fitted.model
        self._apply = InMemory(fitted.model)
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
        return dict(self._model.methods)

    def _repr_html_(self) -> str:
        return inspect(self)._repr_html_()

    @property
    def params(self) -> Mapping[str, list[dict[str, Any]]]:
        """Each scaled column's steps with their parameters. With groups, the ungrouped fit's."""
        chains = self._model.chains
        return {name: describe_steps(c, i) for c in chains for i, name in enumerate(c.columns)}

    def check(self, data: Any, *, plot: Path | None = None, **options: Any) -> Check:
        """Whether a file or a table still looks like the training data.

        The keywords are the options of `featscale check`, such as columns, max_drift and where.
        """
        groups = Checked, Thresholds, Filter, Reading, Running
        columns, limits, rows, reading, running = as_options(options, *groups)
        picture = Plot.of(_path(plot), check_report.draw)
        with Session(running) as session:
            document = check_data(
                session, data, self._model, columns, limits, rows, reading, picture
            )
        return Check(document, check_report.page)

    def save(self, path: Path) -> None:
        """Write the sidecar, under the same guards as `featscale fit`."""
        sidecar_file.save(self._fitted, Location.of(path, "stdout"))

    @overload
    def transform[Data](
        self, data: Data, *, out_of_range: OutOfRange = ..., unseen: Unseen = ...
    ) -> Data: ...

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
        """Scale a table, or one row given as a dict. The result is new, and of the same kind.

        A file or a dataset streams to `output`, with the other options of `featscale transform`.
        """
        return self._run(data, Policy(out_of_range, unseen), options)

    @overload
    def inverse[Data](
        self, data: Data, *, columns: Texts = ..., map: Pairs = ..., unseen: Unseen = ...
    ) -> Data: ...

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
        """Undo `transform`. `map` pairs columns of `data` with fitted ones.

        For a Series or a 1-D array, such as predictions, `columns` names the fitted column.
        """
        return self._run(
            data, Undoing(texts(() if columns is None else columns), texts(map), unseen), options
        )

    def _run(self, data: Any, how: Policy | Undoing, options: dict[str, Any]) -> Any:
        if not options:  # Building them would take a good share of a lone row's time.
            return self._apply(data, how)
        reading, writing, running = as_options(options, Reading, Writing, Running)
        if not (given := [name for name, value in options.items() if value is not None]):
            return self._apply(data, how)
        if not (isinstance(data, str | os.PathLike) and "output" in given):
            raise UsageError(f"{min(given)} is for scaling a path into the file named by output=")
        with Session(running) as session:
            return apply_to_file(session, os.fspath(data), self._model, how, reading, writing)


def fit(
    data: Any,
    *,
    method: str | None = None,
    columns: Texts | None = None,
    exclude: Texts | None = None,
    target: str | None = None,
    scale: Pairs | None = None,
    shared: Texts | list[list[str]] | None = None,
    weight: str | None = None,
    where: Pairs | None = None,
    date_format: str | None = None,
    by: Texts | None = None,
    force: bool | None = None,
    config: Path | None = None,
    **options: Any,
) -> Scaler:
    """Learn a scaler from a path, or from pandas, polars, Arrow or NumPy data.

    The arguments are the options of `featscale fit`. `options` takes those for reading, such as
    na, delimiter and header, and jobs and scheduler. The default method is standard.
    """
    named = None if columns is None else texts(columns)
    options |= {"method": NONE if named == () else method, "columns": named, "exclude": exclude}
    options |= {
        "target": target,
        "scale": scale,
        "shared": None if shared is None else pools(shared),
        "by": by,
    }
    options |= {"weight": weight, "where": where, "date_format": date_format, "force": force}
    groups = Recipe, Reading, Running
    if config is not None:
        given = {
            k: texts(v, k) if k in ("where", "scale") else v
            for k, v in options.items()
            if v is not None
        }
        known = {field.name for group in groups for field in fields(group)}
        options = {k: v for k, v in configured(config, given).items() if k in known or k in given}
    recipe, reading, running = as_options(options, *groups)
    with Session(running) as session:
        return Scaler(fit_model(session, data, recipe, reading))


def inspect(
    data: Any, scaler: Scaler | Path | None = None, *, plot: Path | None = None, **options: Any
) -> Report:
    """Describe data, a scaler, or with both what the scaler does to the data.

    The keywords are the options of `featscale inspect`, such as columns, target and where.
    """
    columns, rows, reading, running = as_options(options, Columns, Filter, Reading, Running)
    subject, model = _unwrap(data), _unwrap(scaler)
    picture = Plot.of(_path(plot), inspect_report.draw)
    with Session(running) as session:
        document = inspect_subject(session, subject, model, columns, rows, reading, picture)
    return Report(document, inspect_report.page)


def diff(old: Scaler | Path, new: Scaler | Path, *, max_shift: float | None = None) -> Check:
    """What has changed between two scalers or sidecars. It can fail only with `max_shift`."""
    if not all(isinstance(side, Scaler | str | os.PathLike) for side in (old, new)):
        raise UsageError("diff takes two scalers, or the paths of two sidecars")
    return Check(diff_models(_unwrap(old), _unwrap(new), Diffing(max_shift)), diff_report.page)


def _unwrap(data: Any) -> Any:
    return data._model if isinstance(data, Scaler) else _path(data)


def _path(data: Any) -> Any:
    return os.fspath(data) if isinstance(data, os.PathLike) else data


def load(path: Path) -> Scaler:
    """Read a sidecar."""
    return Scaler(Fitted(sidecar_file.load(Location.of(path))))


def from_sklearn(fitted: Any) -> Scaler:
    """Convert a fitted scikit-learn scaler, or a Pipeline or ColumnTransformer of them."""
    require("sklearn", "from_sklearn")
    from featscale.convert import convert

    model, notes = convert(fitted)
    return Scaler(Fitted(model, summary=notes))
