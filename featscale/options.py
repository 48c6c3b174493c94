"""Every option of a job, declared and checked once.

The command line is generated from these fields, and each layer is handed only the group it uses.
"""

import codecs
import re
from collections.abc import Hashable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, cast, get_args, get_origin

from featscale.errors import UsageError, quote

OutOfRange = Literal["keep", "clip", "drop", "error"]
Unseen = Literal["error", "global"]


_DATE_FORMAT = re.compile(r"(?=.*%[Yy])(?!.*(%\w).*\1)([^%]|%[aAbBdfHIjmMpSyY%])*(%z)?")


def option(default: Any, flags: str, metavar: str | None, help: str, **limits: int) -> Any:
    return field(
        default=default,
        metadata={"flags": flags.split(), "metavar": metavar, "help": help, **limits},
    )


@cache
def _rules(group: Any) -> list[tuple[str, tuple[Any, ...], Any]]:
    """The fields that have choices or limits."""
    rules = []
    for each in fields(group):
        kinds = (each.type, *get_args(each.type))
        choices = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), ())
        if choices or "min" in each.metadata:
            rules.append((each.name, choices, each))
    return rules


class Options:
    """A group of options. The choices and limits that its fields declare hold in Python too."""

    def __post_init__(self) -> None:
        for name, choices, declared in _rules(cast(Hashable, type(self))):
            value = getattr(self, name)
            if value == declared.default or value in choices:
                continue
            if choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}")
            low, high = declared.metadata["min"], declared.metadata.get("max", float("inf"))
            whole = declared.type is not float
            if (
                not isinstance(value, Integral if whole else Real)
                or not low <= float(value) <= high
            ):
                limits = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
                raise UsageError(f"{name} must be {limits}{', and a whole number' * whole}")


@dataclass(frozen=True)
class Columns(Options):
    """Which columns to scale."""

    columns: Sequence[str] = option(
        (), "-c --columns", "COLS", "Scale exactly these: names, globs (px_*), ranges (age:salary)."
    )
    exclude: Sequence[str] = option((), "-x --exclude", "COLS", "Leave these alone.")
    target: str | None = option(
        None, "-t --target", "COLUMN", "The label: left alone unless -s names it.", once=True
    )


