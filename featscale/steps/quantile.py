"""The rank transform."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featscale.arrays import Floats, Ints, Mask
from featscale.errors import over_limit
from featscale.stats.knots import KnotSearch
from featscale.stats.need import Fit
from featscale.stats.order import between
from featscale.stats.ragged import Ragged
from featscale.stats.training import Training
from featscale.steps.base import Step

MOST_KNOTS = 1000
MOST_GROUP_KNOTS = 20_000_000
# A converted scaler can have more knots than `fit` makes. The search takes 16-bit strides.
MOST_SEARCHED = 2**16 - 1
# The normal score of a rank of 1e-7.
NORMAL_LIMIT = 5.1993375826


def _runs(knots: Ragged) -> tuple[Ints, Ints, Ints]:
    """Each run of equal knots: its list, and its first and last place there."""
    (owner, place), values = knots.places(), knots.values()
    first = np.flatnonzero((place == 0) | (values != np.roll(values, 1)))
    return owner[first], place[first], place[np.append(first, len(values))[1:] - 1]


def _rungs(knots: Ragged) -> tuple[Floats, Floats]:
    """Beside each knot: the distance to the next, and the rank of a value that equals it."""
    owner, first, last = _runs(knots)
    start, top = knots.starts.ravel()[owner], knots.sizes.ravel()[owner] - 1
    width, level = np.diff(knots.flat, append=np.nan), np.zeros(len(knots.flat))
    width[start + top] = 1
    # The search ends on the last of equal knots, so only that one's level is ever read.
    lowest, highest = first == 0, last == top
    middle = (first + last) / 2 / np.maximum(top, 1)
    level[start + last] = np.select([lowest & highest, lowest, highest], [0.5, 0, 1], middle)
    return width, level


@dataclass(frozen=True, eq=False)
class Quantile(Step):
    # Knot j of n is the j / (n − 1) quantile.
    knots: Ragged
    normal: bool
    rereads = True
    jumps = True
    limits_groups = True

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        m = yield from data.moments()
        count = m.count.astype(np.intp)
        if count.shape[1] > 1:  # A group with no values will get as many as the ungrouped fit.
            lent = np.where(count, count, count.sum(axis=1, keepdims=True))[:, 1:]
            if (needed := int(np.minimum(lent, MOST_KNOTS).sum())) > MOST_GROUP_KNOTS:
                raise over_limit(needed, MOST_GROUP_KNOTS, "groups × columns × knots")
        noise = data.constant & (m.min < m.max)
        wanted = Ragged.of(np.empty(0), np.where(noise, 2, np.minimum(count, MOST_KNOTS)))
        owner, j = wanted.places()
        positions = (
            j * (m.count.ravel()[owner] - 1) / np.maximum(wanted.sizes.ravel()[owner] - 1, 1)
        )
        knots = yield from data.at(Ragged.of(positions, wanted.sizes))
        # Rounding noise gets two knots, so far apart that all of it is ranked 0.5.
        reach = (m.max - m.min)[noise] * 2.0**24
        knots.flat[knots.starts[noise]] -= reach
        knots.flat[knots.starts[noise] + 1] += reach
        return cls(knots, "normal" in args)

    def ties(self) -> tuple[Ints, Floats, Floats, Floats]:
        group, first, last = _runs(self.knots)
        start, top = self.knots.starts[0, group], self.knots.sizes[0, group] - 1
        flat, tied = self.knots.flat, (last > first) | (top == 0)
        below = np.where(first > 0, flat[start + first - 1], np.nan)
        above = np.where(last < top, flat.take(start + last + 1, mode="clip"), np.nan)
        return group[tied], below[tied], flat[start + first][tied], above[tied]

    def nearly_tied(self) -> Mask:
        """For each column and group, whether a last bit's difference could make the rank jump."""
        knots = self.knots.padded()
        tied: Mask = (np.diff(knots) <= 1e-10 * np.abs(knots[:, 1:])).any(axis=1)
        return tied

    def map(self, change: Callable[[Any], Any]) -> Self:
        for table in (_rungs, KnotSearch):  # Once for all the knots, before any are picked.
            self.knots.derive(table)
        return super().map(change)

    def apply(self, x: Floats) -> Floats:
        knots, start, size = self.knots.flat, self.knots.starts, self.knots.sizes
        width, level = self.knots.derive(_rungs)
        at = self.knots.derive(KnotSearch).find(self.knots, x)
        past = x - knots.take(at)
        ranks: Floats = np.clip((at - start + past / width.take(at)) / (size - 1), 0, 1)
        on_knot = np.flatnonzero(past == 0)
        ranks.flat[on_knot] = level.take(at.take(on_knot))
        ranks[past < 0] = 0
        if not self.normal:
            return ranks
        from scipy.special import ndtri

        scores: Floats = np.clip(ndtri(ranks), -NORMAL_LIMIT, NORMAL_LIMIT)
        return scores

    def invert(self, y: Floats) -> Floats:
        if self.normal:
            from scipy.special import ndtr

            y = np.where(np.abs(y) >= NORMAL_LIMIT, y > 0, ndtr(y))
        knots, start, last = self.knots.flat, self.knots.starts, self.knots.sizes - 1
        position = np.clip(y, 0, 1) * last
        below = np.nan_to_num(position).astype(np.intp)
        above = np.minimum(below + 1, last)
        return between(knots[start + below], knots[start + above], position - below)

    def damage(self) -> str | None:
        place = self.knots.places()[1]
        rising = (np.diff(self.knots.values(), prepend=0) >= 0) | (place == 0)
        sized = (self.knots.sizes > 0) & (self.knots.sizes <= MOST_SEARCHED)
        return None if rising.all() and sized.all() else "the knots are not a rising list"
