"""The one fit driver: it advances many computations together, one pass over the rows per round."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from featscale.arrays import Floats, Ints
from featscale.errors import CellError, FeatscaleError
from featscale.fitting.survey import Survey
from featscale.fitting.view import Job, View
from featscale.model.batch import Batch
from featscale.scan.grouper import Grouper
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.stats import narrowing
from featscale.stats.need import Groups, Need, columns_per_pass
from featscale.stats.ranks import Effort
from featscale.stats.sample import Lottery
from featscale.stats.training import Basics, Training
from featscale.tables.blocks import Block, Span, block_rows
from featscale.values.keys import KeyIndex
from featscale.workers.pool import Work

_PIECE = 1 << 32
FEWEST_COLUMNS = 64
_MOST_TURNS = 32
# Beyond these, footers take longer to read again than small blocks take to rank: the files that
# stay open, the columns of one, and the columns of all.
_FEW_FILES, _FEW_COLUMNS, _FEW_IN_ALL = 4, 200, 50_000


@dataclass(frozen=True)
class _Page:
    """Some training rows: from each block, those from one position up to another."""

    pieces: list[tuple[Block, slice]]
    number: int = 0

    @property
    def span(self) -> Span:
        return self.pieces[-1][0].span

    def load(self, reader: Reader, grouper: Grouper) -> tuple[Batch, Floats | None]:
        """The rows and their weights. A row's number also tells which piece it is from."""
        values, groups, numbers, weights = [], [], [], []
        for piece, (block, wanted) in enumerate(self.pieces):
            parsed = reader.read(block)
            kept, _, weight = parsed.chosen
            rows = wanted if kept is None else _run_or_list(np.flatnonzero(kept)[wanted])
            values.append(parsed.x[:, rows] if isinstance(rows, slice) else parsed.x.take(rows, 1))
            weights += [] if weight is None else [weight[rows]]
            groups += [grouper.groups(block.span, parsed.keys)[rows]] if parsed.keys else []
            numbers.append(np.arange(parsed.x.shape[1])[rows] + piece * _PIECE)
        x = np.ascontiguousarray(np.concatenate(values, axis=1) if len(values) > 1 else values[0])
        group = np.concatenate(groups) if groups else None
        batch = Batch(x, group, np.arange(len(x)), np.concatenate(numbers))
        return batch, np.concatenate(weights) if weights else None

    def explain(self, reader: Reader, error: CellError) -> FeatscaleError:
        piece, row = divmod(error.row, _PIECE)
        cells = self.pieces[piece][0].cells(reader.names)
        return cells.explain(
            CellError(error.column, row, error.problem, error.hint), reader.columns
        )


def _run_or_list(rows: Ints) -> Ints | slice:
    """A split by date is usually one run of rows, which needs no copy."""
    return slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] < len(rows) else rows


@dataclass(frozen=True)
class _Visit:
    reader: Reader
    grouper: Grouper
    summarise: Callable[[Batch, Floats | None, int], Any]

    def __call__(self, item: _Page | Block) -> Any:
        page = item if isinstance(item, _Page) else _Page([(item, slice(None))])
        try:
            with np.errstate(all="ignore"):
                batch, weights = page.load(self.reader, self.grouper)
                return self.summarise(batch, weights, page.number) if len(batch.rows) else None
        except CellError as error:
            raise page.explain(self.reader, error) from None


def _answer(
    requests: Sequence[tuple[View, Need]], groups: int, batch: Batch, weights: Floats | None, _: int
) -> list[Any]:
    layouts = {False: (batch, Groups.single(len(batch.rows)), weights)}
    if batch.group is not None and any(view.grouped for view, _ in requests):
        # This is a stable argsort, which NumPy's own takes several times as long over.
        order = np.sort(batch.group << 32 | np.arange(len(batch.rows))) & (2**32 - 1)
        weights = None if weights is None else weights[order]
        layouts[True] = batch.take(order), Groups.of(batch.group[order], groups), weights
    parts = []
    for view, need in requests:
        seen, layout, weights = layouts[view.grouped]
        if not np.array_equal(view.columns, seen.columns):
            seen = seen.select(view.columns)
        layout = replace(layout, weights=weights) if view.weighted else layout
        x = view.through(seen) if view.through else seen.x
        parts.append(need.summarise(*(layout.pooled(x) if view.pooled else (x, layout))))
    return parts


