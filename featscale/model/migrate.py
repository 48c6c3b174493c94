"""Bringing the JSON of an earlier sidecar format up to the current one."""

from typing import Any

from featscale.values.numbers import Notation


def upgrade(document: dict[str, Any]) -> dict[str, Any]:
    """Change `document` in place. It has yet to be checked against the schema."""
    if document.get("version") == 1 and document["version"] is not True:
        try:
            _from_version_1(document)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(
                "it lacks a part of version 1, or has one of the wrong type"
            ) from error
    return document


def _from_version_1(document: dict[str, Any]) -> None:
    reading = document["reading"]
    marks = reading["marks"]
    delimiter = marks.pop("delimiter") if marks else ""
    numbers = Notation(**marks or {}).with_na(reading["na"]).sentinels
    reading["na_numbers"] = [n if abs(n) < float("inf") else str(n) for n in numbers]
    reading["units"] = {}
    reading["layout"] = {
        "delimiter": delimiter,
        "encoding": None,
        "guessed": False,
        "header": None,
        "subheader": [],
        "owns_marks": True,
    }
    if "groups" in document:
        document["groups"]["typed"] = [False] * len(document["groups"]["by"])
    document["version"] = 2
