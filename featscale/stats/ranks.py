"""Exact order statistics in bounded memory."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featscale.arrays import Floats, Ints
from featscale.stats import narrowing
from featscale.stats.moments import Moments
from featscale.stats.need import Fit, Groups, Only, answer
from featscale.stats.order import between
from featscale.stats.ragged import Ragged

# The values of a short column, and a few ranks.
_SHORT, _FEW = 100_000, 10


class Effort(NamedTuple):
    # How many passes are worth making, so as to gather the columns a few at a time.
    turns: int = 1
    # How many threads may sort them.
    threads: int = 1


def order_statistics(
    positions: Ragged, moments: Moments, sample: Floats | None, effort: Effort
) -> Fit[Ragged]:
    """The sorted values of each column and group at `positions`, from 0 to count − 1."""
    count = moments.count.astype(np.intp)
    width = int(narrowing.MOST_VALUES // max(count.sum(axis=1).max(), 1))
    # Brackets from the sample catch a few ranks of a long column in one pass, on all the workers.
    is_guessable = count.shape[1] == 1 and count.max() > _SHORT and positions.sizes.max() <= _FEW
    if sample is not None and np.array_equal((~np.isnan(sample)).sum(axis=1), count[:, 0]):
        found = answer(_by_sorting(positions, count, len(count)), sample)  # It has all the rows.
    elif len(count) <= effort.turns * width and not is_guessable:
        found = yield from _by_sorting(positions, count, width, effort.threads)
    else:
        found = yield from narrowing.by_narrowing(positions, moments, sample)
    # Which zero sorts first is chance; the result is always +0.
    return Ragged.of(found + 0.0, positions.sizes)


def _by_sorting(positions: Ragged, count: Ints, width: int, threads: int = 1) -> Fit[Floats]:
    """Each pass gathers `width` columns."""
    found = []
    for columns in np.split(np.arange(len(count)), range(width, len(count), width)):
        everything: Ragged = yield Only(columns, _Everything(count[columns]))
        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(_sort, everything.columns()))
        within = positions[columns].values()
        rank = within.astype(np.intp)
        at = np.repeat(everything.starts, positions.sizes[columns].ravel()) + rank
        below, above = everything.flat[at], everything.flat[at + (within > rank)]
        found.append(between(below, above, within - rank))
        del everything
    return np.concatenate(found)


def _sort(column: Ragged) -> None:
    for values in column.lists():
        values.sort()


@dataclass(frozen=True)
class _Everything:
    """The values of each column and group, of which there are `count`."""

    count: Ints

    def summarise(self, x: Floats, groups: Groups) -> tuple[Floats, Ints, Ints]:
        present = ~np.isnan(x)
        return x[present], groups.ids, groups.reduce(np.add, present).astype(np.intp)

    def merge(self, total: Ragged | None, part: tuple[Floats, Ints, Ints]) -> Ragged:
        values, ids, sizes = part
        if total is None:
            total = Ragged.of(np.empty(self.count.sum()), self.count.copy())
            total.sizes[:] = 0
        room = Ragged(total.flat, total.starts[:, ids] + total.sizes[:, ids], sizes)
        total.sizes[:, ids] += sizes
        # A file that has grown is refused at the end of the pass, with a better message.
        if (total.sizes[:, ids] <= self.count[:, ids]).all():
            room.fill(values)
        return total
