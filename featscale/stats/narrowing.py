"""Finding ranks among more values than memory may hold.

Each pass counts a column's values between edges and collects those in chosen buckets. A wanted
rank is found once its bucket was collected or holds one value; otherwise the bucket is split.
"""

from dataclasses import dataclass, field

import numpy as np

from featscale.arrays import Floats, Ints, Mask
from featscale.stats.moments import Moments
from featscale.stats.need import Fit, Groups
from featscale.stats.order import Packed, between, pack, repack, runs, value_of
from featscale.stats.ragged import Ragged

# What one pass may hold, over all its columns.
MOST_VALUES = 6_000_000
MOST_BUCKETS = 1_000_000


@dataclass
class _Tally:
    """Count, least and greatest value of each bucket, and the values of the collected ones."""

    count: Ints
    low: Floats
    high: Floats
    kept: list[Packed] = field(default_factory=list)

    @classmethod
    def empty(cls, buckets: int) -> _Tally:
        return cls(np.zeros(buckets, np.intp), np.full(buckets, np.inf), np.full(buckets, -np.inf))


@dataclass(frozen=True)
class _Buckets:
    """Per column: the edges, and which buckets to collect."""

    plans: dict[int, tuple[Packed, Mask]]

    def summarise(self, x: Floats, groups: Groups) -> dict[int, tuple[Ints, _Tally]]:
        parts = {}
        group = groups.of_row
        for column, (edges, collect) in self.plans.items():
            ordered = np.sort(pack(x[column], group, groups.count))
            if np.isnan(ordered[-1]):
                ordered = ordered[: np.searchsorted(np.isnan(ordered), True)]
            buckets, bounds = runs(edges, ordered)
            values, count = value_of(ordered), np.diff(bounds)
            kept = ordered[np.repeat(collect[buckets], count) if collect.any() else []]
            low, high = values[bounds[:-1]], values[bounds[1:] - 1]
            parts[column] = buckets, _Tally(count, low, high, [kept])
        return parts

    def merge(
        self, total: dict[int, _Tally] | None, part: dict[int, tuple[Ints, _Tally]]
    ) -> dict[int, _Tally]:
        total = total or {
            column: _Tally.empty(len(collect)) for column, (_, collect) in self.plans.items()
        }
        for column, (buckets, block) in part.items():
            tally = total[column]
            tally.count[buckets] += block.count
            tally.low[buckets] = np.minimum(tally.low[buckets], block.low)
            tally.high[buckets] = np.maximum(tally.high[buckets], block.high)
            tally.kept += [kept for kept in block.kept if len(kept)]
            if len(tally.kept) > 256:  # Or the pieces' headers would grow with the blocks.
                tally.kept[1:] = [np.concatenate(tally.kept[1:])]
        return total


