"""`FeatScaler`, a scikit-learn transformer on top of the Python API."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, count
from numbers import Integral
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa

from featscale import api
from featscale.errors import FeatscaleError, NothingToScaleError, UsageError
from featscale.extras import require
from featscale.keywords import Path, Texts
from featscale.names import positional_names
from featscale.options import OutOfRange, Policy, Unseen
from featscale.tables.memory import is_numbered, is_pandas, not_a_table
from featscale.tables.memory.array import Array
from featscale.tables.memory.arrow_frame import as_frame

require("sklearn", "featscale.sklearn")

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted, validate_data  # noqa: E402

# Names, globs and ranges as on the command line, or positions.
Columns = str | int | Iterable[str | int] | None


class ScalerError(FeatscaleError, ValueError):
    """scikit-learn and its users expect a ValueError for bad data."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except FeatscaleError as error:
        raise ScalerError(error.message, error.hint) from None


class FeatScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scale a pandas, polars or Arrow table or an array. The same kind and shape comes back.

    The parameters are those of `featscale.fit` and `Scaler.transform`. Without `columns`, a
    table gets automatic selection, and an array has every column scaled that has a value.
    An array's columns are called x0, x1, ...; an integer means a position in either kind.

    After `fit`, `scaler_` is the `featscale.Scaler`. If there was nothing to scale, as can happen
    in one fold of many, it is None and data passes through.
    """

    scaler_: api.Scaler | None

    def __init__(
        self,
        method: str = "standard",
        *,
        columns: Columns = None,
        exclude: Columns = None,
        scale: Mapping[str | int, str] | Texts | None = None,
        shared: Iterable[Columns] | str | None = None,
        by: Columns = None,
        na: Texts = (),
        out_of_range: OutOfRange = "keep",
        unseen: Unseen = "error",
    ) -> None:
        self.method = method
        self.columns = columns
        self.exclude = exclude
        self.scale = scale
        self.shared = shared
        self.by = by
        self.na = na
        self.out_of_range = out_of_range
        self.unseen = unseen

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scaler_")

    @staticmethod
    def load(
        path: Path, *, out_of_range: OutOfRange = "keep", unseen: Unseen = "error"
    ) -> FeatScaler:
        """A step that applies a sidecar. Neither `fit` nor `clone` changes its parameters."""
        with _as_value_errors():
            return LoadedScaler(api.load(path), out_of_range=out_of_range, unseen=unseen)

    @_as_value_errors()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the parameters from X. `y` is ignored."""
        if hasattr(self, "scaler_"):
            del self.scaler_  # A refit that fails must not leave the old one in use.
        data = self._learn_names(X)
        labels = self._labels(data)
        columns = None if self.columns is None else _names(self.columns, labels)
        exclude = _names(self.exclude, labels)
        if columns is None and isinstance(data, np.ndarray):
            empty: Any = np.isnan(data).all(axis=0) if np.isnan(data[0]).any() else []
            columns, exclude = ["*"], [*exclude, *compress(labels, empty)]
        scale: Any = self.scale or ()
        if isinstance(scale, Mapping):
            scale = dict(zip(_names(scale, labels), scale.values(), strict=True))
        shared: Any = self.shared
        if shared is not None and not isinstance(shared, str):
            shared = [_names(pool, labels) for pool in shared]
        table, weight = _named(data, labels), None
        if sample_weight is not None:
            weight = next(
                name for n in count() if (name := "sample_weight" + "_" * n) not in labels
            )
            table = _with_column(table, weight, _check_weights(sample_weight, data.shape[0]))
        try:
            self.scaler_ = api.fit(
                table,
                method=self.method,
                columns=columns,
                exclude=exclude,
                scale=scale,
                shared=shared,
                weight=weight,
                by=_names(self.by, labels),
                na=self.na,
                force=True,  # Whoever calls `fit` has chosen the training rows.
            )
        except NothingToScaleError:
            self.scaler_ = None
        if self.scaler_ and weight:
            self.scaler_ = _trained_on(self.scaler_, labels)
        return self

    @_as_value_errors()
    def transform(self, X: Any) -> Any:
        """Scale X with the fitted parameters."""
        check_is_fitted(self)
        self._check_policy()
        data = _table(X)
        if hasattr(self, "n_features_in_"):
            validate_data(self, _checkable(data), skip_check_array=True, reset=False)
        table = _named(data, self._labels(data))
        if self.scaler_ is not None:
            table = self.scaler_.transform(
                table, out_of_range=self.out_of_range, unseen=self.unseen
            )
        return _like(data, table)

    @_as_value_errors()
    def inverse_transform(self, X: Any) -> Any:
        """Undo `transform`."""
        check_is_fitted(self)
        data = _table(X)
        # `set_output` and later steps add and remove names, so their absence merits no warning.
        if not isinstance(data, np.ndarray) and hasattr(self, "feature_names_in_"):
            validate_data(self, _checkable(data), skip_check_array=True, reset=False)
        elif data.shape[1] != getattr(self, "n_features_in_", data.shape[1]):
            raise ValueError(
                f"X has {data.shape[1]} features, but FeatScaler is expecting "
                f"{self.n_features_in_} features as input."
            )
        table = _named(data, self._labels(data))
        if self.scaler_ is not None:
            table = self.scaler_.inverse(table, unseen=self.unseen)
        return _like(data, table)

    def _check_policy(self) -> None:
        if Policy(self.out_of_range, self.unseen).out_of_range == "drop":
            raise UsageError(
                "a transformer cannot drop rows, because y would keep them",
                'Use out_of_range="clip" or "error".',
            )

    def _learn_names(self, X: Any) -> Any:
        self._check_policy()
        data = _table(X)
        validate_data(self, _checkable(data), skip_check_array=True)
        self._unnamed = _unnamed_labels(data)
        return data

    def _labels(self, data: Any) -> list[str]:
        """What the scaler calls the columns of `data`."""
        given, fitted = _unnamed_labels(data), getattr(self, "_unnamed", [])
        if given != fitted and set(given) == set(fitted):
            raise UsageError(
                "X has the columns of fit in another order",
                "Labels that are not strings are matched by position, so put them back in order.",
            )
        return list(getattr(self, "feature_names_in_", positional_names(self.n_features_in_)))


