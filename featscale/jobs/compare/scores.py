"""Cross-validating the main methods, and deciding which differences count."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featscale.arrays import Floats
from featscale.errors import FeatscaleError
from featscale.jobs.compare.problem import FOLDS, Problem
from featscale.jobs.fit import fit
from featscale.jobs.in_memory import InMemory
from featscale.jobs.session import Session
from featscale.listener import Listener
from featscale.options import Policy, Reading, Recipe, Running

SEED = 0
RAW = "raw"
# Those that accept any value, so that no test fold can fall outside a domain.
METHODS = (RAW, "standard", "minmax", "robust", "yeojohnson", "quantile")
MODELS = ("knn", "svm", "linear", "tree")
OVERALL = "overall"


@dataclass(frozen=True)
class Score:
    folds: tuple[float, ...]
    mean: float
    # The sample standard deviation of the folds.
    spread: float

    @classmethod
    def of(cls, folds: Floats) -> Self | None:
        """None if a fold has no score."""
        with np.errstate(all="ignore"):
            mean, spread = float(folds.mean()), float(folds.std(ddof=1))
        return cls(tuple(folds.tolist()), mean, spread) if np.isfinite(spread) else None

    def beats(self, other: Score) -> bool:
        # The margin keeps rounding from settling a contest between scores that never vary.
        return self.mean - other.mean > max(self.spread, other.spread, 1e-9)


@dataclass(frozen=True)
class Ranking:
    """The scaling method with the highest mean, and how far that can be trusted."""

    best: str
    # The other scaling methods that it does not beat.
    tied: tuple[str, ...]
    # better, worse or tied; None if the raw data has no score.
    against_raw: str | None

    @classmethod
    def of(cls, scores: Mapping[str, Score | None]) -> Self | None:
        scaled = {method: s for method, s in scores.items() if s and method != RAW}
        if not scaled:
            return None
        # Rounded, so that of methods with equal scores the first and simplest is taken.
        best = max(scaled, key=lambda method: round(scaled[method].mean, 9))
        top, raw = scaled.pop(best), scores[RAW]
        tied = tuple(method for method, score in scaled.items() if not top.beats(score))
        if raw is None:
            return cls(best, tied, None)
        return cls(
            best, tied, "better" if top.beats(raw) else "worse" if raw.beats(top) else "tied"
        )


@dataclass(frozen=True)
class Comparison:
    # By model, OVERALL included, and then by method.
    scores: dict[str, dict[str, Score | None]]
    rankings: dict[str, Ranking | None]
    overall: Ranking
    notes: list[str]


def _models(task: str) -> list[Any]:
    """In the order of MODELS."""
    if task == "classify":
        return [
            KNeighborsClassifier(),
            SVC(),
            LogisticRegression(max_iter=200),
            DecisionTreeClassifier(min_samples_leaf=3, random_state=SEED),
        ]
    return [
        KNeighborsRegressor(),
        # Its margin is in the target's units, which must not decide the comparison.
        TransformedTargetRegressor(SVR(), transformer=StandardScaler(), check_inverse=False),
        Ridge(),
        DecisionTreeRegressor(min_samples_leaf=3, random_state=SEED),
    ]


def _prepare(method: str, train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Scale and fill both by what the training rows alone show."""
    present = np.flatnonzero(~np.isnan(train).all(axis=0))
    if method != RAW and len(present):
        recipe = Recipe(columns=list(map(str, present)), method=method)
        with Session(Running()) as session:
            scale = InMemory(fit(session, pd.DataFrame(train), recipe, Reading()).model)
        train, test = (scale(pd.DataFrame(x), Policy()).to_numpy() for x in (train, test))
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return imputer.fit_transform(train), imputer.transform(test)


def cross_validate(problem: Problem, listener: Listener) -> Comparison:
    x, y, models = problem.x, problem.y, _models(problem.task)
    splitter = StratifiedKFold if problem.task == "classify" else KFold
    splits = list(splitter(FOLDS, shuffle=True, random_state=SEED).split(x, y))
    results = np.full((len(MODELS), len(METHODS), FOLDS), np.nan)
    rounds = list(product(enumerate(METHODS), enumerate(splits)))
    # A model that struggles to converge on raw data is a finding, and its score reports it.
    with warnings.catch_warnings(action="ignore"):
        for done, ((row, method), (fold, (train, test))) in enumerate(rounds):
            listener.progress(f"comparing {method}", done / len(rounds))
            try:
                fitted, held = _prepare(method, x[train], x[test])
            except FeatscaleError, ValueError:
                continue  # An overflow. The fold stays without a score, which is reported.
            for position, model in enumerate(models):
                with suppress(ValueError):  # Likewise: trees, for one, work in float32.
                    score = clone(model).fit(fitted, y[train]).score(held, y[test])
                    results[position, row, fold] = score

    by_model = {**dict(zip(MODELS, results, strict=True)), OVERALL: results.mean(axis=0)}
    scores = {
        model: dict(zip(METHODS, map(Score.of, rows), strict=True))
        for model, rows in by_model.items()
    }
    rankings = {model: Ranking.of(column) for model, column in scores.items()}
    overall = rankings.pop(OVERALL)
    if overall is None:
        raise FeatscaleError(
            "no method could be scored: the values are too extreme for the models",
            "Is a huge number a stand-in for missing? Pass it to --na.",
        )
    failed = [method for method, score in scores[OVERALL].items() if score is None]
    notes = [f"n/a: values too extreme for a model, with {', '.join(failed)}."] if failed else []
    return Comparison(scores, rankings, overall, notes)
