"""The tables of `inspect`."""

from collections.abc import Iterator
from typing import Any

from featscale.errors import listing, plural
from featscale.jobs import Document
from featscale.report.figures import number, percent, sparkline
from featscale.report.page import Page, Table
from featscale.report.tone import Tone

_SPREAD = ("mean", "std", "min", "q1", "median", "q3", "max")
_MOST_GROUPS = 50


def draw(title: str, columns: list[Document], kind: str) -> bytes:
    from featscale.report import plots  # matplotlib is an extra.

    return plots.shapes(title, columns, kind)


def page(document: Document) -> Page:
    return {"data": _data, "effect": _effect, "sidecar": _sidecar}[document["kind"]](document)


def _data(document: Document) -> Page:
    columns = document["columns"]
    scaled = [column for column in columns if column["scaled"]]
    size = f"{plural(document['rows'], 'row')}, {plural(len(columns), 'column')}"
    yield Tone.TITLE(f"{document['source']}: {size}; fit would scale {len(scaled):,}")
    yield ""
    if scaled:
        headers = ["column", *(f">{key}" for key in _SPREAD)]
        shape = [">missing", ">skew", ">outliers", "=histogram"]
        yield Table([*headers, *shape], map(_data_row, scaled), fold=len(headers))
        yield ""
    if left := [(c["name"], c["left_alone_because"]) for c in columns if not c["scaled"]]:
        yield f"left alone: {_gathered(left)}"
    advice = ((c["name"], c["suggestion"]) for c in scaled if c["suggestion"])
    if tailed := [(n, "{reason}: {method}".format(**s)) for n, s in advice if "+" in s["method"]]:
        others = "; standard for the others" * (len(tailed) < len(scaled))
        yield f"-m auto: {_gathered(tailed)}{others}"
    elif scaled:
        yield "-m auto: standard, since no column has a long tail"
    for note in document["notes"]:
        yield Tone.DOUBT(f"note: {note}")


def _data_row(column: Document) -> list[str]:
    name, missing = column["name"], _count(column["missing"])
    if not (s := column["statistics"]):
        return [name, *[""] * len(_SPREAD), missing, "", "", ""]
    shape = [_skew(s), percent(s["outliers"]), sparkline(s["histogram"])]
    return [name, *_numbers(s, _SPREAD), missing, *shape]


def _gathered(pairs: list[tuple[str, str]]) -> str:
    """All the names, each after the others that have the same remark."""
    names: dict[str, list[str]] = {}
    for name, remark in pairs:
        names.setdefault(remark, []).append(name)
    return "; ".join(f"{listing(each, len(each))} ({remark})" for remark, each in names.items())


def _numbers(statistics: Document, keys: tuple[str, ...]) -> list[str]:
    # A mean of 3e-16 beside a spread of 1 is rounding, and reads better as 0.
    noise = 1e-12 * statistics["q3"] - 1e-12 * statistics["q1"]
    return [number(0 if abs(statistics[key]) < noise else statistics[key]) for key in keys]


def _skew(statistics: Document) -> str:
    skew = statistics["skew"]
    return f"{round(skew, 1) + 0.0:.1f}" if skew == skew else ""


def _count(count: int | None) -> str:
    if count is None:
        return "unknown"
    return Tone.DOUBT(f"{count:,}") if count else "0"


def _effect(document: Document) -> Page:
    size = plural(document["rows"], "row")
    yield Tone.TITLE(f"{document['source']}: {size}, before and after scaling")
    yield ""
    keys = ("mean", "std", "min", "median", "max")
    headers = ["column", "= ", *(f">{key}" for key in keys), ">skew", "=histogram"]

    def rows(c: Document) -> Iterator[list[str]]:
        rest = [c["method"], *(_count(c[k]) for k in ("missing", "below_range", "above_range"))]
        for stage, more in (("before", rest), ("after", [""] * len(rest))):
            s = c[stage]
            shape = [*_numbers(s, keys), _skew(s), sparkline(s["histogram"])] if s else [""] * 7
            yield [c["name"], stage, *shape, *more]

    yield Table(
        [*headers, "method", ">missing", ">below", ">above"],
        (row for column in document["columns"] for row in rows(column)),
        fold=len(headers),
    )
    yield ""
    yield Tone.FAINT("Below and above count the values outside the training range.")
    if unseen := document["unseen_groups"]:
        groups = plural(unseen, "group")
        yield Tone.DOUBT(f"note: {groups} not seen in training, shown with the ungrouped fit")


def _sidecar(document: Document) -> Page:
    where = f" where {' and '.join(document['where'])}" * bool(document["where"])
    source = document["source"] or "a pipe or a DataFrame"
    origin = "converted from scikit-learn, with no profile of the training data"
    if document["rows"] is not None:
        origin = f"fitted on {plural(document['rows'], 'row')} of {source}{where}"
    yield Tone.TITLE(f"{document['sidecar']}: {origin}")
    for setting in ("target", "weight"):
        if document[setting] is not None:
            yield f"{setting}: {document[setting]}"
    for pool in document["shared"]:
        yield f"shared: {listing(pool)}"
    groups = ["/".join(key) for key in document["groups"][:_MOST_GROUPS]]
    if groups:
        total = len(document["groups"])
        more = f"; the first {len(groups)} are shown, and --json has all" * (total > len(groups))
        yield f"{plural(total, 'group')} by {', '.join(document['by'])}{more}"
    yield ""
    yield Table(
        ["column", *["group"] * bool(groups), "=step", "parameters", ">min", ">max"],
        (row for column in document["columns"] for row in _fits(column, groups)),
    )


def _fits(column: Document, groups: list[str]) -> Iterator[list[str]]:
    """A row for each step of the ungrouped fit, and then of each group's."""
    fits: list[tuple[str, list[Document], Any]] = [
        (Tone.FAINT("(all rows)"), column["steps"], column["range"])
    ]
    for i, group in enumerate(groups):
        steps = [
            {key: value[i] if isinstance(value, list) else value for key, value in step.items()}
            for step in column["group_steps"]
        ]
        fits.append((group or '""', steps, column["group_ranges"][i]))
    for group, steps, ends in fits:
        extremes = list(map(number, ends)) if ends else ["unknown"] * 2
        for step in steps:
            place = [column["name"], *[group] * bool(groups)]
            yield [*place, step["step"], _parameters(step), *extremes]
            extremes = ["", ""]


def _parameters(step: Document) -> str:
    def spell(value: Any) -> str:
        if isinstance(value, list):
            return f"({plural(len(value), 'value')})"
        return str(value).lower() if isinstance(value, bool) else f"{value:.6g}"

    return " ".join(f"{key}={spell(value)}" for key, value in step.items() if key != "step")