def _narrowed(
    reader: Reader, requests: list[tuple[View, Need]]
) -> tuple[Reader, list[tuple[View, Need]]]:
    """A pass reads only the columns that something asks about."""
    wanted = np.flatnonzero(np.bincount(np.concatenate([view.columns for view, _ in requests])))
    moved = [(replace(v, columns=np.searchsorted(wanted, v.columns)), n) for v, n in requests]
    return replace(reader, columns=tuple(reader.columns[i] for i in wanted.tolist())), moved


def _basics(lottery: Lottery, batch: Batch, _: Floats | None, page: int) -> Basics:
    return Basics.of(batch.x, lottery, page)


@dataclass
class Rows:
    """The training rows of a surveyed source, for as many more passes as it takes."""

    scan: Scan
    reader: Reader
    blocks: list[tuple[Span, int]]
    index: KeyIndex = field(default_factory=KeyIndex)

    @cached_property
    def _grouper(self) -> Grouper:
        return self.scan.new_grouper(self.index)

    def drive[T](self, jobs: Sequence[Job[T]], label: str = "fitting") -> list[T]:
        results: dict[int, T] = {}
        totals: dict[int, Any] = dict.fromkeys(range(len(jobs)))
        with np.errstate(all="ignore"):
            while True:
                requests = {}
                for number in list(totals):
                    try:
                        requests[number] = jobs[number].send(totals.pop(number))
                    except StopIteration as done:
                        results[number] = done.value
                if not requests:
                    return [results[number] for number in range(len(jobs))]
                totals = dict.fromkeys(requests)
                reader, asked = _narrowed(self.reader, list(requests.values()))
                summarise = partial(_answer, asked, self.index.count)
                for parts in self._pass(label, reader, summarise):
                    for (number, (_, need)), part in zip(requests.items(), parts, strict=True):
                        totals[number] = need.merge(totals[number], part)
                    del parts, part  # With many groups, a block's summaries are large.

    @cached_property
    def count(self) -> int:
        return sum(rows for _, rows in self.blocks)

    @property
    def _is_slow_to_open(self) -> bool:
        """Each pass opens every file and reads its footer, however few columns it wants."""
        files, columns = len(self.scan.source.files), len(self.scan.source.names.names)
        return files > _FEW_FILES and columns > _FEW_COLUMNS and files * columns > _FEW_IN_ALL

    @property
    def width(self) -> int:
        """How many columns to fit at a time. A pass has a cost in time and room for each."""
        width = max(narrowing.MOST_VALUES // self.count, FEWEST_COLUMNS)
        width = len(self.reader.columns) if self._is_slow_to_open else width
        return min(width, columns_per_pass(self.index.count))

    def strips(self, columns: Ints) -> list[Ints]:
        return np.array_split(columns, -(-len(columns) // self.width))

    def training(self, found: Survey | None) -> Training:
        """What a fit starts from: as the survey `found` it, or else from a pass of its own."""
        if found:
            data = found.training(self.reader.columns)
        else:
            lottery = Lottery.for_columns(len(self.reader.columns))
            parts = self._pass("fitting", self.reader, partial(_basics, lottery))
            data = reduce(lambda total, part: part.added_to(total), parts).training()
        threads = 1 if self.scan.is_small else self.scan.workers.jobs
        return replace(data, effort=Effort(1 if self._is_slow_to_open else _MOST_TURNS, threads))

    def _pass[T](self, label: str, reader: Reader, summarise: Callable[..., T]) -> Iterator[T]:
        source, visit = self.scan.source, _Visit(reader, self._grouper, summarise)
        if not (source.is_slow_to_read or reader.where):
            return filter(None, self.scan.blocks(label, visit, reader.names))
        work = Work.NATIVE if reader.cache else source.format.work
        return self.scan.map(label, visit, zip(self._pages()), work)

    def _pages(self) -> Iterator[_Page]:
        """Cut by the count of training rows, so that no other row can move a bit of the result."""
        size = block_rows(len(self.reader.columns))
        page, room = _Page([]), size
        for span, rows in self.blocks:
            start = 0
            while start < rows:
                stop = min(rows, start + room)
                page.pieces.append(
                    (Block(self.scan.source.files[span.file], span), slice(start, stop))
                )
                room, start = room - (stop - start), stop
                if not room:
                    yield page
                    page, room = _Page([], page.number + 1), size
        if page.pieces:
            yield page
