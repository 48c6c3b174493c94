"""`FeatScaler`, a scikit-learn transformer on top of the Python API."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from featscale import api
from featscale.errors import NothingToScaleError, UsageError
from featscale.extras import require
from featscale.options import OutOfRange, Policy, Unseen

require("sklearn", "featscale.sklearn")

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted, validate_data  # noqa: E402

# Names, globs and ranges as on the command line, or positions.
Columns = str | int | Iterable[str | int] | None


class FeatScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scale the columns of a DataFrame or an array. The same kind and shape comes back.

    The parameters are those of `featscale.fit` and `Scaler.transform`. Without `columns`, a
    DataFrame gets automatic selection, and an array has every column scaled that has a value.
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
        scale: Mapping[str | int, str] | api.Texts | None = None,
        shared: Iterable[Columns] | str | None = None,
        by: Columns = None,
        na: api.Texts = (),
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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the parameters from X. `y` is ignored."""
        if hasattr(self, "scaler_"):
            del self.scaler_  # A refit that fails must not leave the old one in use.
        if Policy(self.out_of_range, self.unseen).out_of_range == "drop":
            raise UsageError(
                "a transformer cannot drop rows, because y would keep them",
                'Use out_of_range="clip" or "error".',
            )
        data = _table(X)
        validate_data(self, X, skip_check_array=True)
        frame = self._named(data)
        columns, exclude = self._names(self.columns), self._names(self.exclude)
        if not columns and not isinstance(data, pd.DataFrame):
            columns, exclude = ["*"], [*exclude, *frame.columns[np.isnan(data).all(axis=0)]]
        scale: Any = self.scale or ()
        if isinstance(scale, Mapping):
            scale = dict(zip(self._names(scale), scale.values(), strict=True))
        shared: Any = self.shared
        if shared is not None and not isinstance(shared, str):
            shared = [self._names(pool) for pool in shared]
        weight = None
        if sample_weight is not None:
            weight = "sample_weight" + "_" * max(map(len, self._labels)) * (
                "sample_weight" in frame
            )
            frame = frame.assign(**{weight: _check_weights(sample_weight, len(frame))})
        try:
            self.scaler_ = api.fit(
                frame,
                method=self.method,
                columns=columns or None,
                exclude=exclude,
                scale=scale,
                shared=shared,
                weight=weight,
                by=self._names(self.by),
                na=self.na,
                force=True,  # Whoever calls `fit` has chosen the training rows.
            )
        except NothingToScaleError:
            self.scaler_ = None
        return self

    def transform(self, X: Any) -> Any:
        """Scale X with the fitted parameters."""
        check_is_fitted(self)
        data = _table(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        frame = self._named(data)
        if self.scaler_ is not None:
            frame = self.scaler_.transform(
                frame, out_of_range=self.out_of_range, unseen=self.unseen
            )
        return _like(data, frame)

    def inverse_transform(self, X: Any) -> Any:
        """Undo `transform`."""
        check_is_fitted(self)
        data = _table(X)
        # `set_output` and later steps add and remove names, so their absence merits no warning.
        if isinstance(data, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            validate_data(self, data, skip_check_array=True, reset=False)
        elif data.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {data.shape[1]} features, but FeatScaler is expecting "
                f"{self.n_features_in_} features as input."
            )
        frame = self._named(data)
        if self.scaler_ is not None:
            frame = self.scaler_.inverse(frame, unseen=self.unseen)
        return _like(data, frame)

    @property
    def _labels(self) -> list[str]:
        unnamed = (f"x{position}" for position in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _named(self, data: Any) -> Any:
        return pd.DataFrame(data, copy=False).set_axis(self._labels, axis=1)

    def _names(self, columns: Any) -> list[str]:
        if columns is None:
            return []
        items = [columns] if isinstance(columns, str | Integral) else list(columns)
        labels = self._labels
        for item in items:
            if isinstance(item, bool | np.bool_):
                raise UsageError("columns are given by name or position, not by a mask")
            if isinstance(item, Integral) and not -len(labels) <= int(item) < len(labels):
                raise UsageError(f"X has no column at position {item}; it has {len(labels)}")
        return [labels[int(item)] if isinstance(item, Integral) else item for item in items]


def _table(X: Any) -> Any:
    """A DataFrame as it is, and anything else as an array of floats."""
    if isinstance(X, pd.DataFrame):
        return X
    return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def _check_weights(given: Any, rows: int) -> Any:
    weights = np.asarray(given, np.float64)
    if weights.ndim and weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and X has {rows} rows")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one weight that is not zero")
    return weights


def _like(data: Any, frame: Any) -> Any:
    if not isinstance(data, pd.DataFrame):
        return frame.to_numpy(np.float64, copy=True)
    # Names must agree with `get_feature_names_out`. Other labels are no names to scikit-learn.
    named = all(isinstance(label, str) for label in data.columns)
    return frame if named else frame.set_axis(data.columns, axis=1)
