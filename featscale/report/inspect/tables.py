"""The tables of `inspect`."""

from typing import Any

from featscale.errors import listing, plural
from featscale.jobs.inspect.statistics import Document
from featscale.report.page import Page, Table
from featscale.report.terminal import number, percent, sparkline

_SPREAD = ("min", "q1", "median", "q3", "max", "mean", "std")


def page(document: Document) -> Page:
    return {"data": _data, "effect": _effect, "sidecar": _sidecar}[document["kind"]](document)


def _data(document: Document) -> Page:
    columns = document["columns"]
    scaled = sum(column["scaled"] for column in columns)
    size = f"{plural(document['rows'], 'row')}, {plural(len(columns), 'column')}"
    yield f"{document['source']}: {size}; fit would scale {scaled:,}"
    yield ""
    yield Table(
        ["column", "=type", ">missing", "=histogram", "suggestion"],
        (
            [c["name"], c["type"], f"{c['missing']:,}", _histogram(c["statistics"]), _advice(c)]
            for c in columns
        ),
    )
    rows = [
        [c["name"], *_numbers(s, _SPREAD), _skew(s), percent(s["outliers"])]
        for c in columns
        if (s := c["statistics"])
    ]
    if rows:
        yield ""
        yield Table(["column", *(f">{key}" for key in _SPREAD), ">skew", ">outliers"], rows)
    for note in document["notes"]:
        yield f"note: {note}"


def _numbers(statistics: Document, keys: tuple[str, ...]) -> list[str]:
    # A mean of 3e-16 beside a spread of 1 is rounding, and reads better as 0.
    noise = 1e-12 * (statistics["q3"] - statistics["q1"])
    return [number(0 if abs(statistics[key]) < noise else statistics[key]) for key in keys]


def _histogram(statistics: Document | None) -> str:
    return sparkline(statistics["histogram"]) if statistics else ""


def _skew(statistics: Document) -> str:
    skew = statistics["skew"]
    return f"{round(skew, 1) + 0.0:.1f}" if skew == skew else ""


def _advice(column: Document) -> str:
    if column["suggestion"]:
        return "{method}: {reason}".format(**column["suggestion"])
    return "standard" if column["scaled"] else f"left alone: {column['left_alone_because']}"


def _count(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def _effect(document: Document) -> Page:
    columns = document["columns"]
    yield f"{document['source']}: {plural(document['rows'], 'row')}, before and after scaling"
    yield ""
    yield Table(
        ["column", "method", ">missing", ">below range", ">above range"],
        (
            [
                c["name"],
                c["method"],
                *(_count(c[k]) for k in ("missing", "below_range", "above_range")),
            ]
            for c in columns
        ),
    )
    yield ""
    keys = ("min", "median", "max", "mean", "std")
    yield Table(
        ["column", "= ", *(f">{key}" for key in keys), ">skew", "=histogram"],
        (
            [c["name"], stage, *_numbers(s, keys), _skew(s), _histogram(s)]
            for c in columns
            for stage in ("before", "after")
            if (s := c[stage])
        ),
    )
    if unseen := document["unseen_groups"]:
        yield ""
        yield f"{plural(unseen, 'group')} not seen in training, shown here with the ungrouped fit"


def _sidecar(document: Document) -> Page:
    where = f" where {' and '.join(document['where'])}" * bool(document["where"])
    source = document["source"] or "a pipe or a DataFrame"
    if document["rows"] is None:
        yield "converted from scikit-learn, with no profile of the training data"
    else:
        yield f"fitted on {plural(document['rows'], 'row')} of {source}{where}"
    if document["target"] is not None:
        yield f"target: {document['target']}"
    if document["weight"] is not None:
        yield f"weight: {document['weight']}"
    for pool in document["shared"]:
        yield f"shared: {listing(pool)}"
    if document["by"]:
        keys = listing(["/".join(key) for key in document["groups"]])
        yield f"{plural(len(document['groups']), 'group')} by {', '.join(document['by'])}: {keys}"
        yield "The table shows the ungrouped fit; the sidecar has each group's parameters."
    yield ""
    yield Table(
        ["column", "=step", "parameters", ">min", ">max"],
        (
            [c["name"], step["step"], _parameters(step)]
            + (_extremes(c) if step is c["steps"][0] else ["", ""])
            for c in document["columns"]
            for step in c["steps"]
        ),
    )


def _extremes(column: Document) -> list[str]:
    # The range of a column that is `--shared` is that of its pool.
    ends = (p["min"], p["max"]) if (p := column["profile"]) else column["range"]
    return list(map(number, ends)) if ends else ["unknown", "unknown"]


def _parameters(step: Document) -> str:
    def spell(value: Any) -> str:
        if isinstance(value, list):
            return f"{len(value):,}"
        return str(value).lower() if isinstance(value, bool) else f"{value:.6g}"

    return " ".join(f"{key}={spell(value)}" for key, value in step.items() if key != "step")
