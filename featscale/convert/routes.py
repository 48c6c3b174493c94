"""Following each column through pipelines and column transformers."""

from dataclasses import dataclass
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from featscale.convert.scalers import SCALERS, refusal
from featscale.errors import quote
from featscale.names import positional_names


@dataclass(frozen=True)
class Route:
    """A column of the input, the scalers that it has met, and its position in each."""

    column: str
    scalers: tuple[Any, ...] = ()
    positions: tuple[int, ...] = ()

    def through(self, scaler: Any, position: int) -> Route:
        return Route(self.column, (*self.scalers, scaler), (*self.positions, position))


def input_names(fitted: Any) -> tuple[str, ...]:
    if not (parts := _parts(fitted)):
        return ()
    count = parts[0].n_features_in_
    return tuple(getattr(parts[0], "feature_names_in_", positional_names(count)))


def trace(fitted: Any, routes: list[Route]) -> list[Route]:
    """The columns that `fitted` puts out when it is given `routes`."""
    for part in _parts(fitted):
        given = [route.column for route in routes]
        own = list(getattr(part, "feature_names_in_", given))
        # A pipeline can be put together from parts that were fitted apart.
        if part.n_features_in_ != len(given) or (own != given and set(own) == set(given)):
            raise refusal(part, "it was not fitted on the columns that reach it, in their order")
        if type(part) is ColumnTransformer:
            routes = _side_by_side(part, routes)
        else:
            routes = [route.through(part, position) for position, route in enumerate(routes)]
    return routes


def _side_by_side(fitted: Any, routes: list[Route]) -> list[Route]:
    output = []
    for name, transformer, _ in fitted.transformers_:
        # Names, slices, masks and selectors were all resolved to these when it was fitted.
        chosen = [routes[i] for i in fitted._transformer_to_input_indices[name]]
        if chosen and transformer != "drop":
            if (fitted.transformer_weights or {}).get(name) not in (None, 1):
                raise refusal(fitted, f"it has transformer_weights for {quote(name)}")
            output += trace(transformer, chosen)
    return output


def _parts(fitted: Any) -> list[Any]:
    """The scalers and column transformers that run in turn. A subclass may do anything."""
    kind = type(fitted)
    if kind is Pipeline:
        steps = (step for _, step in fitted.steps if step not in (None, "passthrough"))
        return [part for step in steps for part in _parts(step)]
    # This is what "passthrough" becomes in a fitted column transformer.
    if kind is FunctionTransformer and fitted.func is None:
        return []
    if kind is not ColumnTransformer and kind not in SCALERS:
        known = ", ".join(scaler.__name__ for scaler in SCALERS)
        hint = f"from_sklearn takes {known}, and a Pipeline or ColumnTransformer of them."
        if hasattr(fitted, "predict"):
            hint = "To leave out the model at the end of a pipeline, pass pipeline[:-1]."
        raise refusal(fitted, "it is not a scaler that featscale knows", hint)
    if not hasattr(fitted, "n_features_in_"):
        raise refusal(fitted, "it is not fitted")
    return [fitted]
