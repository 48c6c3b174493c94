"""Applying a bound model to every block of a source, and writing the result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from featscale.engine import guards
from featscale.engine.binding import Binding, check_columns
from featscale.engine.run import Run
from featscale.engine.workers import in_turn
from featscale.errors import CellError, UsageError, listing, plural
from featscale.model.scaling import Scaled
from featscale.options import Writing
from featscale.stats.need import Ints
from featscale.tables.blocks import Block, Cells, File, Span
from featscale.tables.compression import split_suffix
from featscale.tables.encoder import Encoder, untouched
from featscale.tables.location import Location
from featscale.tables.rounding import finish
from featscale.tables.source import PARQUET_SUFFIXES, Source
from featscale.tables.staging import StagedDirectory, StagedFile

Output = StagedFile | StagedDirectory
_TEXT = (".csv", ".tsv", ".tab", ".psv", ".txt")


@dataclass
class Tally:
    rows: int
    dropped: int
    unseen: int
    # Per column, the values outside the training range.
    outside: Ints

    @classmethod
    def of(cls, binding: Binding, tallies: Iterable["Tally"]) -> "Tally":
        total = cls(0, 0, 0, np.zeros(len(binding.reader.columns), np.intp))
        for tally in tallies:
            total.rows += tally.rows
            total.dropped += tally.dropped
            total.unseen += tally.unseen
            total.outside += tally.outside
        return total


def scale_block(binding: Binding, block: Block, cells: Cells) -> tuple[Scaled, Tally]:
    parsed = binding.reader.read(block, cells)
    try:
        group = binding.groups(parsed.x, parsed.keys)
        scaled = binding.scaling.run(parsed.x, group)
    except CellError as error:
        raise cells.explain(error, binding.reader.columns) from None
    rows, unseen = scaled.y.shape[1], 0 if group is None else int(np.count_nonzero(group < 0))
    return scaled, Tally(rows, cells.rows - rows, unseen, scaled.outside)


def is_parquet_output(writing: Writing) -> bool:
    """Whether the options or the output's name ask for Parquet."""
    _, extension, packing = split_suffix(Location.of(writing.output).filename)
    named = "parquet" if extension in PARQUET_SUFFIXES else "csv" if extension in _TEXT else None
    if writing.format and named and named != writing.format:
        raise UsageError(f"--format {writing.format} contradicts the output's name")
    if packing and (writing.format or named) == "parquet":
        raise UsageError(f"Parquet is compressed inside, so drop {packing} from the output's name")
    return (writing.format or named) == "parquet"


@dataclass(frozen=True)
class _Job:
    """Everything that a worker needs to turn input files into output files."""

    binding: Binding
    writing: Writing
    parquet: bool
    # From CSV to Parquet: the types of the untouched columns.
    types: dict[str, Any]

    def encoder(self, file: File, name: str) -> Encoder:
        columns = self.binding.reader.columns
        if self.parquet:
            from featscale.tables.parquet.encoder import ParquetEncoder

            return ParquetEncoder(file, columns, self.writing, self.types)
        from featscale.tables.csv.encoder import CsvEncoder

        return CsvEncoder(file, columns, self.writing.suffix, name)

    def encode(self, encoder: Encoder, block: Block) -> tuple[Any, Tally]:
        cells = block.cells()
        scaled, tally = scale_block(self.binding, block, cells)
        try:
            y = finish(scaled.y, self.writing)
        except CellError as error:
            if scaled.kept is not None:
                error.row = int(np.flatnonzero(scaled.kept)[error.row])
            raise cells.explain(error, self.binding.reader.columns) from None
        return encoder.encode(cells, y, scaled.kept), tally

    def write(self, file: File, name: str, stream: BinaryIO, each: Callable[..., Any]) -> Tally:
        """`each` runs a task on all the blocks of some parts, in order."""
        encoder = self.encoder(file, name)

        def written(write: Callable[[Any], object]) -> Iterator[Tally]:
            for data, tally in each(partial(self.encode, encoder), file.parts(None)):
                write(data)
                yield tally

        with encoder.writer(stream) as write:
            return Tally.of(self.binding, written(write))