class _Search:
    """The hunt for some ranks of one column, numbered through all its groups in turn."""

    def __init__(self, ranks: Ints, moments: Moments, column: int) -> None:
        count = moments.count[column].astype(np.intp)
        group = np.searchsorted(np.cumsum(count), ranks, "right")
        self.ranks = ranks
        self.low = pack(moments.min[column, group], group, len(count))
        self.high = pack(moments.max[column, group], group, len(count))
        self.size = count[group]
        self.rows = int(count.sum())

    def open(self) -> tuple[Packed, Packed, Ints]:
        """The distinct intervals that still hide a wanted rank, and how many values they hold."""
        first = self.low != self.high
        first[1:] &= self.low[1:] != self.low[:-1]
        return self.low[first], self.high[first], self.size[first]

    def collect(self) -> tuple[Packed, Mask]:
        low, high, _ = self.open()
        edges = np.column_stack([low, _next(high)]).ravel()
        return edges, np.arange(len(edges) + 1) % 2 == 1

    def split(self, ways: int, by_bits: bool) -> tuple[Packed, Mask]:
        low, high, _ = self.open()
        start, stop = value_of(low)[:, None], value_of(high)[:, None]
        share = np.arange(1, ways) / ways
        if by_bits:
            # Even steps through the floats themselves end any search, however skewed the values.
            first, last = _bits(start), _bits(stop)
            half = ((last // 2 - first // 2) * share).astype(np.int64)
            inner = _bits(first + half + half).view(np.float64)
        else:
            inner = start * (1 - share) + stop * share
        inner = repack(np.clip(inner, start, stop), low[:, None])
        edges = np.unique(np.concatenate([low, inner.ravel(), high, _next(high)]))
        return edges, np.zeros(len(edges) + 1, np.bool_)

    def guess(self, sample: Floats) -> tuple[tuple[Packed, Mask], float]:
        """Bracket each rank by the sample. Also returns how many values the brackets hold."""
        size = len(sample)
        share = (self.ranks + 0.5) / self.rows
        margin = 3.5 * np.sqrt(share * (1 - share) * size) + 2
        padded = np.concatenate([[-np.inf], sample, [np.inf]])
        low, high = (
            padded[np.clip(share * size + 1 + reach, 0, size + 1).astype(np.intp)]
            for reach in (-margin, margin)
        )
        low.sort()
        high.sort()
        # The ends get buckets of their own: a much repeated value is counted, not collected.
        edges = np.unique(np.concatenate([low, _next(low), high, _next(high)]))
        inside = np.searchsorted(low, edges, "left") > np.searchsorted(high, edges, "right")
        collect = np.concatenate([[False], inside])
        held = np.count_nonzero(collect[np.searchsorted(edges, sample, "right")])
        return (edges, collect), (held + 2 * len(low) ** 0.5) * self.rows / max(size, 1)

    def narrow(self, tally: _Tally, collect: Mask) -> None:
        ends = np.cumsum(tally.count)
        bucket = np.searchsorted(ends, self.ranks, "right")
        # A rank that is already known lies in a gap between the edges, which may span groups.
        known = self.low == self.high
        low = np.where(known, value_of(self.low), tally.low[bucket])
        high = np.where(known, value_of(self.high), tally.high[bucket])
        found = collect[bucket]
        if found.any():
            kept = np.concatenate(tally.kept)
            tally.kept.clear()
            kept.sort()
            position = np.cumsum(tally.count * collect)[bucket] - (ends[bucket] - self.ranks)
            low[found] = high[found] = value_of(kept)[position[found]]
        self.low, self.high = repack(low, self.low), repack(high, self.high)
        self.size = tally.count[bucket]


def _distinct(ranks: Ints) -> Ints:
    """`np.unique` hashes integers, which takes many times as long."""
    ordered = np.sort(ranks, axis=None)
    distinct: Ints = ordered[np.diff(ordered, prepend=-1) > 0]
    return distinct


def _next(packed: Packed) -> Packed:
    with np.errstate(over="ignore"):
        return repack(np.nextafter(value_of(packed), np.inf), packed)


def _bits(x: Packed) -> Packed:
    """Map floats to integers in the same order, or those integers back."""
    bits = x.view(np.int64)
    return bits ^ ((bits >> 63) & np.int64(2**63 - 1))


def _plan(
    searches: dict[int, _Search], samples: Floats | None, passes: int
) -> dict[int, tuple[Packed, Mask]]:
    sizes = [search.open()[2] for search in searches.values()]
    values, intervals = sum(int(size.sum()) for size in sizes), sum(map(len, sizes))
    if samples is not None and passes == 0:
        ordered = {c: np.sort(samples[c][~np.isnan(samples[c])]) for c in searches}
        if values > samples.size:
            guesses = {c: search.guess(ordered[c]) for c, search in searches.items()}
            if sum(held for _, held in guesses.values()) <= min(MOST_VALUES, values):
                return {column: plan for column, (plan, _) in guesses.items()}
        if values > MOST_VALUES:
            step = samples.size // MOST_BUCKETS + 1
            edges = {column: np.unique(row[::step]) for column, row in ordered.items()}
            return {c: (e, np.zeros(len(e) + 1, np.bool_)) for c, e in edges.items()}
    if values <= MOST_VALUES:
        return {column: search.collect() for column, search in searches.items()}
    # Enough buckets that the next pass can collect, even where the values crowd together.
    ways = max(min(MOST_BUCKETS // intervals, 64 * values // MOST_VALUES), 4)
    return {column: search.split(ways, passes % 2 == 1) for column, search in searches.items()}


def by_narrowing(positions: Ragged, moments: Moments, sample: Floats | None) -> Fit[Floats]:
    def neighbours(column: int) -> tuple[Ints, Floats]:
        count, own = moments.count[column], positions[column]
        group, within = own.places()[0], own.values()
        ranks = np.stack([np.floor(within), np.ceil(within)]) + (np.cumsum(count) - count)[group]
        return ranks.astype(np.intp), within % 1

    searches = [_Search(_distinct(neighbours(c)[0]), moments, c) for c in range(len(moments.count))]
    passes = 0
    while active := {c: s for c, s in enumerate(searches) if (s.low != s.high).any()}:
        plans = _plan(active, sample, passes)
        tallies = yield _Buckets(plans)
        for column, search in active.items():
            search.narrow(tallies.pop(column), plans[column][1])
        passes += 1

    found = []
    for column, search in enumerate(searches):
        ranks, share = neighbours(column)
        below, above = value_of(search.low)[np.searchsorted(search.ranks, ranks)]
        found.append(between(below, above, share))
    return np.concatenate(found)
