"""The table of `check`."""

from typing import Any

from featscale.errors import plural
from featscale.report.page import Page, Table
from featscale.report.terminal import percent

# With more columns than this, only those with something to say are listed.
_MOST_QUIET_ROWS = 40


def _verdict(column: dict[str, Any]) -> str:
    tests = {"drift": column["drift"], "missing": column["missing_increase"]}
    if failed := [name for name, test in tests.items() if not test["ok"]]:
        return f"FAIL: {', '.join(failed)}"
    over = any(test["value"] > test["limit"] for test in tests.values())
    return "ok (within chance)" if over else "ok"


def page(document: dict[str, Any]) -> Page:
    columns = document["columns"]
    listed = [c for c in columns if len(columns) <= _MOST_QUIET_ROWS or not c["ok"]]
    if listed:
        drift, missing = (columns[0][test]["limit"] for test in ("drift", "missing_increase"))
        yield Table(
            [
                "column",
                f">drift > {drift:g}",
                f">missing > +{missing:.0%}",
                ">out of range",
                "=result",
            ],
            (
                [
                    c["name"],
                    f"{c['drift']['value']:.3f}",
                    f"{c['missing_increase']['value']:+.1%}",
                    percent(c["out_of_range"]),
                    _verdict(c),
                ]
                for c in listed
            ),
        )
        yield ""
    if len(listed) < len(columns):
        worst = percent(max(column["out_of_range"] for column in columns if column["ok"]))
        yield f"{plural(len(columns) - len(listed), 'column')} passed; most out of range: {worst}"
    if unseen := document["rows_in_unseen_groups"]:
        yield f"note: {plural(unseen, 'row')} in groups that training lacked"
    if document["drifted_groups"] is None:
        yield "note: single groups are not checked with a version 1 sidecar; fit it again"
    if document["looks_scaled"]:
        yield "note: this file looks already scaled"
    for problem in document["problems"]:
        yield f"FAIL: {problem}"
    if document["ok"] and not columns:
        yield "ok: the sidecar scales only the target, which is not checked"
    elif document["ok"]:
        doubtful = sum(_verdict(column) != "ok" for column in columns)
        unless = f"; too few rows to judge {plural(doubtful, 'column')}" * bool(doubtful)
        yield f"ok: {document['source']} has no significant drift{unless}"