@dataclass(frozen=True)
class _Member:
    """One file of a dataset, and where it goes."""

    file: File
    target: Location

    @property
    def span(self) -> Span:
        return Span(self.file.number, 0, 0)

    def write(self, job: _Job, each: Callable[..., Any] = in_turn) -> Tally:
        with self.target.errors("write"), self.target.create() as stream:
            return job.write(self.file, self.target.filename, stream, each)


def _writes_parquet(source: Source, writing: Writing) -> bool:
    if is_parquet_output(writing) or writing.format:
        return is_parquet_output(writing)
    # With no word on it, a pipe gets CSV and any other output is like the input.
    location = Location.of(writing.output, "stdout")
    _, extension, packing = split_suffix(location.filename)
    piped = location.descriptor is not None
    return not (source.is_text or piped or packing or extension in _TEXT)


def _member_name(file: File, parquet: bool) -> str:
    if parquet == (file.format == "parquet"):
        return file.relative
    folder, slash, name = file.relative.rpartition("/")
    stem = split_suffix(name)[0].removesuffix(".snappy")
    return f"{folder}{slash}{stem}.{'parquet' if parquet else 'csv'}"


@contextmanager
def staged_output(run: Run, source: Source, writing: Writing) -> Iterator[Output]:
    location, parquet = Location.of(writing.output, "stdout"), _writes_parquet(source, writing)
    output: Output
    if source.root is None:
        output = StagedFile(location)
    elif location.descriptor is not None:
        raise UsageError("the output of a dataset is a directory", "Name it with -o.")
    else:
        guards.check_directory(source, location)
        names = [_member_name(file, parquet) for file in source.files]
        if len(set(names)) < len(names):
            raise UsageError("two files of the dataset would get the same name in the new format")
        output = StagedDirectory(location, names)
    with output:
        try:
            yield output
        except BaseException:
            run.stop_workers()
            raise


def transform(
    run: Run, source: Source, binding: Binding, writing: Writing, output: Output
) -> Tally:
    """Write the whole output, ready to be committed."""
    check_columns(source, binding)
    binding = replace(binding, reader=replace(binding.reader, where=None))
    parquet = _writes_parquet(source, writing)
    types = _column_types(run, source, binding, writing) if parquet and source.is_text else {}
    job = _Job(binding, writing, parquet, types)
    text = source.is_text or not parquet
    each = partial(run.map, source, "writing", text=text, borrow=not parquet)
    if isinstance(output, StagedFile):
        with output.stream() as stream:
            return job.write(source.files[0], output.location.filename, stream, each)

    members = [_Member(file, output.child(_member_name(file, parquet))) for file in source.files]
    if run.cluster and not output.location.store:
        run.cluster.check_visible([output.child("")])
    if run.cluster or len(members) >= 2 * run.jobs:
        # Whole files go to the workers, which then write them by themselves.
        task = partial(_Member.write, job=job)
        return Tally.of(binding, run.map(source, "writing", task, zip(members), text=text))
    return Tally.of(binding, (member.write(job, each) for member in members))


def _column_types(run: Run, source: Source, binding: Binding, writing: Writing) -> dict[str, Any]:
    from featscale.tables.csv.column_types import best_type, fitting_types, merge_types

    names = untouched(source.files[0], binding.reader.columns, writing.suffix)
    total: list[frozenset[str] | None] = [None] * len(names)
    if names:
        task = partial(fitting_types, names)
        for types in run.map(source, "finding types", task, source.parts(names), text=True):
            total = list(map(merge_types, total, types))
    return dict(zip(names, map(best_type, total), strict=True))


def tell(run: Run, binding: Binding, tally: Tally, output: Output) -> None:
    note, scaling = run.listener.note, binding.scaling
    if output.location.descriptor != 1:
        note(f"wrote {plural(tally.rows, 'row')} to {output.location.name}")
    columns = listing([binding.reader.columns[i] for i in np.flatnonzero(tally.outside)])
    values = plural(int(tally.outside.sum()), "value")
    if scaling.out_of_range == "drop":
        rows = plural(tally.dropped, "row")
        which = f": {columns}" if columns else ""
        note(f"dropped {rows} outside the training range{which}", important=True)
    elif columns:
        done = "clipped" if scaling.out_of_range == "clip" else "scaled like the rest"
        note(f"note: {values} outside the training range, {done}: {columns}")
    if tally.unseen and binding.allow_unseen:
        note(f"note: {plural(tally.unseen, 'row')} in unseen groups, scaled by the ungrouped fit")