class LoadedScaler(FeatScaler):
    """What `FeatScaler.load` gives. It scales with or without a call of `fit`."""

    def __init__(
        self, scaler: api.Scaler, *, out_of_range: OutOfRange = "keep", unseen: Unseen = "error"
    ) -> None:
        self.scaler = scaler
        self.out_of_range = out_of_range
        self.unseen = unseen

    @property
    def scaler_(self) -> api.Scaler:  # type: ignore[override]
        return self.scaler

    @_as_value_errors()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Only note the columns of X, for `get_feature_names_out`."""
        self._learn_names(X)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        on_array = hasattr(self, "n_features_in_") and not hasattr(self, "feature_names_in_")
        if input_features is None and on_array:
            return np.array(self.scaler._model.names_by_position(self.n_features_in_), object)
        return super().get_feature_names_out(input_features)

    def _labels(self, data: Any) -> list[str]:
        if is_pandas(data, "DataFrame"):
            labels = list(map(str, data.columns))
            if not is_numbered(data) or set(labels).issuperset(self.scaler._model.features):
                return labels
        names = _own_names(data) or list(getattr(self, "feature_names_in_", []))
        return names or list(self.scaler._model.names_by_position(data.shape[1]))


def _names(columns: Any, labels: Sequence[str]) -> list[str]:
    if columns is None:
        return []
    if isinstance(columns, slice) or callable(columns):
        raise UsageError("columns are given by name or position, not by a slice or a function")
    items = [columns] if isinstance(columns, str | Integral) else list(columns)
    for item in items:
        if isinstance(item, bool | np.bool_):
            raise UsageError("columns are given by name or position, not by a mask")
        if isinstance(item, Integral) and not -len(labels) <= int(item) < len(labels):
            raise UsageError(f"X has no column at position {item}; it has {len(labels)}")
    return [labels[int(item)] if isinstance(item, Integral) else item for item in items]


def _table(X: Any) -> Any:
    """A table as it is, and anything else as an array. Large integer keys would merge as floats."""
    if is_pandas(X, "DataFrame") or (not isinstance(X, np.ndarray) and as_frame(X) is not None):
        return X
    if hasattr(X, "collect") or type(X) is dict:
        raise not_a_table(X)
    X = np.ma.filled(X.astype(np.float64), np.nan) if isinstance(X, np.ma.MaskedArray) else X
    return check_array(
        X, dtype=(np.float64, np.int64, np.uint64), ensure_all_finite="allow-nan", input_name="X"
    )


def _checkable(data: Any) -> Any:
    """scikit-learn finds no names in an Arrow batch. It does in a table."""
    return pa.table(data) if isinstance(data, pa.RecordBatch) else data


def _own_names(data: Any) -> list[str]:
    """Labels other than strings are no names to scikit-learn."""
    labels = list(getattr(data, "column_names", getattr(data, "columns", [])))
    return labels if all(isinstance(label, str) for label in labels) else []


def _unnamed_labels(data: Any) -> list[Any]:
    return list(data.columns) if is_pandas(data, "DataFrame") and not _own_names(data) else []


def _named(data: Any, labels: Sequence[Any]) -> Any:
    if isinstance(data, np.ndarray):
        return Array(data, labels)
    if is_pandas(data, "DataFrame"):
        return data.set_axis(labels, axis=1)
    if (own := _own_names(data)) == labels:
        return data
    return nw.from_native(data).rename(dict(zip(own, labels, strict=True))).to_native()


def _with_column(table: Any, name: str, values: Any) -> Any:
    if isinstance(table, Array):
        # One array would have one type, and large integer keys would merge as floats.
        return pa.table([*table.values.T, values], names=[*table.names, name])
    if is_pandas(table, "DataFrame"):
        return table.assign(**{name: values})
    frame = as_frame(table)
    assert frame is not None
    return frame.with_columns(nw.new_series(name, values, backend=frame.implementation)).to_native()


def _trained_on(scaler: api.Scaler, columns: Sequence[str]) -> api.Scaler:
    """Without the column of weights, which later data would otherwise be expected to have."""
    origin = replace(scaler._model.origin, columns=tuple(columns))
    return api.Scaler(replace(scaler._fitted, model=replace(scaler._model, origin=origin)))


def _check_weights(given: Any, rows: int) -> Any:
    weights = np.asarray(given, np.float64)
    if weights.ndim and weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and X has {rows} rows")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one weight that is not zero")
    return np.broadcast_to(weights, rows).copy()


def _like(data: Any, table: Any) -> Any:
    if isinstance(table, Array):
        return table.values.copy()
    # Names must agree with `get_feature_names_out`.
    if _unnamed_labels(data):
        return _named(table, data.columns.copy())
    return table
