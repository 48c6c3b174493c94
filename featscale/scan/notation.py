"""Settling, once for a source, how its cells are read."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from featscale.errors import FeatscaleError
from featscale.model.model import Origin
from featscale.options import Filter
from featscale.scan.reader import Reader
from featscale.tables.blocks import File, text_columns
from featscale.tables.source import Source
from featscale.tables.where import Notations, Weight, Where
from featscale.values.marks import Case, Evidence, Marks, Ruling, notation_of, spelt_out, told
from featscale.values.numbers import MISSING, OTHER_MARK, Notation
from featscale.values.units import shared_unit

# How many cells are looked at: first a few, and more if those settle nothing.
_FEW_CELLS, _MANY_CELLS = 4_000, 100_000
_FEWEST_ROWS = 8
_EVERY_ROW = Reader(())


def settle(
    source: Source,
    columns: Sequence[str],
    named: Collection[str],
    rows: Reader = _EVERY_ROW,
    origin: Origin | None = None,
    units: Mapping[str, str] | None = None,
) -> Ruling:
    """Give each file its notation, judged by `columns` in the first rows that `rows` trains on.

    Those that are not `named` have a say only if they hold numbers. `origin` is a sidecar's.
    Without one, `units` are the signs or units that some of the columns have.
    """
    rulings = {}
    for separator, files in _by_separator(source).items():
        ruling, notation, wordy = _settled(source, files, columns, named, rows, origin, units)
        for file in files:
            file.notation, file.wordy = notation, wordy
        _cast_doubt(rows, separator, notation)
        rulings[separator] = ruling
    return replace(
        rulings[remembered(source).separator],
        witnesses=frozenset().union(*(each.witnesses for each in rulings.values())),
        note="; ".join(each.note for each in rulings.values() if each.note) or None,
    )


def remembered(source: Source) -> File:
    """The file whose layout and marks a sidecar keeps. Decimal points need no remembering."""
    return next((file for file in source.files if file.notation.decimal == ","), source.files[0])


def where_of(options: Filter, source: Source) -> Where | None:
    where = Where.parse(options, source.names)
    for name, limits in where.ranges.items():
        limits.notations.update(_alone(source, [] if limits.of_instants else [name]))
    return where if options.where else None


def weight_of(column: str, source: Source, where: Where | None) -> Weight:
    return Weight(column, _alone(source, [column], Reader((), where=where)))


def _alone(source: Source, columns: list[str], rows: Reader = _EVERY_ROW) -> Notations:
    """A column that chooses the training rows is read before they can settle anything."""
    stored = [name for name in columns if name in source.files[0].names]
    written = text_columns(source.files, stored)
    tops = zip(written, first_cells(source.files, written, rows, _FEW_CELLS // 100), strict=True)
    units = {name: unit for name, top in tops if (unit := shared_unit(set(top) - MISSING))}
    notations = {}
    for separator, files in _by_separator(source).items():
        _, notations[separator], _ = _settled(source, files, stored, stored, rows, None, units)
        _cast_doubt(rows, separator, notations[separator])
    return notations


def _by_separator(source: Source) -> dict[str, list[File]]:
    alike: dict[str, list[File]] = {}
    for file in source.files:
        alike.setdefault(file.separator, []).append(file)
    return alike


def _cast_doubt(rows: Reader, separator: str, notation: Notation) -> None:
    """Beside decimal commas, the 1.500 that a condition took for 1.5 is in doubt."""
    for own in rows.notations:
        if separator in own and notation.settled and own[separator].decimal != notation.decimal:
            own[separator] = replace(own[separator], wary=True)


def _settled(
    source: Source,
    files: list[File],
    columns: Sequence[str],
    named: Collection[str],
    rows: Reader,
    origin: Origin | None,
    units: Mapping[str, str] | None,
) -> tuple[Ruling, Notation, frozenset[str]]:
    """For files with one separator. Also returns the columns that hold more than plain numbers."""
    reading = source.request.reading
    units = origin.units if origin else units or {}
    texts, asked = text_columns(files, columns), {*named, *units}
    # In a typed table, text is taken for numbers only on request.
    written = [name for name in texts if files[0].separator or name in asked]
    ruling, evidence = _judge(source, files, written, named, rows, origin, units)
    notation = replace(ruling.notation, units=units, needs_units=not origin)
    if reading.thousands and reading.thousands not in notation.thousands:
        notation = replace(notation, thousands=spelt_out(reading.thousands))
    if origin:
        notation = replace(notation, na=origin.na, sentinels=origin.sentinels)
    plain = {column.name for column in evidence if column.is_plain(notation.decimal)}
    return ruling, notation.with_na(reading.na), frozenset(texts) - plain


def _judge(
    source: Source,
    files: list[File],
    columns: list[str],
    named: Collection[str],
    rows: Reader,
    origin: Origin | None,
    units: Mapping[str, str],
) -> tuple[Ruling, list[Evidence]]:
    reading, separator = source.request.reading, files[0].separator
    missing = Notation(na=(*reading.na, *(origin.na if origin else ()))).missing

    def gather(cells: int) -> list[Evidence]:
        evidence = [Evidence(name, name in named, units.get(name, "")) for name in columns]
        for column, sample in zip(evidence, first_cells(files, columns, rows, cells), strict=True):
            column.add(sample, missing)
        return evidence

    def decide(evidence: list[Evidence], wary: bool = False) -> Ruling:
        case = Case(evidence, separator, source.location.name)
        return case.decide(*stored, wary)

    evidence = gather(_FEW_CELLS)
    if marks := told(reading.decimal, reading.thousands):
        return Ruling(replace(notation_of(marks), settled=True, stated=True), marks), evidence
    stored = _stored(origin, files, columns) if origin else (None, False)
    with suppress(FeatscaleError):
        ruling = decide(evidence)
        if ruling.notation.settled and any(c.clues and c.counts for c in evidence):
            return ruling, evidence
    evidence = gather(_MANY_CELLS)
    ruling = decide(evidence)
    is_clear = ruling.notation.settled or separator in (",", "")
    if is_clear or not any(column.shows_comma for column in _untouched(files, columns)):
        return ruling, evidence
    # The other columns settle nothing, but they are a reason to doubt 1.234. And whole numbers
    # between semicolons, once scaled, should be written like their neighbours.
    decimal = "," if origin and separator == ";" else "."
    return replace(decide(evidence, wary=True), notation=Notation(decimal, wary=True)), evidence


def _untouched(files: list[File], scaled: Sequence[str]) -> list[Evidence]:
    """What the other columns of numbers show."""
    others = [
        Evidence(name, named=False) for name in sorted(set(files[0].names).difference(scaled))
    ]
    samples = first_cells(files, [column.name for column in others], _EVERY_ROW, _FEW_CELLS)
    for column, sample in zip(others, samples, strict=True):
        column.add(sample, MISSING)
    return [column for column in others if column.counts]


def _stored(origin: Origin, files: list[File], scaled: Sequence[str]) -> tuple[Marks | None, bool]:
    """Version 1 kept a thousands mark even if none was in use, so other columns can refute it."""
    marks, same_separator = origin.marks_for(files[0].separator)
    if marks and marks.thousands and origin.layout.owns_marks and files[0].separator:
        shown = {clue for column in _untouched(files, scaled) for clue in column.clues}
        if ("decimal", OTHER_MARK[marks.decimal]) in shown:
            marks = Marks(marks.decimal)
    return marks, same_separator


def first_cells(
    files: Sequence[File], columns: Sequence[str], rows: Reader, cells: int
) -> list[list[str]]:
    """About this many cells of some text columns, from the first rows that `rows` trains on."""
    found: list[list[str]] = [[] for _ in columns]
    if not columns:
        return found
    reader = Reader(tuple(columns), where=rows.where, weight=rows.weight)
    wanted = max(cells // len(columns), _FEWEST_ROWS)
    for block in chain.from_iterable(file.preview(reader.names) for file in files):
        read = block.cells(reader.names)
        kept = reader.training_rows(block, read).kept
        top = (np.arange(read.rows) if kept is None else np.flatnonzero(kept))[:wanted]
        for sample, more in zip(found, read.spellings(columns, top), strict=True):
            sample += more
        if not (wanted := wanted - len(top)):
            break
    return found
