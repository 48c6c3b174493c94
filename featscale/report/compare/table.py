"""A comparison as JSON and as a table."""

import textwrap
from dataclasses import asdict
from typing import Any

from featscale.errors import listing, plural, quote
from featscale.jobs.compare.problem import FOLDS, Problem
from featscale.jobs.compare.rows import Labelled
from featscale.jobs.compare.scores import METHODS, SEED, Comparison, Ranking, Score
from featscale.report import terminal
from featscale.report.page import Table

_TITLES = {"knn": "neighbours", "svm": "SVM"}
_AGAINST_RAW = {
    "better": "Scaling beats raw data for",
    "tied": "Scaling is within the spread of raw data for",
    "worse": "Raw data beats scaling for",
}


def document(data: Labelled, problem: Problem, result: Comparison, command: str) -> dict[str, Any]:
    return {
        "target": data.target,
        "task": problem.task,
        "metric": "accuracy" if problem.task == "classify" else "r2",
        "classes": problem.classes,
        "columns": list(data.columns),
        "rows": data.rows,
        "rows_used": len(problem.y),
        "folds": FOLDS,
        "seed": SEED,
        "scores": {
            model: {method: score and asdict(score) for method, score in column.items()}
            for model, column in result.scores.items()
        },
        "models": {model: each and asdict(each) for model, each in result.rankings.items()},
        **asdict(result.overall),
        "notes": [*problem.notes, *result.notes],
        "command": command,
    }


def show(data: Labelled, problem: Problem, result: Comparison, command: str) -> None:
    kind, metric = ("regression", "R²")
    if problem.task == "classify":
        kind, metric = f"{problem.classes} classes", "Accuracy"
    for line in [
        f"Predicting {quote(data.target)} ({kind}) on {plural(len(problem.y), 'row')}",
        f"From {plural(len(data.columns), 'column')}: {listing(data.columns, 5)}",
        *problem.notes,
        f"{metric}: mean ± standard deviation of {FOLDS} folds",
    ]:
        for piece in textwrap.wrap(line, terminal.console().width, subsequent_indent="  "):
            terminal.say(piece)
    terminal.say()

    terminal.print_table(
        Table(
            ["=method", *(f">{_TITLES.get(model, model)}" for model in result.scores)],
            ([method, *(_cell(by[method]) for by in result.scores.values())] for method in METHODS),
        )
    )
    for line in ["", *result.notes, *_gains(result), *_verdict(result.overall), "", command]:
        terminal.say(line)


def _cell(score: Score | None) -> str:
    if score is None:
        return "n/a"
    # R² has no lower limit.
    form = ".3f" if max(-score.mean, score.spread) < 10 else ".2g"
    return f"{score.mean:{form}}±{score.spread:{form}}"


def _gains(result: Comparison) -> list[str]:
    lines = []
    for outcome, text in _AGAINST_RAW.items():
        models = [
            _TITLES.get(model, model)
            for model, ranking in result.rankings.items()
            if ranking and ranking.against_raw == outcome
        ]
        lines += [f"{text}: {', '.join(models)}."] * bool(models)
    return lines


def _verdict(ranking: Ranking) -> list[str]:
    if ranking.against_raw == "worse":
        return [f"Overall, raw data wins. If you must scale, {ranking.best} scores highest."]
    tied = [*["raw"] * (ranking.against_raw == "tied"), *ranking.tied]
    if not tied:
        return [f"Overall, {ranking.best} wins by more than the spread."]
    return [
        f"No clear winner. Of the methods, {ranking.best} scores highest overall,",
        f"but is within the spread of: {', '.join(tied)}.",
    ]
