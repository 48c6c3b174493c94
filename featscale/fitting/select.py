"""Which columns to scale: those that the options name, and those whose values are quantities."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from featscale.errors import FeatscaleError, NothingToScaleError, quote
from featscale.fitting.codes import code_kind
from featscale.fitting.plan import Choice, Plan
from featscale.fitting.summary import by_reason
from featscale.fitting.survey import EXCLUDE_IT, Survey, survey
from featscale.scan.notation import settle
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.tables.blocks import Kind, repeated_column
from featscale.tables.source import Source
from featscale.values.marks import Ruling
from featscale.values.numbers import (
    DOUBTFUL,
    TRUTHS,
    could_be_missing,
    has_other_marks,
    looks_numeric,
    marks_option,
)
from featscale.values.units import is_sign, shared_unit, without

_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__")


@dataclass(frozen=True)
class Verdict:
    # Why the column is left alone; None if it is scaled.
    reason: str | None = None
    # What stops a fit. `inspect` shows the reason instead.
    error: FeatscaleError | None = None


@dataclass(frozen=True)
class Selection:
    source: Source
    plan: Plan
    found: Survey
    # How the numbers were read.
    ruling: Ruling
    units: dict[str, str]

    def verdict(self, name: str) -> Verdict:
        if name in self.plan.left:
            return Verdict(self.plan.left[name])
        if name in self.plan.named:
            return Verdict() if self.is_boolean(name) else self._as_numbers(name)
        return self._automatic(name)

    def choices(self) -> tuple[dict[str, Choice], dict[str, str]]:
        """The columns to scale with their chains, and the others with the reason."""
        choices, left = {}, {}
        for name in self.source.names.names:
            verdict, choice = self.verdict(name), self.plan.named.get(name, self.plan.default)
            if verdict.error:
                raise verdict.error
            if verdict.reason or choice is None:
                left[name] = verdict.reason or ""
            else:
                choices[name] = choice
        if not choices:
            raise _nothing_to_scale(self.source, left)
        return choices, left

    def is_boolean(self, name: str) -> bool:
        column = self.found.column(name)
        spelt = all(cell.strip().lower() in TRUTHS for cell in column.examples or [""])
        typed = self.source.passed_over.get(name) is Kind.BOOLEAN and column.count > 0
        return typed or (spelt and not column.count)

    def _as_numbers(self, name: str) -> Verdict:
        column, owner = self.found.column(name), self.source.location.name
        advice = "Or do not name the column." if name in self.plan.named else EXCLUDE_IT
        if error := self.found.error(name, advice, self.units.get(name, "")):
            cell = f"{quote(column.examples[0])} is not a number" if column.text else None
            return Verdict(f"{cell or 'an infinite value'}, which would stop fit", error)
        if not column.count:
            error = FeatscaleError(f"{owner}, column {quote(name)} has no values")
            return Verdict("no values", error)
        if (header := self.source.files[0].repeated.get(name)) is not None:
            return Verdict("its name appears twice", repeated_column(owner, header))
        return Verdict()

    def _automatic(self, name: str) -> Verdict:
        column = self.found.column(name)
        if not column.count and not column.text:
            return Verdict("no values")
        header = self.source.files[0].repeated.get(name, name)
        position = self.source.names.index[name]
        is_level = position < self._index_levels and not (position and column.fractional)
        if is_level or _PANDAS_INDEX.fullmatch(header):
            return Verdict("an index")
        if column.count and not column.fractional and (kind := code_kind(name, self.found)):
            return Verdict(kind)
        return self._wordy(name) if column.count < 9 * column.text else self._as_numbers(name)

    @cached_property
    def _index_levels(self) -> int:
        """pandas writes an index as unnamed columns at the left. If all are unnamed, one is."""
        names = enumerate(self.source.names.names)
        levels = next((i for i, name in names if name.strip() not in ("", f"Unnamed: {i}")), 1)
        # The header's further rows may name them.
        return min(levels, 1) if self.source.files[0].layout.subheader else levels

    def _wordy(self, name: str) -> Verdict:
        column = self.found.column(name)
        unit, first = self.units.get(name, ""), quote(column.examples[0].strip())
        examples = [without(unit, cell) for cell in column.examples]
        if all(map(has_other_marks, examples)) and not (unit and examples[0] in column.examples):
            doubtful = "," in examples[0] or re.match(DOUBTFUL, examples[0].strip())
            if doubtful and not self.source.files[0].notation.settled:
                return self._as_numbers(name)
            return Verdict(f"written like {first} (pass {marks_option(examples[0])})")
        if not unit and not column.count and (word := shared_unit(examples)):
            return Verdict(f"written like {first} (-c reads them as numbers in {word})")
        if 2 * sum(map(looks_numeric, examples)) > len(examples):
            return Verdict(f"not plain numbers, such as {first}")
        if column.count >= column.text:
            advice = " (missing? --na)" * could_be_missing(examples[0].strip())
            return Verdict(f"numbers mixed with text, such as {first}{advice}")
        return Verdict("boolean" if self.is_boolean(name) else "text")


def examine(
    scan: Scan, plan: Plan, reader: Reader, watched: tuple[str, ...] = (), exact: bool = False
) -> Selection:
    """Survey the reader's columns, in the notation that those among them to be scaled show.

    Unless `exact`, the cells of a column of text are not all counted.
    """
    wanted = {*plan.named, *plan.automatic}
    voters = [name for name in reader.columns if name in wanted]
    found, surveyed = None, None
    units: dict[str, str] = {}
    while True:
        ruling = settle(scan.source, voters, plan.named, reader, units=units)
        notations = {file.separator: file.notation for file in scan.source.files}
        if found is None or notations != surveyed:
            optional = () if exact else set(plan.automatic) - set(units)
            found, surveyed = survey(scan, reader, watched, optional), notations
        if not units and (units := _find_units(found, voters, plan)):
            found = None
            continue
        selection = Selection(scan.source, plan, found, ruling, units)
        # The first rows can pass for numbers in a column that turns out to be left alone.
        verdicts = {name: selection.verdict(name) for name in ruling.witnesses - {plan.target}}
        false = {name for name, verdict in verdicts.items() if verdict.reason and not verdict.error}
        if not false:
            return selection
        voters = [name for name in voters if name not in false]


def _find_units(found: Survey, names: Sequence[str], plan: Plan) -> dict[str, str]:
    """For the columns with hardly a plain number, and one sign or unit on their first values."""
    wordy = (name for name in names if found.column(name).text > 9 * found.column(name).count)
    units = {name: shared_unit(found.column(name).examples) for name in wordy}
    return {n: unit for n, unit in units.items() if unit and (n in plan.named or is_sign(unit))}


def select(scan: Scan, plan: Plan, watched: Collection[str], reread: bool = False) -> Selection:
    """Examine the training rows of every column that may be scaled.

    `reread` says that the source will be read again after the fit.
    """
    source, candidates = scan.source, {*plan.named, *plan.automatic}
    columns = tuple(name for name in source.names.names if name in candidates)
    if not columns:
        raise _nothing_to_scale(source, plan.left)
    reader = Reader(columns, plan.by, plan.where, weight=plan.weight)
    if reread or plan.rereads or plan.where:
        reader = scan.cached(reader)
    selection = examine(scan, plan, reader, tuple(watched))
    spelt = (name for name in plan.named if selection.found.column(name).text)
    if booleans := frozenset(filter(selection.is_boolean, spelt)):
        selection = examine(scan, plan, replace(reader, booleans=booleans), tuple(watched))

    if not selection.found.rows:
        which = "with a weight above 0" if plan.weight else "to fit on"
        raise FeatscaleError(f"{source.location.name} has no rows {which}")
    return selection


def _nothing_to_scale(source: Source, left: dict[str, str]) -> FeatscaleError:
    return NothingToScaleError(
        f"{source.location.name} has nothing to scale",
        "\n".join([*by_reason(left), "-c scales a column that would be left alone."]),
    )
