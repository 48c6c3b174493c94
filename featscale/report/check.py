"""The table of `check`."""

from typing import Any

from featscale.errors import plural
from featscale.jobs.check.columns import FAILURES
from featscale.report.figures import percent
from featscale.report.page import Page, Table
from featscale.report.tone import Tone

# With more columns than this, only those that fail are listed.
_MOST_QUIET_ROWS = 40


def draw(title: str, columns: list[dict[str, Any]], kind: str) -> bytes:
    from featscale.report import plots  # matplotlib is an extra.

    return plots.drift(title, [column | {"verdict": _verdict(column)} for column in columns], kind)


def _is_doubtful(column: dict[str, Any]) -> bool:
    return column["ok"] and any(column[test]["value"] > column[test]["limit"] for test in FAILURES)


def _verdict(column: dict[str, Any]) -> str:
    if failed := [words for test, words in FAILURES.items() if not column[test]["ok"]]:
        return Tone.BAD(", ".join(failed))
    return Tone.DOUBT("too few rows to tell") if _is_doubtful(column) else Tone.GOOD("ok")


def _row(column: dict[str, Any]) -> list[str]:
    increase = column["missing_increase"]["value"]
    return [
        column["name"],
        f"{column['drift']['value']:.3f}",
        f"{increase:+.1%}" if abs(increase) >= 0.0005 else "same",
        percent(column["out_of_range"]),
        _verdict(column),
    ]


def page(document: dict[str, Any]) -> Page:
    columns, rows = document["columns"], document["rows"]
    size = "" if rows is None else f": {plural(rows, 'row')}"
    yield Tone.TITLE(f"{document['source']}{size} against the training data")
    yield ""
    listed = [c for c in columns if len(columns) <= _MOST_QUIET_ROWS or not c["ok"]]
    if listed:
        yield Table(["column", ">drift", ">missing", ">out of range", "result"], map(_row, listed))
        yield ""
        drift, missing = (columns[0][test]["limit"] for test in FAILURES)
        yield Tone.FAINT(
            f"Drift runs from 0 (alike) to 1 (no overlap). Up to {drift:g} passes, "
            f"and so does a rise of up to {100 * missing:g} points in the share that is missing."
        )
    if len(listed) < len(columns):
        worst = percent(max(column["out_of_range"] for column in columns if column["ok"]))
        yield f"{plural(len(columns) - len(listed), 'column')} passed; most out of range: {worst}"
    yield from map(Tone.DOUBT, _notes(document))
    for problem in document["problems"]:
        yield Tone.BAD(f"FAIL: {problem}")
    if document["ok"] and not columns:
        yield Tone.GOOD("ok: the sidecar scales only the target, which is not checked")
    elif document["ok"]:
        doubtful = sum(map(_is_doubtful, columns))
        unless = f", but there are too few rows to judge {plural(doubtful, 'column')}"
        yield Tone.GOOD(f"ok: nothing has drifted{unless * bool(doubtful)}")


def _notes(document: dict[str, Any]) -> list[str]:
    notes = []
    if unseen := document["rows_in_unseen_groups"]:
        notes.append(f"{plural(unseen, 'row')} in groups that training lacked")
    if document["drifted_groups"] is None:
        notes.append("single groups are not checked with a version 1 sidecar; fit it again")
    if document["looks_scaled"]:
        notes.append("this file looks already scaled")
    return [f"note: {note}" for note in notes]
