"""Finding columns by the names, globs and ranges that people type."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

from featscale.errors import UsageError, listing, quote


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def positional_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(width))


def words(name: str) -> list[str]:
    """Split `user_id`, `PassengerId` or `test2` into lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]


def pools(shared: str | Iterable[str | Iterable[object]]) -> list[str]:
    """For `--shared`: `["a", "b"]` is one pool. `["a,b", "c*"]` and a list of lists are several."""
    items = [shared] if isinstance(shared, str) else shared
    found = [
        ",".join(map(str, x)) if isinstance(x, Iterable) and not isinstance(x, str) else str(x)
        for x in items
    ]
    return (
        found
        if any(re.search("[,:*]", pool) for pool in found)
        else [",".join(found)] * bool(found)
    )


class Names:
    """The column names of `owner`, a file or a sidecar."""

    def __init__(self, names: Sequence[str], owner: str) -> None:
        self.names = names
        self.owner = owner
        self.index = {name: position for position, name in enumerate(names)}

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        folded: dict[str, list[str]] = {}
        for name in self.names:
            folded.setdefault(fold(name), []).append(name)
        return folded

    @cached_property
    def _most_commas(self) -> int:
        return max((name.count(",") for name in self.names), default=0)

    def find(self, name: str) -> str | None:
        """An exact match or else the only one that ignores case, spaces and normal form."""
        if name in self.index:
            return name
        loose = self._folded.get(fold(name), [])
        return loose[0] if len(loose) == 1 else None

    def one(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            raise UsageError(f"{self.owner} has no column {quote(name)}", self.suggest(name))
        return found

    def suggest(self, name: str) -> str:
        nearest = get_close_matches(fold(name), self._folded, n=3)
        if nearest:
            choices = [quote(real) for folded in nearest for real in self._folded[folded]]
            return f"Did you mean {' or '.join(choices)}?"
        return f"Its columns are {listing(self.names, 20)}."

    def select(self, lists: Iterable[str]) -> dict[str, bool]:
        """Resolve COLS options. Each column maps to whether it was named outright."""
        chosen: dict[str, bool] = {}
        for text in lists:
            for item in self._items(text):
                exact = self.find(item)
                for name in self._expand(item) if exact is None else [exact]:
                    chosen[name] = chosen.get(name, False) or exact is not None
        return chosen

    def _items(self, text: str) -> Iterable[str]:
        """Split at commas, except those inside a column's name."""
        parts = text.split(",")
        while parts:
            sizes = range(min(self._most_commas + 1, len(parts)), 1, -1)
            size = next((n for n in sizes if self.find(",".join(parts[:n])) is not None), 1)
            yield ",".join(parts[:size])
            del parts[:size]

    def _expand(self, item: str) -> Sequence[str]:
        for colon in re.finditer(":", item):
            first, last = self.find(item[: colon.start()]), self.find(item[colon.end() :])
            if first is not None and last is not None:
                if self.index[first] > self.index[last]:
                    raise UsageError(
                        f"the range {quote(item)} runs backwards",
                        f"Write {shlex.quote(f'{last}:{first}')}.",
                    )
                return self.names[self.index[first] : self.index[last] + 1]
        matches = [name for name in self.names if fnmatchcase(name, item.strip())]
        matches = matches or [name for name in self.names if fnmatchcase(fold(name), fold(item))]
        if not matches and item.count(":") == 1:
            # A misspelt end of a range gets a better suggestion than the whole range would.
            return [self.one(end) for end in item.split(":")]
        return matches or [self.one(item)]
