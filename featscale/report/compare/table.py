"""A comparison as JSON and as a table."""

from dataclasses import asdict

from featscale.errors import listing, plural, quote
from featscale.jobs import Document
from featscale.jobs.compare import Compared
from featscale.jobs.compare.problem import FOLDS
from featscale.jobs.compare.scores import OVERALL, SEED
from featscale.options import Reading
from featscale.report.compare.command import fit_command
from featscale.report.figures import number
from featscale.report.page import Page, Table
from featscale.report.tone import Tone

_TITLES = {"knn": "neighbours", "svm": "SVM", "r2": "R²", "accuracy": "Accuracy"}
# The tree stands apart, because it is not part of the overall score.
_ORDER = ("knn", "svm", "linear", OVERALL, "tree")
_AGAINST_RAW = {
    "better": "Scaling beats raw data for",
    "tied": "Scaling is within the spread of raw data for",
    "worse": "Raw data beats scaling for",
}


def document(found: Compared, reading: Reading) -> Document:
    data, problem, result = found.data, found.problem, found.result
    method = result.overall.recommended
    return {
        "target": data.target,
        "task": problem.task,
        "metric": result.metric,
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
        "guessing": result.guessing and asdict(result.guessing),
        "models": {model: each and asdict(each) for model, each in result.rankings.items()},
        **asdict(result.overall),
        "recommended": method,
        "notes": [*problem.notes, *result.notes],
        "command": method and fit_command(found.source, method, found.recipe, reading),
    }


def page(document: Document) -> Page:
    kind = f"{document['classes']} classes" if document["classes"] else "a quantity"
    columns, scores, metric = document["columns"], document["scores"], document["metric"]
    rows = plural(document["rows_used"], "row")
    yield Tone.TITLE(f"Predicting {quote(document['target'])} ({kind}) on {rows}")
    yield f"From {plural(len(columns), 'column')}: {listing(columns, 5)}"
    yield f"{_TITLES.get(metric, metric)}: mean ± spread of {FOLDS} folds; higher is better"
    yield ""

    def row(method: str) -> list[str]:
        cells = [method, *(_cell(scores[model][method]) for model in _ORDER)]
        return list(map(Tone.GOOD, cells)) if method == document["recommended"] else cells

    headers = ["method", *(f">{_TITLES.get(model, model)}" for model in _ORDER)]
    yield Table(headers, map(row, scores[OVERALL]), fold=len(headers) - 1)
    yield ""
    always = "the commonest class" if document["classes"] else "the mean"
    yield f"Always guessing {always} scores {_cell(document['guessing'])}."
    yield from map(Tone.DOUBT, document["notes"])
    for outcome, text in _AGAINST_RAW.items():
        found = document["models"].items()
        if models := [_TITLES.get(m, m) for m, r in found if r and r["against_raw"] == outcome]:
            yield f"{text}: {', '.join(models)}."
    yield _verdict(document)
    if document["command"]:
        yield ""
        yield Tone.COMMAND(document["command"])


def _cell(score: Document | None) -> str:
    if score is None:
        return "n/a"
    # R² has no lower limit, and an error is in the target's units.
    mean, spread = score["mean"], score["spread"]
    if 0.01 <= max(abs(mean), spread) < 10 or mean == spread == 0:
        return f"{mean:.3f}±{spread:.3f}"
    return f"{number(mean)}±{number(float(f'{spread:.2g}'))}"


def _verdict(document: Document) -> str:
    best, tied = document["best"], document["tied"]
    if document["against_raw"] == "worse":
        return "Overall, raw data wins, so no method is recommended."
    if document["against_raw"] == "tied":
        return "Overall, no method beats raw data by more than the spread, so none is recommended."
    if not tied:
        return f"Overall, {best} wins by more than the spread."
    return f"Overall, {best} scores highest, but is within the spread of: {', '.join(tied)}."
