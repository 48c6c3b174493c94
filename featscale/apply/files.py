"""Scaling every block of a source, and writing the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from featscale.apply.binding import Binding, Tally
from featscale.apply.rounding import finish
from featscale.options import Writing
from featscale.scan.scan import Scan
from featscale.tables.blocks import Block, File, Span
from featscale.tables.format import Format
from featscale.tables.location import Location
from featscale.tables.output import Output
from featscale.tables.staging import StagedDirectory, StagedFile
from featscale.tables.writer import Writer, untouched
from featscale.workers.pool import Work
from featscale.workers.threads import in_turn

# Each process needs its own copy of the model. Beyond this size, only a far larger input repays it.
_LARGE_MODEL = 1_000_000


@dataclass(frozen=True)
class _Rewrite:
    """Everything that a worker needs to turn input files into output files."""

    binding: Binding
    writing: Writing
    format: type[Format]
    # Whether any file has an index worth keeping. All then get it, so that they stay alike.
    has_index: bool

    def block(self, writer: Writer, block: Block) -> tuple[Any, Tally]:
        binding = self.binding.narrowed(block.columns)
        parsed, cells = binding.reader.read_with_cells(block, writer.reads(binding.reader.names))
        with cells.explaining(binding.reader.columns):
            batch, tally = binding.scale_block(parsed, cells)
            y = finish(batch, self.writing)
        kept = batch.rows if tally.dropped else None
        del parsed, batch  # Encoding is what takes the most room.
        encoded = writer.encode(block, cells, y, kept)
        outside = np.zeros(len(self.binding.fitted), np.intp)
        outside[block.columns] = tally.outside
        # Blocks that have other columns of the same rows do not count them again.
        return encoded, replace(Tally() if block.columns.start else tally, outside=outside)

    def file(self, file: File, name: str, stream: BinaryIO, each: Callable[..., Any]) -> Tally:
        """`each` runs a task on all the blocks of some parts, in order."""
        drops, typed = self.binding.policy.out_of_range == "drop", self.format.is_typed()
        if drops or not typed:
            file = file.with_index(unnamed=drops and typed and self.has_index)
        writer = self.format.writer(file, self.binding.reader.columns, self.writing, name, drops)
        parts = writer.parts(self.binding.reader.names, self.binding.is_separable)
        with writer.sink(stream) as sink:
            tallies: Iterator[Tally] = each(partial(self.block, writer), parts, sink=sink)
            return sum(tallies, Tally())


@dataclass(frozen=True)
class _Member:
    """One file of a dataset, and where it goes."""

    file: File
    target: Location

    @property
    def span(self) -> Span:
        return Span(self.file.number, 0, 0)

    def write(self, rewrite: _Rewrite, each: Callable[..., Any] = in_turn) -> Tally:
        with self.target.errors("write"), self.target.create() as stream:
            return rewrite.file(self.file, self.target.filename, stream, each)


def write(
    scan: Scan,
    binding: Binding,
    writing: Writing,
    output: Output,
    staged: StagedFile | StagedDirectory,
) -> Tally:
    """Write the whole output, ready to be committed."""
    source, format = scan.source, output.format(scan.source)
    if format.is_typed():
        left = (untouched(file, binding.reader.columns, writing.suffix) for file in source.files)
        names = list(dict.fromkeys(chain.from_iterable(left)))
        keys = dict(zip(binding.reader.by, binding.model.grouping.index.columns, strict=True))
        types = source.files[0].find_types(names, keys, partial(scan.blocks, "finding types"))
        for file in source.files:
            file.types = types
    rewrite = _Rewrite(binding, writing, format, any(f.has_shifted_index for f in source.files))
    is_text = Work.TEXT in (source.format.work, format.work)
    worth_copying = binding.model.size < max(_LARGE_MODEL, source.weight // 20)
    work = Work.TEXT if is_text and worth_copying else Work.NATIVE
    each = partial(scan.map, "writing", work=work)
    if isinstance(staged, StagedFile):
        with staged.stream() as stream:
            return rewrite.file(source.files[0], staged.location.filename, stream, each)

    members = [_Member(file, staged.child(output.member(source, file))) for file in source.files]
    if not staged.location.store:
        scan.check_visible(staged.child(""))
    if scan.workers.cluster or len(members) >= 2 * scan.workers.jobs:
        # Whole files go to the workers, which then write them by themselves.
        return sum(each(partial(_Member.write, rewrite=rewrite), zip(members)), Tally())
    return sum((member.write(rewrite, each) for member in members), Tally())
