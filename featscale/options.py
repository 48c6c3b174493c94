"""Every option that more than one command takes, declared once.

The command line is generated from these fields, and each layer is handed only the group it uses.
"""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from featscale.errors import UsageError, quote

OutOfRange = Literal["keep", "clip", "drop", "error"]
Unseen = Literal["error", "global"]
_OTHER_FORMATS = (".xls", ".xlsx", ".ods", ".jsonl", ".feather", ".arrow", ".orc", ".npy", ".zip")


def option(default: Any, flags: str, metavar: str | None, help: str, **limits: int) -> Any:
    return field(
        default=default,
        metadata={"flags": flags.split(), "metavar": metavar, "help": help, **limits},
    )


@dataclass(frozen=True)
class Selection:
    """Which columns to scale."""

    columns: Sequence[str] = option(
        (), "-c --columns", "COLS", "Scale exactly these: names, globs (px_*), ranges (age:salary)."
    )
    exclude: Sequence[str] = option((), "-x --exclude", "COLS", "Leave these alone.")
    target: str | None = option(
        None, "-t --target", "COLUMN", "The label: left alone unless -s names it.", once=True
    )


@dataclass(frozen=True)
class Recipe(Selection):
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
    where: Sequence[str] = option(
        (), "--where", "COLUMN=VALUE", "Fit on these rows only; != leaves rows out."
    )
    by: Sequence[str] = option((), "--by", "COLS", "Separate parameters for each group.")
    force: bool = option(False, "--force", None, "Fit on files named test, val or holdout anyway.")

    @property
    def reads_keys(self) -> bool:
        return bool(self.by or self.where)


@dataclass(frozen=True)
class Reading:
    """How to read a CSV file. Whatever is left unset is detected."""

    delimiter: str | None = option(None, "--delimiter", "CHAR", "The separator; also tab or space.")
    decimal: str | None = option(None, "--decimal", "CHAR", "The decimal mark: . or ,")
    thousands: str | None = option(None, "--thousands", "CHAR", "The mark between digit groups.")
    encoding: str | None = option(None, "--encoding", "NAME", "The text encoding.")
    header: int | None = option(None, "--header", "LINE", "The line with the column names.", min=1)
    no_header: bool = option(False, "--no-header", None, "No header: columns are c1, c2, ...")
    skip_footer: int | None = option(None, "--skip-footer", "N", "Drop the last N rows.", min=0)
    na: Sequence[str] = option((), "--na", "TOKEN", "One more spelling of a missing value.")

    def __post_init__(self) -> None:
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
        if self.header is not None and self.no_header:
            raise UsageError("--header and --no-header contradict each other")
        try:
            codecs.lookup(self.encoding or "utf-8")
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UsageError(f"unknown encoding {quote(str(self.encoding))}") from None


@dataclass(frozen=True)
class Policy:
    """What to do with values and groups that training never saw."""

    out_of_range: OutOfRange = option(
        "keep", "--out-of-range", None, "For values outside the training minimum and maximum."
    )
    unseen: Unseen = option(
        "error", "--unseen", None, "For a group that training lacked; global is the ungrouped fit."
    )

    def __post_init__(self) -> None:
        for name, choices in (("out_of_range", OutOfRange), ("unseen", Unseen)):
            if getattr(self, name) not in get_args(choices):
                raise UsageError(f"{name} must be one of {', '.join(get_args(choices))}")


@dataclass(frozen=True)
class Writing:
    """Where the scaled data goes, and in what form."""

    output: str = option("-", "-o --output", "OUT", "Where the data goes; - is stdout.")
    format: Literal["csv", "parquet"] | None = option(
        None, "--format", None, "The output's format, where its name does not tell."
    )
    dtype: Literal["float64", "float32"] = option(
        "float64", "--dtype", None, "The type of the scaled values."
    )
    digits: int | None = option(None, "--digits", "N", "Significant digits to keep.", min=1, max=17)
    suffix: str | None = option(
        None, "--suffix", "S", "Add the scaled columns as NAME + S and keep the originals."
    )

    def __post_init__(self) -> None:
        if self.output.lower().endswith(".json"):
            raise UsageError(
                f"-o is where the data goes, and {quote(self.output)} looks like a sidecar",
                "Name the sidecar with -p.",
            )
        if self.output.lower().endswith(_OTHER_FORMATS):
            raise UsageError(f"{quote(self.output)} names a format other than CSV and Parquet")


@dataclass(frozen=True)
class Running:
    """Where the work is done."""

    jobs: int | None = option(None, "-j --jobs", "N", "Workers. Default: one per core.", min=1)
    scheduler: str | None = option(
        None, "--scheduler", "ADDRESS", "Run on this Dask cluster (extra dask)."
    )
    quiet: bool = option(False, "-q --quiet", None, "No notes and no progress bar.")

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError("jobs must be at least 1", "Leave it out to use every core.")
