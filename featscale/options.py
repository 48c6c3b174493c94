"""Every option of a job, declared and checked once.

The command line is generated from these fields, and each layer is handed only the group it uses.
In a help text, {} stands for the choices.
"""

import codecs
import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, cast, get_args, get_origin

from featscale.errors import UsageError, either, quote

OutOfRange = Literal["keep", "clip", "drop", "error"]
Unseen = Literal["error", "global"]

_UNSEEN = "For a group that training lacked: {}, which is the ungrouped fit."
_DATE_FORMAT = re.compile(r"(?=.*%[Yy])(?!.*(%\w).*\1)([^%]|%[aAbBdfHIjmMpSyY%])*(%z)?")
_DATE_NEEDS = {"d": "mbB", "M": "HI", "S": "M", "I": "p", "p": "I"}


def option(default: Any, flags: str, metavar: str | None, help: str, **limits: int) -> Any:
    return field(
        default=default,
        metadata={"flags": flags.split(), "metavar": metavar, "help": help, **limits},
    )


def kinds_of(declared: Field[Any]) -> tuple[Any, ...]:
    """Its type, and the members of that if it is a union."""
    return declared.type, *get_args(declared.type)


def choices_of(declared: Field[Any]) -> tuple[str, ...]:
    return next((get_args(k) for k in kinds_of(declared) if get_origin(k) is Literal), ())


@cache
def _ruled(group: Any) -> list[tuple[Field[Any], tuple[str, ...]]]:
    """The fields that have choices or limits."""
    every = ((each, choices_of(each)) for each in fields(group))
    return [(each, choices) for each, choices in every if choices or "min" in each.metadata]


def _wanted(declared: Field[Any], value: Any) -> str | None:
    """The kind of number that the option takes, unless `value` is one."""
    low, high = declared.metadata["min"], declared.metadata.get("max", math.inf)
    whole = int in kinds_of(declared)
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and low <= value <= high:
        return None
    limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return f"a {'whole ' * whole}number {limits}"


class FromFile(str):
    """Columns as a config file names them. It gives way where the command line names them too."""

    def __str__(self) -> str:
        return self


class Options:
    """A group of options. The choices and limits that its fields declare are checked here."""

    def __post_init__(self) -> None:
        for declared, choices in _ruled(cast(Hashable, type(self))):
            value = getattr(self, declared.name)
            if value == declared.default or value in choices:
                continue
            if wanted := either(choices) if choices else _wanted(declared, value):
                flag = declared.metadata["flags"][-1]
                raise UsageError(f"{flag} takes {wanted}, not {quote(str(value))}")


@dataclass(frozen=True)
class Columns(Options):
    """Which columns to scale."""

    columns: Sequence[str] = option(
        (), "-c --columns", "COLS", "Exactly these columns: age,px_*,first:last."
    )
    exclude: Sequence[str] = option((), "-x --exclude", "COLS", "Leave these alone.")
    target: str | None = option(
        None, "-t --target", "COLUMN", "The label, which is not scaled by default.", once=True
    )


@dataclass(frozen=True, kw_only=True)
class Filter(Options):
    """Which rows to use."""

    where: Sequence[str] = option(
        (),
        "--where",
        "TEST",
        "Only these rows: split=train, 'day<2024-01-01'.",
    )
    date_format: str | None = option(
        None, "--date-format", "FORMAT", "How such dates are written, as in %d/%m/%Y."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (form := self.date_format) is None:
            return
        if not _DATE_FORMAT.fullmatch(form):
            raise UsageError(
                f"--date-format cannot use {quote(form)}",
                "It needs a year, as in %d/%m/%Y, and takes each of these once: "
                "%Y %y %m %b %B %d %j %a %A %H %I %p %M %S %f\n"
                "An offset, %z, must come last, and a zone's name is written out.",
            )
        # With %M for %m, every date would fall in January, and so pass for an earlier one.
        used = set(re.findall("%(.)", form))
        for letter, needed in _DATE_NEEDS.items():
            if letter in used and used.isdisjoint(needed):
                raise UsageError(
                    f"--date-format has %{letter} without {either([f'%{n}' for n in needed])}",
                    "%m is the month, and %M the minute. %I is the hour that goes with %p.",
                )


@dataclass(frozen=True)
class Recipe(Filter, Columns):
    """What to fit."""

    method: str = option(
        "standard",
        "-m --method",
        "CHAIN",
        "A step, or several joined by +, as in log1p+standard.",
        once=True,
    )
    scale: Sequence[str] = option(
        (), "-s --scale", "COLS=CHAIN", "A chain of their own for these columns."
    )
    shared: Sequence[str] = option(
        (), "--shared", "COLS", "One scale for these, so they stay comparable."
    )
    weight: str | None = option(
        None,
        "--weight",
        "COLUMN",
        "Row weights for the mean and the spread.",
        once=True,
    )
    by: Sequence[str] = option((), "--by", "COLS", "Separate parameters for each group.")
    force: bool = option(False, "--force", None, "Fit even on data that looks held out.")

    @property
    def reads_keys(self) -> bool:
        return bool(self.by or self.where)


@dataclass(frozen=True)
class Reading(Options):
    """How to read a CSV file. Whatever is left unset is detected."""

    delimiter: str | None = option(
        None, "--delimiter", "CHAR", "The separator: a character, tab or space."
    )
    decimal: str | None = option(None, "--decimal", "CHAR", "The decimal mark: . or ,")
    thousands: str | None = option(None, "--thousands", "CHAR", "The mark between digit groups.")
    encoding: str | None = option(None, "--encoding", "NAME", "The text encoding.")
    header: int | None = option(None, "--header", "LINE", "The line with the column names.", min=1)
    header_rows: int | None = option(
        None,
        "--header-rows",
        "N",
        "The header is N rows tall, with the names on top.",
        min=1,
        max=100,
    )
    no_header: bool = option(False, "--no-header", None, "No header: columns are c1, c2, ...")
    skip_footer: int | None = option(None, "--skip-footer", "N", "Drop the last N rows.", min=0)
    na: Sequence[str] = option((), "--na", "TOKEN", "One more spelling of a missing value.")

    def __post_init__(self) -> None:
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
        "keep", "--out-of-range", "WHAT", "For values outside the training range: {}."
    )
    unseen: Unseen = option("error", "--unseen", "WHAT", _UNSEEN)


