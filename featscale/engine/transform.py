"""Applying a bound model to every block of a source, and writing the result."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from featscale.engine.binding import Binding, prepare
from featscale.engine.outputs import Output, member_name, writes_parquet
from featscale.engine.run import Run
from featscale.engine.tally import Tally, scale_block
from featscale.engine.workers import in_turn
from featscale.errors import CellError
from featscale.options import Writing
from featscale.tables.blocks import Block, File, Span
from featscale.tables.encoder import Encoder, untouched
from featscale.tables.location import Location
from featscale.tables.rounding import finish
from featscale.tables.source import Source
from featscale.tables.staging import StagedFile
from featscale.values.numbers import Notation

_PLAIN_KEY = re.compile(r"-?\d+|true|false|")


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


def transform(
    run: Run, source: Source, binding: Binding, writing: Writing, output: Output
) -> Tally:
    """Write the whole output, ready to be committed."""
    fitted_in = [file.notation for file in source.files]
    prepare(run, source, binding)
    if not all(map(Notation.reads_like, fitted_in, (file.notation for file in source.files))):
        binding = replace(binding, reader=replace(binding.reader, cache=None))
    parquet = writes_parquet(source, writing)
    drops = binding.scaling.out_of_range == "drop"
    for file in source.files if drops or not parquet else ():
        file.store_index(unnamed=drops and parquet)
    types = _column_types(run, source, binding, writing) if parquet and source.is_text else {}
    job = _Job(binding, writing, parquet, types)
    text = source.is_text or not parquet
    each = partial(run.map, source, "writing", text=text, borrow=not parquet)
    if isinstance(output, StagedFile):
        with output.stream() as stream:
            return job.write(source.files[0], output.location.filename, stream, each)

    members = [_Member(file, output.child(member_name(file, parquet))) for file in source.files]
    if run.cluster and not output.location.store:
        run.cluster.check_visible([output.child("")])
    if run.cluster or len(members) >= 2 * run.jobs:
        # Whole files go to the workers, which then write them by themselves.
        task = partial(_Member.write, job=job)
        return Tally.of(binding, run.map(source, "writing", task, zip(members), text=text))
    return Tally.of(binding, (member.write(job, each) for member in members))


def _column_types(run: Run, source: Source, binding: Binding, writing: Writing) -> dict[str, Any]:
    from featscale.tables.csv.column_types import TEXT, Fitting, fitting_types

    names = untouched(source.files[0], binding.reader.columns, writing.suffix)
    total = [Fitting()] * len(names)
    if names:
        task = partial(fitting_types, names)
        for types in run.map(source, "finding types", task, source.parts(names), text=True):
            total = list(map(Fitting.__add__, total, types))
    fitting = dict(zip(names, total, strict=True))
    if grouping := binding.scaling.model.grouping:
        # As a number, the key 1.50 would become 1.5 and NA would become null.
        for name, keys in zip(
            binding.reader.by, zip(*grouping.index.keys, strict=True), strict=True
        ):
            if name in fitting and not all(map(_PLAIN_KEY.fullmatch, keys)):
                fitting[name] = TEXT
    return {name: found.best for name, found in fitting.items()}
