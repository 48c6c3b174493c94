"""Columns of integers that are no quantities, as their names or their values show."""

import re

import numpy as np

from featscale.fitting.survey import Survey
from featscale.names import words

_IDENTIFIERS = {"id", "uid", "uuid", "guid"}
_COUNTERS = {"no", "nr", "num", "number", "row", "rownum", "rownumber", "sno", "index", "idx"}
# What readr, Spark, DuckDB and pandas call an unnamed index.
_COUNTER = re.compile(r"\s*#\s*|\.\.\.1|_c0|column0+|level_0")
# `population_per_zip` and `minutes_on_phone` are quantities.
_ADDRESS = re.compile(
    r"\b(?<!per )(?<!by )(?<!on )(?<!in )"
    r"(zip|(zip|post|postal) ?code|(tele|cell)?phone( ?(number|num|no))?)$"
)
# Fewer distinct integers than this lie close together by chance.
_FEWEST_DENSE = 20


def code_kind(name: str, found: Survey) -> str | None:
    """The reason to leave a column of integers alone, if there is one."""
    column, spelt = found.column(name), words(name)
    if _IDENTIFIERS.intersection(spelt[:1] + spelt[-1:]):
        return "an identifier"
    if column.zero_padded:
        return "codes with leading zeros"
    if column.huge:
        return "integers beyond 2^53"
    if not column.text and column.min >= 0 and column.max <= 1:
        return "only 0 and 1"
    if _ADDRESS.search(" ".join(spelt)):
        return "postal codes or phone numbers"
    if column.dates == column.count:
        return "dates written as YYYYMMDD"
    may_count = _COUNTERS.intersection(spelt[-1:]) or "id" in spelt or _COUNTER.fullmatch(name)
    if may_count and _counts_rows(name, found):
        return "row numbers"
    return None


def _counts_rows(name: str, found: Survey) -> bool:
    """1, 2, 3… in any order, or what a split into training and test rows has left of them."""
    column = found.column(name)
    span = column.max - column.min + 1
    whole = span == column.count and column.min in (0, 1)
    if not (whole or _FEWEST_DENSE <= column.count <= span <= 2 * column.count):
        return False
    sample = found.training([name]).sample
    assert sample is not None
    values = sample[~np.isnan(sample)]
    return len(np.unique(values)) == len(values)
