"""The score of a comparison, and what it is for a model that learns nothing."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer, get_scorer_names

from featscale.arrays import Floats, Ints
from featscale.errors import UsageError, either, quote
from featscale.jobs.compare.problem import Problem


def choose(metric: str | None, problem: Problem) -> str:
    if metric is None:
        return "accuracy" if problem.task == "classify" else "r2"
    names, metric = get_scorer_names(), metric.strip().lower()
    if metric not in names:
        nearest = [name for name in names if metric in name][:4] or get_close_matches(metric, names)
        hint = f"Did you mean {either(nearest)}?" if nearest else "Try roc_auc, f1 or r2."
        raise UsageError(f"scikit-learn has no scorer called {quote(metric)}", hint)
    # Either kind of scorer would give a number for the other kind of target, but no meaningful one.
    task = "regress" if re.search("r2|variance|error|deviance", metric) else "classify"
    if task != problem.task:
        kinds = {"regress": "a quantity", "classify": "classes"}
        raise UsageError(
            f"{metric} scores {kinds[task]}, and the target was taken as {kinds[problem.task]}",
            f"Choose another metric, or pass --task {task}.",
        )
    return metric


def guessing(problem: Problem, metric: str, splits: Sequence[tuple[Ints, Ints]]) -> Floats:
    """Each fold's score for always giving the commonest class, or the mean."""
    x, y, scorer = problem.x, problem.y, get_scorer(metric)
    guess = DummyClassifier() if problem.task == "classify" else DummyRegressor()
    try:
        return np.array([scorer(guess.fit(x[a], y[a]), x[b], y[b]) for a, b in splits])
    except ValueError as error:
        twins = [
            name for name in get_scorer_names() if name in (f"{metric}_macro", f"{metric}_ovr")
        ]
        hint = f"For more than two classes, there is {twins[0]}." if twins else str(error)
        raise UsageError(f"{metric} cannot score this target", hint) from None
