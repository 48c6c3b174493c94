"""The table of `diff`."""

from typing import Any

from featscale.errors import listing, plural
from featscale.report.figures import number
from featscale.report.page import Page, Table
from featscale.report.tone import Tone

# A column that fails, or whose method has changed, is listed in any case.
_MOST_QUIET_ROWS = 10
_SETTINGS = ("by", "target", "where", "shared", "weight", "na", "units")


def page(document: dict[str, Any]) -> Page:
    old, new, columns = document["old"], document["new"], document["columns"]
    yield Tone.TITLE(f"{old['sidecar']} → {new['sidecar']}")
    yield f"fitted on {_change(_training(old), _training(new))}"
    for setting in _SETTINGS:
        if old[setting] != new[setting]:
            yield Tone.DOUBT(f"{setting}: {_change(*(_setting(s[setting]) for s in (old, new)))}")
    for noun, spell in (("column", str), ("group", "/".join)):
        for what in ("added", "removed"):
            if names := list(map(spell, document[f"{noun}s_{what}"])):
                yield Tone.DOUBT(f"{plural(len(names), noun)} {what}: {listing(names)}")
    notable = [
        i < _MOST_QUIET_ROWS or not c["ok"] or c["method_changed"] for i, c in enumerate(columns)
    ]
    if columns:
        yield ""
        yield _table([c for c, listed in zip(columns, notable, strict=True) if listed])
        yield ""
    if not all(notable):
        most = _shift(columns[notable.index(False)])
        yield f"and {plural(notable.count(False), 'more column')}, with a shift of {most} or less"
    if columns:
        yield Tone.FAINT("The shift is how far a scaled value can move, in standard deviations.")
    for note in document["notes"]:
        yield Tone.DOUBT(f"note: {note}")
    for problem in document["problems"]:
        yield Tone.BAD(f"FAIL: {problem}")
    if document["ok"] and (limit := document["max_shift"]) is not None:
        yield Tone.GOOD(f"ok: the same columns and methods, and no shift over {limit:g}")


def _table(columns: list[dict[str, Any]]) -> Table:
    grouped = any(column["group"] for column in columns)

    def row(c: dict[str, Any]) -> list[str]:
        sides = c["old"], c["new"]
        method = _change(*(side["method"] for side in sides))
        return [
            c["name"],
            _shift(c) if c["ok"] else Tone.BAD(_shift(c)),
            *["/".join(c["group"] or ())] * grouped,
            Tone.DOUBT(method) if c["method_changed"] else method,
            *(_change(*(number(side[key]) or "?" for side in sides)) for key in ("mean", "std")),
        ]

    headers = ["column", ">shift", *["in group"] * grouped, "method", ">raw mean", ">raw std"]
    return Table(headers, map(row, columns), fold=len(headers) - 2)


def _shift(column: dict[str, Any]) -> str:
    if (shift := column["shift"]) is None:
        return "no result"
    return f"{shift:.2f}" if shift < 100 else number(shift)


def _change(old: str, new: str) -> str:
    return old if old == new else f"{old} → {new}"


def _training(side: dict[str, Any]) -> str:
    if side["rows"] is None:
        return "data given to scikit-learn"
    return f"{plural(side['rows'], 'row')} of {side['source'] or 'a pipe or a DataFrame'}"


def _setting(value: str | list[str] | None) -> str:
    return (value if isinstance(value, str) else "; ".join(value or ())) or "none"