@dataclass(frozen=True)
class Undoing(Options):
    """Which columns to map back."""

    columns: Sequence[str] = option((), "-c --columns", "COLS", "Only these fitted columns.")
    map: Sequence[str] = option(
        (),
        "--map",
        "COLUMN=FITTED",
        "Treat a column, such as predictions, as a fitted one.",
    )
    unseen: Unseen = option("error", "--unseen", "WHAT", _UNSEEN)


@dataclass(frozen=True)
class Writing(Options):
    """Where the scaled data goes, and in what form."""

    output: str = option("-", "-o --output", "OUT", "Where the data goes. Default: stdout.")
    format: str | None = option(
        None, "--format", "KIND", "Where the name of OUT does not tell: {}."
    )
    dtype: Literal["float64", "float32"] = option(
        "float64", "--dtype", "TYPE", "The type of the scaled values: {}."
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
        "The largest drift that passes, from 0 (alike) to 1 (no overlap).",
        min=0,
        max=1,
    )
    max_missing_increase: float = option(
        0.05,
        "--max-missing-increase",
        "P",
        "The largest rise in the missing share that passes.",
        min=0,
        max=1,
    )


@dataclass(frozen=True)
class Checked(Options):
    """Which columns `check` tests."""

    columns: Sequence[str] = option((), "-c --columns", "COLS", "Check only these.")
    exclude: Sequence[str] = option(
        (), "-x --exclude", "COLS", "Do not check these; they may be absent."
    )


@dataclass(frozen=True)
class Diffing(Options):
    """What `diff` lets pass."""

    max_shift: float | None = option(
        None,
        "--max-shift",
        "S",
        "Exit with 3 if a scaled value can move by more than S standard deviations, or if a "
        "column or a method has changed.",
        min=0,
    )


@dataclass(frozen=True)
class Showing(Options):
    """The form of a report."""

    json: bool = option(False, "--json", None, "Print JSON, with every digit.")
    markdown: bool = option(False, "--markdown", None, "Print Markdown, as for a pull request.")

    def __post_init__(self) -> None:
        if self.json and self.markdown:
            raise UsageError("--json and --markdown contradict each other")


@dataclass(frozen=True)
class Comparing(Filter):
    """The problem that `compare` poses."""

    target: str = option(MISSING, "-t --target", "COLUMN", "The column to predict.")
    task: Literal["classify", "regress"] | None = option(
        None, "--task", "TASK", "Either {}. Default: by the target's values."
    )
    columns: Sequence[str] = option((), "-c --columns", "COLS", "Use exactly these features.")
    exclude: Sequence[str] = option((), "-x --exclude", "COLS", "Leave these out.")
    method: Sequence[str] = option(
        (),
        "-m --method",
        "CHAIN",
        "A candidate; repeat it for more. Default: standard, minmax, robust, yeojohnson, quantile "
        "and auto.",
    )
    metric: str | None = option(
        None,
        "--metric",
        "NAME",
        "A scikit-learn scorer, such as roc_auc or f1. Default: accuracy, or r2 for a quantity.",
    )
    max_rows: int = option(2000, "--max-rows", "N", "Sample a larger input down to this.", min=10)


@dataclass(frozen=True)
class Exporting(Options):
    """What `export` writes."""

    to: Literal["sql", "python", "onnx"] | None = option(
        None, "--to", "KIND", "One of {}. Default: by the extension of OUT, or else sql."
    )
    inverse: bool = option(False, "--inverse", None, "Map scaled values back, as inverse does.")
    dialect: Literal["duckdb", "postgres"] = option(
        "duckdb", "--dialect", "NAME", "For SQL, the database: {}."
    )
    table: str = option("data", "--table", "T", "For SQL, the table to read: T or SCHEMA.T.")
    exclude: Sequence[str] = option(
        (), "-x --exclude", "COLS", "Columns that the data lacks, like the target."
    )
    unseen: Unseen = option("error", "--unseen", "WHAT", _UNSEEN)
    output: str = option("-", "-o --output", "OUT", "Where it goes. Default: stdout.")


@dataclass(frozen=True)
class Running(Options):
    """Where the work is done."""

    jobs: int | None = option(None, "-j --jobs", "N", "Workers. Default: one for each core.", min=1)
    scheduler: str | None = option(
        None, "--scheduler", "ADDRESS", "Run on this Dask cluster (extra dask)."
    )
    quiet: bool = option(False, "-q --quiet", None, "No notes and no progress bar.")
