"""The errors that users see, and how their own text is shown inside a message."""

import errno
import re
import unicodedata
from collections.abc import Sequence

# Libraries that have no exception for these say so in words: C++, pandas, zstd, zlib, the loader.
_NO_MEMORY = "bad_alloc|out of memory|not enough memory|Error -4 while|failed to map segment"
_NO_THREAD = "can't start new thread|Failed to launch worker thread"


class FeatscaleError(Exception):
    """Bad data, a bad sidecar or failed I/O. `hint` is the way out."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return "\n  ".join([visible(self.message), *map(visible, self.hint.splitlines())])


class UsageError(FeatscaleError):
    """Options that cannot work, whatever the cells hold."""


class NothingToScaleError(FeatscaleError):
    """No column was named, and automatic selection left all of them alone."""


class CellError(Exception):
    """A value that cannot be used, by the numbers of its column and its row.

    The arithmetic raises it; whoever knows the file turns it into a `FeatscaleError`.
    """

    def __init__(self, column: int, row: int, problem: str, hint: str = "") -> None:
        super().__init__(column, row, problem, hint)
        self.column = column
        self.row = row
        self.problem = problem
        self.hint = hint

    def at(self, place: str, column: str, value: str) -> FeatscaleError:
        where = f"{place}, column {quote(column)}"
        return FeatscaleError(f"{where}: {quote(value)} {self.problem}", self.hint)


def over_limit(size: int, limit: int, what: str) -> FeatscaleError:
    return FeatscaleError(
        f"--by needs {size:,} {what}, and the limit is {limit:,}", "Use fewer groups or columns."
    )


def shortage(error: Exception, where: str = "") -> FeatscaleError | None:
    """The plain message, if `error` means that memory or threads ran out."""
    number = getattr(error, "errno", None)
    words = "" if number else str(error)  # With a number they may quote a file's name.
    if isinstance(error, MemoryError) or number == errno.ENOMEM or re.search(_NO_MEMORY, words):
        return FeatscaleError(
            f"{where}out of memory", "Try fewer workers with --jobs, or allow the run more memory."
        )
    return not_started("thread", where) if re.search(_NO_THREAD, words) else None


def not_started(what: str, where: str = "") -> FeatscaleError:
    return FeatscaleError(
        f"{where}the system refused to start another {what}",
        "Try fewer workers with --jobs, or raise the limit on processes (ulimit -u) or memory.",
    )


def visible(text: str) -> str:
    """Spell out control characters, so that a cell cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or _is_typography(c) else ascii(c)[1:-1] for c in text)


def _is_typography(character: str) -> bool:
    """Other widths of space, and the joiners that Persian and emoji are written with."""
    return unicodedata.category(character) == "Zs" or character in "\u200c\u200d"


def without_credentials(message: str) -> str:
    """For a message that quotes an argument as it was typed."""
    return re.sub(r"(?<=s3://|gs://)[^/\s:@]+:(?! )[^@\s\"]*@?", "", message)


def as_utf8(argument: str) -> str:
    """An argument or a path as valid text. Python hides bytes it cannot decode in surrogates."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    end = most // 3
    return text if len(text) <= most else f"{text[: most - end - 3]}...{text[-end:]}"


def quote(text: str) -> str:
    # Once cut, a URL's secret might no longer be known for one.
    return f'"{visible(shortened(without_credentials(text), 60))}"'


def listing(names: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(visible(name) if name.strip() else quote(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def either(choices: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), *choices[-1:]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
