"""Finding each row's group inside the query."""

from typing import Any

from featscale.errors import quote
from featscale.model.model import TIMESTAMP, TIMESTAMP_EDITS
from featscale.model.sql.dialects import Dialect
from featscale.model.sql.expression import Expr, Identifier, case


def key(column: str, dialect: Dialect) -> Expr:
    """A `--by` column of any type as the text that `tables.keys.canonical` gives."""
    cell = Expr("coalesce", Expr("text", Identifier(column)), "")
    ends = f"^[{dialect.spaces}]+|[{dialect.spaces}]+$"
    text = Expr("nfc", Expr("regexp_replace", cell, ends, "", "g"))
    return case(
        (Expr("matches", text, "^-?(0|[1-9][0-9]*)[.]0$"), Expr("replace", text, ".0", "")),
        (Expr("matches", text, "^-?[0-9]([.][0-9]+)?e[+][0-9][0-9]$"), _without_exponent(text)),
        (Expr("matches", text, f"^{TIMESTAMP}"), _without_zero_time(text)),
        (Expr("matches", text, "^(nan|NaN)$"), ""),
        (Expr("matches", Expr("lower", text), "^(true|false)$"), Expr("lower", text)),
        otherwise=text,
    )


def _without_zero_time(text: Expr) -> Expr:
    for pattern, replacement in TIMESTAMP_EDITS:
        text = Expr("regexp_replace", text, pattern, replacement, "g")
    return text


def _without_exponent(text: Expr) -> Expr:
    # A shared cast would be named and computed for every row, also where the key is a word.
    def number() -> Any:
        return Expr("double", text)

    whole = (number() == Expr("trunc", number())) & (abs(number()) < 2.0**63)
    return case((whole, Expr("text", Expr("bigint", number()))), otherwise=text)


def unseen(keys: list[Expr], inputs: list[Expr]) -> Expr:
    """Group 0, the ungrouped fit, for a row with no key and no value. For any other, an error."""
    named = [part for key in keys for part in (f" {quote(key.column)} = ", key)]
    problem = Expr("concat", "a row is in a group that training lacked:", *named)
    empty = Expr("is null", Expr("coalesce", *inputs))
    for key in keys:
        empty = Expr("AND", empty, Expr("=", key, ""))
    return case((empty, 0), otherwise=Expr("fail", problem))
