"""Cross-validating the main methods, and deciding which differences count."""

import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featscale.arrays import Floats
from featscale.errors import FeatscaleError
from featscale.fitting.plan import parse_choices
from featscale.jobs.compare.metric import choose, guessing
from featscale.jobs.compare.problem import FOLDS, Problem
from featscale.jobs.fit import fit
from featscale.jobs.in_memory import InMemory
from featscale.jobs.session import Session
from featscale.listener import Listener
from featscale.options import Policy, Reading, Recipe, Running

SEED = 0
RAW = "raw"
# Those that accept any value, so that no test fold can fall outside a domain.
CANDIDATES = ("standard", "minmax", "robust", "yeojohnson", "quantile", "auto")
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

    @property
    def recommended(self) -> str | None:
        return None if self.against_raw in ("tied", "worse") else self.best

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
    # What it scores to ignore the features.
    guessing: Score | None
    metric: str
    notes: list[str]


def _models(task: str, metric: str) -> list[Any]:
    """In the order of MODELS."""
    if task == "classify":
        needs_chances = re.search("log_loss|brier|roc_auc_ov", metric)
        return [
            KNeighborsClassifier(),
            CalibratedClassifierCV(SVC(), cv=3, ensemble=False) if needs_chances else SVC(),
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


def cross_validate(
    problem: Problem, candidates: Sequence[str], metric: str | None, listener: Listener
) -> Comparison:
    metric, methods = choose(metric, problem), (RAW, *(candidates or CANDIDATES))
    x, y, models, scorer = problem.x, problem.y, _models(problem.task, metric), get_scorer(metric)
    splitter = StratifiedKFold if problem.task == "classify" else KFold
    splits = list(splitter(FOLDS, shuffle=True, random_state=SEED).split(x, y))
    results = np.full((len(MODELS), len(methods), FOLDS), np.nan)
    rounds = list(product(enumerate(methods), enumerate(splits)))
    # A model that struggles to converge on raw data is a finding, and its score reports it.
    with warnings.catch_warnings(action="ignore"):
        baseline = Score.of(guessing(problem, metric, splits))
        for done, ((row, method), (fold, (train, test))) in enumerate(rounds):
            listener.progress(f"comparing {method}", done / len(rounds))
            try:
                fitted, held = _prepare(method, x[train], x[test])
            except FeatscaleError, ValueError:
                continue  # An overflow, or a domain. The fold gets no score, which is reported.
            for position, model in enumerate(models):
                with suppress(ValueError):  # Likewise: trees, for one, work in float32.
                    score = scorer(clone(model).fit(fitted, y[train]), held, y[test])
                    results[position, row, fold] = score

    # A tree sees only the order of values, so it would mostly dilute the differences.
    by_model = {**dict(zip(MODELS, results, strict=True)), OVERALL: results[:-1].mean(axis=0)}
    scores = {
        model: dict(zip(methods, map(Score.of, rows), strict=True))
        for model, rows in by_model.items()
    }
    rankings = {model: Ranking.of(column) for model, column in scores.items()}
    overall = rankings.pop(OVERALL)
    if overall is None:
        raise FeatscaleError(
            f"no method could be scored: {_why_not(methods[1], metric)}",
            "Is a number a stand-in for missing? Pass it to --na.",
        )
    failed = [method for method in methods if not all(by[method] for by in scores.values())]
    notes = [f"n/a for {method}: {_why_not(method, metric)}." for method in failed]
    return Comparison(scores, rankings, overall, baseline, metric, notes)


def _why_not(method: str, metric: str) -> str:
    choice = None if method == RAW else parse_choices(Recipe(method=method))[0]
    calls = choice.calls if choice else ()
    if needs := [f"{call.name} needs {call.kind.domain}" for call in calls if call.kind.domain]:
        return ", and ".join(needs)
    return f"the values are too extreme for a model, or a prediction does not suit {metric}"
