"""A seeded, uniform sample of rows.

It feeds the profile and the first guesses of exact searches. No fitted value rests on it.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats, Ints

Tickets = NDArray[np.uint64]


@dataclass
class Lottery:
    """Each row gets a ticket from its position, and the `size` lowest tickets win.

    A worker's copy remembers the best tickets that it has seen. That only spares later blocks from
    sending rows that cannot win, so the sample is the same whoever draws which block.
    """

    size: int
    # Whether it remembers nothing, so that all the strips of a block's columns draw the same rows.
    fresh: bool = False
    _best: Tickets = field(default_factory=lambda: np.empty(0, np.uint64))

    @classmethod
    def for_columns(cls, columns: int) -> Lottery:
        return cls(min(16384, max(500, 2_000_000 // max(columns, 1))))

    def draw(self, x: Floats, seed: int) -> tuple[Tickets, Floats]:
        count = x.shape[1]
        tickets, rows = _afresh(self.size, count, seed) if self.fresh else self.pick(count, seed)
        return tickets, x.take(rows, axis=1)

    def pick(self, count: int, seed: int) -> tuple[Tickets, Ints]:
        """Those of a block's rows that may win, and their tickets."""
        tickets = _scramble(np.arange(count, dtype=np.uint64) + _scramble_seed(seed))
        best = self._best
        rows = np.flatnonzero(tickets <= _cutoff(best, self.size))
        # Merging two sorted runs is quick. A block that is done again brings its tickets twice.
        best = np.sort(np.concatenate([best, np.sort(tickets[rows])]), kind="stable")
        self._best = best = best[np.diff(best, prepend=~best[:1]) != 0][: self.size]
        rows = rows[tickets[rows] <= _cutoff(best, self.size)]
        return tickets[rows], rows


@lru_cache(4)
def _afresh(size: int, count: int, seed: int) -> tuple[Tickets, Ints]:
    return Lottery(size).pick(count, seed)


@dataclass
class Sample:
    """The rows that have won so far."""

    size: int
    parts: list[tuple[Tickets, Floats]] = field(default_factory=list)

    def add(self, part: tuple[Tickets, Floats]) -> None:
        self.parts.append(part)
        held = sum(len(tickets) for tickets, _ in self.parts)
        if held > 2 * self.size or len(self.parts) > 64:
            self.parts = [self._winners()]

    def _winners(self) -> tuple[Tickets, Floats]:
        cutoff = _cutoff(np.sort(np.concatenate([t for t, _ in self.parts])), self.size)
        won = [tickets <= cutoff for tickets, _ in self.parts]
        tickets, values = zip(
            *(
                part if rows.all() else (part[0][rows], part[1].compress(rows, axis=1))
                for part, rows in zip(self.parts, won, strict=True)
            ),
            strict=True,
        )
        return np.concatenate(tickets), np.concatenate(values, axis=1)

    def values(self) -> Floats:
        if len(self.parts) > 1 or len(self.parts[0][0]) > self.size:
            self.parts = [self._winners()]
        return self.parts[0][1]


def _cutoff(ordered: Tickets, size: int) -> int:
    return int(ordered[size - 1]) if len(ordered) >= size else 2**64 - 1


def _scramble_seed(seed: int) -> Tickets:
    return _scramble(np.array([seed % 2**64], np.uint64))


def _scramble(z: Tickets) -> Tickets:
    """The SplitMix64 mixer. Unlike NumPy's generators, it is the same in every release."""
    z = z * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