@dataclass(frozen=True, kw_only=True)
class Filter(Options):
    """Which rows to use."""

    where: Sequence[str] = option(
        (),
        "--where",
        "CONDITION",
        "Use these rows only: split=train, 'fold!=3', 'date<2024-01-01'.",
    )
    date_format: str | None = option(
        None, "--date-format", "FORMAT", "How the dates of such a condition are written: %d/%m/%Y."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (form := self.date_format) is not None and not _DATE_FORMAT.fullmatch(form):
            raise UsageError(
                f"--date-format takes a strptime format with a year, not {quote(form)}",
                "For example: %d/%m/%Y. Each field stands once. An offset, %z, must come last, and "
                "a zone's name is written out.",
            )


@dataclass(frozen=True)
class Recipe(Filter, Columns):
    """What to fit."""

    method: str = option(
        "standard",
        "-m --method",
        "CHAIN",
        "The chain for the selected columns. Default: standard.",
        once=True,
    )
    scale: Sequence[str] = option(
        (), "-s --scale", "COLS=CHAIN", "A chain for these columns; the others still get -m."
    )
    shared: Sequence[str] = option(
        (), "--shared", "COLS", "Fit these columns as one pool, so that they stay comparable."
    )
    weight: str | None = option(
        None,
        "--weight",
        "COLUMN",
        "Row weights, for the steps that rest on mean and std.",
        once=True,
    )
    by: Sequence[str] = option((), "--by", "COLS", "Separate parameters for each group.")
    force: bool = option(False, "--force", None, "Fit on files named test, val or holdout anyway.")

    @property
    def reads_keys(self) -> bool:
        return bool(self.by or self.where)


@dataclass(frozen=True)
class Reading(Options):
    """How to read a CSV file. Whatever is left unset is detected."""

    delimiter: str | None = option(
        None, "--delimiter", "CHAR", "The separator; also tab, or space for runs of both."
    )
    decimal: str | None = option(None, "--decimal", "CHAR", "The decimal mark: . or ,")
    thousands: str | None = option(None, "--thousands", "CHAR", "The mark between digit groups.")
    encoding: str | None = option(None, "--encoding", "NAME", "The text encoding.")
    header: int | None = option(None, "--header", "LINE", "The line with the column names.", min=1)
    header_rows: int | None = option(
        None,
        "--header-rows",
        "N",
        "The header is N rows tall; the first has the names.",
        min=1,
        max=100,
    )
    no_header: bool = option(False, "--no-header", None, "No header: columns are c1, c2, ...")
    skip_footer: int | None = option(None, "--skip-footer", "N", "Drop the last N rows.", min=0)
    na: Sequence[str] = option((), "--na", "TOKEN", "One more spelling of a missing value.")

    def __post_init__(self) -> None:
        # Python callers bring pandas' habits, such as header="infer" and header=[0, 1].
        for name in ("header", "header_rows", "skip_footer"):
            value = getattr(self, name)
            if value is True or not isinstance(value, Integral | None):
                raise UsageError(f"{name} must be a whole number, not {value!r}")
        for name in ("delimiter", "decimal", "thousands", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise UsageError(f"{name} must be text, not {value!r}")
        super().__post_init__()
        spelt = {"tab": "\t", "\\t": "\t", "space": " "}
        for name in ("delimiter", "thousands"):
            mark = spelt.get(getattr(self, name), getattr(self, name))
            object.__setattr__(self, name, mark)
            if mark is not None and (len(mark) != 1 or mark.isalnum() or mark in '"\r\n\0+-'):
                raise UsageError(f"--{name} takes one punctuation character, not {quote(mark)}")
        if self.delimiter is not None and (not self.delimiter.isascii() or self.delimiter in ".[]"):
            raise UsageError(f"{quote(self.delimiter)} cannot be the delimiter")
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"--decimal takes . or , and not {quote(str(self.decimal))}")
        if self.decimal is not None and self.decimal == self.thousands:
            raise UsageError("--decimal and --thousands cannot be the same mark")
        if self.no_header and (self.header or self.header_rows):
            given = "--header" if self.header else "--header-rows"
            raise UsageError(f"{given} and --no-header contradict each other")
        try:
            codecs.lookup(self.encoding or "utf-8")
            "a".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise UsageError(f"unknown encoding {quote(str(self.encoding))}") from None


@dataclass(frozen=True)
class Policy(Options):
    """What to do with values and groups that training never saw."""

    out_of_range: OutOfRange = option(
        "keep", "--out-of-range", None, "For values outside the training minimum and maximum."
    )
    unseen: Unseen = option(
        "error", "--unseen", None, "For a group that training lacked; global is the ungrouped fit."
    )


@dataclass(frozen=True)
class Undoing(Options):
    """Which columns to map back."""

    columns: Sequence[str] = option((), "-c --columns", "COLS", "Only these fitted columns.")
    map: Sequence[str] = option(
        (),
        "--map",
        "FILE_COLUMN=FITTED_COLUMN",
        "Treat a column, such as predictions, as a fitted one.",
    )
    unseen: Unseen = option("error", "--unseen", None, "As in transform.")


@dataclass(frozen=True)
class Writing(Options):
    """Where the scaled data goes, and in what form."""

    output: str = option("-", "-o --output", "OUT", "Where the data goes; - is stdout.")
    format: str | None = option(
        None, "--format", None, "The output's format, where its name does not tell."
    )
    dtype: Literal["float64", "float32"] = option(
        "float64", "--dtype", None, "The type of the scaled values."
    )
    digits: int | None = option(None, "--digits", "N", "Significant digits to keep.", min=1, max=17)
    suffix: str | None = option(
        None, "--suffix", "S", "Add the scaled columns as NAME + S and keep the originals."
    )


@dataclass(frozen=True)
class Thresholds(Options):
    """What `check` lets pass."""

    max_drift: float = option(
        0.1,
        "--max-drift",
        "D",
        "The largest Kolmogorov-Smirnov distance that passes.",
        min=0,
        max=1,
    )
    max_missing_increase: float = option(
        0.05,
        "--max-missing-increase",
        "SHARE",
        "The largest rise in the missing share that passes.",
        min=0,
        max=1,
    )


@dataclass(frozen=True)
class Comparing(Filter):
    """The problem that `compare` poses."""

    target: str = option(MISSING, "-t --target", "COLUMN", "The column to predict.")
    task: Literal["classify", "regress"] | None = option(
        None, "--task", None, "Default: decided from the target's values."
    )
    columns: Sequence[str] = option((), "-c --columns", "COLS", "Use exactly these features.")
    exclude: Sequence[str] = option((), "-x --exclude", "COLS", "Leave these out.")
    max_rows: int = option(2000, "--max-rows", "N", "Sample a larger input down to this.", min=10)


@dataclass(frozen=True)
class Exporting(Options):
    """What `export` writes."""

    to: Literal["sql", "python", "onnx"] | None = option(
        None, "--to", None, "Default: by the extension of OUT (.py, .onnx), or else sql."
    )
    inverse: bool = option(False, "--inverse", None, "Map scaled values back, as inverse does.")
    dialect: Literal["duckdb", "postgres"] = option(
        "duckdb", "--dialect", None, "For SQL: the database."
    )
    table: str = option(
        "data", "--table", "T", "For SQL: the table to read, TABLE or SCHEMA.TABLE."
    )
    exclude: Sequence[str] = option(
        (), "-x --exclude", "COLS", "Columns that the data lacks, like the target."
    )
    unseen: Unseen = option("error", "--unseen", None, "As in transform.")
    output: str = option("-", "-o --output", "OUT", "Where it goes; - is stdout.")


@dataclass(frozen=True)
class Running(Options):
    """Where the work is done."""

    jobs: int | None = option(
        None, "-j --jobs", "N", "Workers. Default: one per core that is ours to use.", min=1
    )
    scheduler: str | None = option(
        None, "--scheduler", "ADDRESS", "Run on this Dask cluster (extra dask)."
    )
    quiet: bool = option(False, "-q --quiet", None, "No notes and no progress bar.")
