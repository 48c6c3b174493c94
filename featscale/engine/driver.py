"""The one fit driver: it advances many computations together, one pass over the rows per round."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from featscale.engine.reader import Reader
from featscale.engine.run import Run
from featscale.engine.survey import Basics, BasicsPart
from featscale.errors import CellError, FeatscaleError
from featscale.stats.need import Fit, Floats, Groups, Ints, Need
from featscale.stats.sample import Lottery
from featscale.tables.blocks import Block, Span, block_rows
from featscale.tables.source import Source
from featscale.values.keys import KeyIndex

T = TypeVar("T")


@dataclass(frozen=True)
class View:
    """Some of the reader's columns, as a computation wants to see them."""

    columns: Ints
    # Applied first, to the values and each row's group (None if there are no groups).
    through: Callable[[Floats, Ints | None], Floats] | None = None
    grouped: bool = False


Job: TypeAlias = Generator[tuple[View, Need], Any, T]


def on(view: View, fit: Fit[T]) -> Job[T]:
    total = None
    while True:
        try:
            need = fit.send(total)
        except StopIteration as done:
            result: T = done.value
            return result
        total = yield view, need


@dataclass(frozen=True)
class _Page:
    """Some training rows: from each block, those from one position up to another."""

    pieces: list[tuple[Block, slice]]
    number: int = 0

    @property
    def span(self) -> Span:
        return self.pieces[-1][0].span

    def load(self, reader: Reader, index: KeyIndex) -> tuple[Floats, Ints | None]:
        values, groups = [], []
        for block, wanted in self.pieces:
            parsed = reader.read(block)
            rows = wanted if parsed.kept is None else np.flatnonzero(parsed.kept)[wanted]
            values.append(parsed.x[:, rows])
            groups += [parsed.keys.groups(index)[rows]] if parsed.keys else []
        x = np.concatenate(values, axis=1) if len(values) > 1 else values[0]
        return np.ascontiguousarray(x), np.concatenate(groups) if groups else None

    def explain(self, reader: Reader, error: CellError) -> FeatscaleError:
        for block, wanted in self.pieces:
            parsed = reader.read(block)
            rows = np.arange(parsed.x.shape[1])
            rows = (rows if parsed.kept is None else rows[parsed.kept])[wanted]
            if error.row < len(rows):
                error.row = int(rows[error.row])
                break
            error.row -= len(rows)
        return reader.explain(error, block)


@dataclass(frozen=True)
class _Visit:
    reader: Reader
    index: KeyIndex
    summarise: Callable[[Floats, Ints | None, int], Any]

    def __call__(self, item: _Page | Block) -> Any:
        page = item if isinstance(item, _Page) else _Page([(item, slice(None))])
        x, group = page.load(self.reader, self.index)
        try:
            with np.errstate(all="ignore"):
                return self.summarise(x, group, page.number)
        except CellError as error:
            raise page.explain(self.reader, error) from None


def _answer(
    requests: Sequence[tuple[View, Need]], groups: int, x: Floats, group: Ints | None, _: int
) -> list[Any]:
    layouts = {False: (np.arange(x.shape[1]), x, group, Groups.single(x.shape[1]))}
    if group is not None and any(view.grouped for view, _ in requests):
        order = np.argsort(group.astype(np.min_scalar_type(groups)), kind="stable")
        group = group[order]
        layouts[True] = order, x.take(order, axis=1), group, Groups.of(group, groups)
    parts = []
    for view, need in requests:
        order, values, ids, layout = layouts[view.grouped]
        if not np.array_equal(view.columns, np.arange(len(values))):
            values = values[view.columns]
        try:
            parts.append(
                need.summarise(view.through(values, ids) if view.through else values, layout)
            )
        except CellError as error:
            error.column, error.row = int(view.columns[error.column]), int(order[error.row])
            raise
    return parts


def _basics(lottery: Lottery, x: Floats, group: Ints | None, page: int) -> BasicsPart:
    return Basics.summarise(x, lottery, page)


@dataclass
class Rows:
    """The training rows of a surveyed source, for as many more passes as it takes."""

    run: Run
    source: Source
    reader: Reader
    blocks: list[tuple[Span, int]]
    index: KeyIndex = field(default_factory=KeyIndex)

    def drive(self, jobs: Sequence[Job[T]], label: str = "fitting") -> list[T]:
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
                summarise = partial(_answer, list(requests.values()), len(self.index.keys))
                for parts in self._pass(label, summarise):
                    for (number, (_, need)), part in zip(requests.items(), parts, strict=True):
                        totals[number] = need.merge(totals[number], part)

    def basics(self) -> Basics:
        basics = Basics(len(self.reader.columns))
        for part in self._pass("fitting", partial(_basics, basics.lottery)):
            basics.add(part)
        return basics

    def _pass(self, label: str, summarise: Callable[..., T]) -> Iterator[T]:
        paged = self.source.is_text or self.reader.where
        parts = (
            ([page] for page in self._pages()) if paged else self.source.parts(self.reader.names)
        )
        visit = _Visit(self.reader, self.index, summarise)
        parses = self.source.is_text and self.reader.cache is None
        return self.run.map(self.source, label, visit, parts, text=parses)

    def _pages(self) -> Iterator[_Page]:
        """Cut by the count of training rows, so that no other row can move a bit of the result."""
        size = block_rows(len(self.reader.columns))
        page, room = _Page([]), size
        for span, rows in self.blocks:
            start = 0
            while start < rows:
                stop = min(rows, start + room)
                page.pieces.append((Block(self.source.files[span.file], span), slice(start, stop)))
                room, start = room - (stop - start), stop
                if not room:
                    yield page
                    page, room = _Page([], page.number + 1), size
        if page.pieces:
            yield page
