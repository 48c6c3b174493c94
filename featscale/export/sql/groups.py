"""Finding each row's group inside the query."""

import re
from typing import Any

from featscale.errors import quote
from featscale.export.expression import Expr, Identifier, case
from featscale.export.sql.dialects import Dialect
from featscale.values import keys as rules
from featscale.values.numbers import MISSING

# Short enough that no database finds it out of range.
_NUMBER = "^[+-]?([0-9]{1,99}[.]?[0-9]{0,99}|[.][0-9]{1,99})([eE][+-]?[0-9]{1,2})?$"
_VERY_LONG = re.compile("-?[0-9]{19,99}")
# As pandas writes one. Neither database has nanoseconds.
_DURATION = re.compile(r"(-?\d+) days \+?(\d\d):(\d\d):(\d\d)(?:\.(\d{6}))?")


def key(column: str, dialect: Dialect) -> Expr:
    """A `--by` column of any type as the text that `values.keys.canonical` gives."""
    cell = Expr("coalesce", Expr("spelling", Identifier(column)), "")
    ends = f"^[{dialect.spaces}]+|[{dialect.spaces}]+$"
    text = Expr("nfc", Expr("regexp_replace", cell, ends, "", "g"))
    return case(
        (Expr("matches", text, rules.WHOLE), Expr("replace", text, ".0", "")),
        (Expr("matches", text, rules.LARGE), _without_exponent(text)),
        (Expr("matches", text, f"^{rules.TIMESTAMP}"), _without_zero_time(text)),
        (Expr("matches", text, "^(nan|NaN)$"), ""),
        (Expr("matches", Expr("lower", text), "^(true|false)$"), Expr("lower", text)),
        otherwise=text,
    )


def _without_zero_time(text: Expr) -> Expr:
    for pattern, replacement in rules.TIMESTAMP_EDITS:
        text = Expr("regexp_replace", text, pattern, replacement, "g")
    return text


def _without_exponent(text: Expr) -> Expr:
    # A shared cast would be named and computed for every row, also where the key is a word.
    def number() -> Any:
        return Expr("double", text)

    whole = (number() == Expr("trunc", number())) & (abs(number()) < 2.0**63)
    return case((whole, Expr("text", Expr("bigint", number()))), otherwise=text)


def _durations(known: rules.Spellings) -> dict[str, int]:
    """The keys that are durations, in microseconds."""
    found = {}
    for match in filter(None, map(_DURATION.fullmatch, known.known)):
        days, hours, minutes, seconds, micros = map(int, match.groups("0"))
        found[match[0]] = (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 10**6 + micros
    return found


def _meanings(known: rules.Spellings) -> dict[rules.Meaning, str]:
    """With keys such as 1e+20, which Python spells in full and SQL has no integers for."""
    long = sorted(filter(_VERY_LONG.fullmatch, known.known))
    vast = {float(key): key for key in long if 2**63 <= abs(float(key)) == abs(int(key))}
    return known.by_meaning | vast


def meaning(key: Expr, known: rules.Spellings) -> Expr | None:
    """What a key is looked up by in `spellings`. None if no known key has another spelling."""
    meant = _meaning_of_text(key, known) if _meanings(known) else None
    if not _durations(known):
        return meant
    cell = Identifier(key.column)
    micros = Expr("concat", "@", Expr("bigint", Expr("seconds", cell) * 1e6))
    return case((Expr("=", Expr("type", cell), "interval"), micros), otherwise=meant)


def _meaning_of_text(key: Expr, known: rules.Spellings) -> Expr:
    """As in `Spellings.find`."""

    def matches(pattern: str) -> Any:
        return Expr("matches", key, pattern)

    markers = (marker.replace("\\", "\\\\").replace("?", "[?]") for marker in sorted(MISSING))
    missing = f"^({'|'.join(markers)})$"
    meant = case(
        (matches(missing), ""),
        (matches(rules.ZONED), _without_zero_time(Expr("spelling", Expr("utc", key)))),
        (matches(rules.CLOCK), _without_zero_time(key)),
        (matches(_NUMBER) & ~matches(rules.LONG), Expr("text", Expr("double", key))),
        otherwise=key,
    )
    if known.typed:
        return Expr("concat", "=", meant)
    written: Any = Expr("is text", Identifier(key.column))
    code = matches(rules.CODE) | (matches(missing) & ~matches("^$"))
    return case((~written, Expr("concat", "=", meant)), (~code, Expr("concat", "~", meant)))


def spellings(known: rules.Spellings, dialect: Dialect) -> list[str]:
    """Rows of a meaning and its key.

    After = it holds for a typed number, after ~ for text, and after @ for an interval.
    """
    rows = [f"('@{n}', {dialect.text(key)})" for key, n in sorted(_durations(known).items())]
    for meant, key in _meanings(known).items():
        text = (
            dialect.text(meant)
            if isinstance(meant, str)
            else f"CAST({dialect.number(meant)} AS text)"
        )
        for sign in "=" if known.typed or rules.is_code(key) else "=~":
            rows.append(f"('{sign}' || {text}, {dialect.text(key)})")
    return rows


def unseen(keys: list[Expr], inputs: list[Expr]) -> Expr:
    """Group 0, the ungrouped fit, for a row with no key and no value. For any other, an error."""
    named = [part for key in keys for part in (f" {quote(key.column)} = ", key)]
    problem = Expr("concat", "a row is in a group that training lacked:", *named)
    empty = Expr("isnan", Expr("coalesce", *inputs))
    for key in keys:
        empty = Expr("AND", empty, Expr("=", key, ""))
    return case((empty, 0), otherwise=Expr("fail", problem))
