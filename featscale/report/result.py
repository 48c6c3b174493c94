"""What `check`, `diff` and `inspect` return in Python."""

from collections.abc import Callable
from typing import Any

import orjson

from featscale.report.html import as_html
from featscale.report.markdown import as_markdown
from featscale.report.page import Page
from featscale.report.text import as_text


class Report:
    """It shows itself as the command's tables, in a notebook too."""

    def __init__(self, document: dict[str, Any], page: Callable[[dict[str, Any]], Page]) -> None:
        self._document, self._page = document, page

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        text = orjson.dumps(self._document, option=orjson.OPT_SERIALIZE_NUMPY)
        plain: dict[str, Any] = orjson.loads(text)
        return plain

    def to_markdown(self) -> str:
        """What the command prints with `--markdown`."""
        return as_markdown(self._page(self._document))

    def __repr__(self) -> str:
        return as_text(self._page(self._document))

    def _repr_html_(self) -> str:
        return as_html(self._page(self._document))


class Check(Report):
    """It is true if nothing failed, so `assert scaler.check(data)` can fail."""

    @property
    def ok(self) -> bool:
        return bool(self._document["ok"])

    @property
    def problems(self) -> list[str]:
        return list(self._document["problems"])

    def __bool__(self) -> bool:
        return self.ok
