"""What differs between the databases, and the only places where names and text are quoted."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from featscale.errors import FeatscaleError, UsageError, quote

_TABLE_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


def identifier(name: str) -> str:
    if not name or "\0" in name:
        raise FeatscaleError(
            f"{quote(name)} cannot be a name in SQL",
            "Rename the column and fit again or, if it is not scaled, leave it out with -x.",
        )
    return '"' + name.replace('"', '""') + '"'


def table_parts(table: str) -> list[str]:
    """Split `schema.table`. A part that holds a dot is written in double quotes."""
    if not re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART}))*", table):
        raise UsageError(
            f"--table takes TABLE or SCHEMA.TABLE, not {quote(table)}",
            "Put a name that holds a dot in double quotes.",
        )
    parts = re.findall(_TABLE_PART, table)
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in parts]


@dataclass(frozen=True)
class Dialect:
    name: str
    # The operations that are not spelt as the same plain function in both databases.
    forms: dict[str, str]
    # Makes a finite number in Python's spelling a double, not an integer or a decimal.
    double: Callable[[str], str]
    # Equal for two names that the database takes for one.
    fold: Callable[[str], bytes]
    # What `str.strip` removes, as the inside of a regular expression's character class.
    spaces: str
    # Whether a setting can make a backslash in ordinary text an escape.
    escapes: bool

    def number(self, value: float) -> str:
        if math.isfinite(value):
            return self.double(repr(value).removesuffix(".0"))
        return f"'{repr(value).replace('inf', 'Infinity').replace('nan', 'NaN')}'::float8"

    def text(self, value: str) -> str:
        if "\0" in value:
            raise FeatscaleError(f"{quote(value)} cannot be text in SQL, because it holds a NUL")
        quoted = "'" + value.replace("'", "''") + "'"
        return "E" + quoted.replace("\\", "\\\\") if self.escapes and "\\" in value else quoted


_SHARED_FORMS = {
    "double": "CAST({0} AS float8)",
    "single": "CAST(CAST({0} AS float4) AS float8)",
    "utc": "timezone('UTC', CAST({0} AS timestamptz))",
    # Through text, because the column may be of any type.
    "seconds": "extract(epoch FROM CAST(CAST({0} AS text) AS interval))",
    "integer": "CAST({0} AS integer)",
    "bigint": "CAST({0} AS bigint)",
    "text": "CAST({0} AS text)",
    "element": "{0}[CAST({1} AS integer)]",
}

DUCKDB = Dialect(
    "DuckDB",
    _SHARED_FORMS
    | {
        "fail": "error({0})",
        "spelling": "CAST({0} AS text)",
        "list": "CAST('[{0}]' AS float8[])",
        "nfc": "nfc_normalize({0})",
        "type": "lower(typeof({0}))",
        "is text": "regexp_matches(typeof({0}), '^(VARCHAR|ENUM)')",
        "matches": "regexp_matches({0}, {1})",
        "count up to": "len([knot FOR knot IN {1} IF knot <= {0}])",
    },
    double=lambda digits: digits if "e" in digits else f"{digits}e0",
    fold=lambda name: name.encode().lower(),
    spaces=r"\s\v\x1c-\x1f\x85\pZ",
    escapes=False,
)

POSTGRES = Dialect(
    "PostgreSQL",
    _SHARED_FORMS
    | {
        # A plain query cannot raise an error, but a failed cast shows its text.
        "fail": "CAST({0} AS float8)",
        # A cast would spell dates by the DateStyle setting. JSON always has ISO 8601.
        "spelling": "(to_json({0}) #>> '{{}}')",
        "list": "CAST('{{{0}}}' AS float8[])",
        "nfc": "normalize({0}, NFC)",
        "type": "CAST(pg_typeof({0}) AS text)",
        # By its category, because an enum or a domain can have any name.
        "is text": "(pg_typeof({0}) IN (SELECT oid FROM pg_type WHERE typcategory IN ('S', 'E')))",
        "matches": "({0} ~ {1})",
        "count up to": "width_bucket({0}, {1})",
    },
    double=lambda digits: f"{digits}::float8",
    fold=lambda name: name.encode()[:63],
    spaces=r"\s\x1c-\x1f\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000",
    escapes=True,
)

DIALECTS = {"duckdb": DUCKDB, "postgres": POSTGRES}
