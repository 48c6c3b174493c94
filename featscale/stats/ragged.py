"""A list of numbers for each column and group, each as long as it needs to be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from featscale.arrays import Floats, Ints, Mask

# A call for each list is 3 times as slow as an index for each number on lists of 100, and 6 times
# as fast on lists of 10,000. This is about where they meet.
_LONG = 400


@dataclass(frozen=True, eq=False)
class Ragged:
    """It is indexed like an array of columns × groups, which copies none of the numbers."""

    flat: Floats
    starts: Ints
    sizes: Ints
    _derived: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, flat: Floats, sizes: Ints) -> Self:
        """The lists lie end to end, column by column."""
        return cls(flat, (np.cumsum(sizes) - sizes.ravel()).reshape(sizes.shape), sizes)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The columns of each in turn."""
        sizes = np.concatenate([part.sizes for part in parts])
        return cls.of(np.concatenate([part.values() for part in parts]), sizes)

    def __getitem__(self, index: Any) -> Self:
        return replace(self, starts=self.starts[index], sizes=self.sizes[index])

    def take(self, groups: Ints, axis: int) -> Self:
        starts, sizes = (table.take(groups, axis) for table in (self.starts, self.sizes))
        return replace(self, starts=starts, sizes=sizes)

    def columns(self) -> Iterator[Self]:
        return (self[column] for column in range(len(self.sizes)))

    def lists(self) -> Iterator[Floats]:
        bounds = zip(self.starts.ravel().tolist(), self.sizes.ravel().tolist(), strict=True)
        return (self.flat[start : start + size] for start, size in bounds)

    def places(self) -> tuple[Ints, Ints]:
        """For every number in turn: which list it is in, and its place in that list."""
        sizes = self.sizes.ravel()
        owner = np.repeat(np.arange(len(sizes)), sizes)
        return owner, np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]

    def indices(self) -> Ints:
        """For every number in turn, where it is in `flat`."""
        sizes = self.sizes.ravel()
        indices = np.repeat(self.starts.ravel() - (np.cumsum(sizes) - sizes), sizes)
        indices += np.arange(len(indices))
        return indices

    def values(self) -> Floats:
        return self.flat.take(self.indices())

    def fill(self, values: Floats) -> None:
        """Overwrite every number in turn."""
        if len(values) < _LONG * self.sizes.size:
            self.flat[self.indices()] = values
            return
        for own, new in zip(self.lists(), self.of(values, self.sizes).lists(), strict=True):
            own[:] = new

    def padded(self) -> Floats:
        """The lists as the rows of one table, filled up with NaN."""
        table = np.full((self.sizes.size, self.sizes.max()), np.nan)
        table[self.places()] = self.values()
        return table

    def is_finite(self) -> Mask:
        """For each list, whether all of its numbers are."""
        before = np.append(0, np.cumsum(~np.isfinite(self.flat)))
        finite: Mask = before[self.starts + self.sizes] == before[self.starts]
        return finite

    def where(self, chosen: Mask, other: Ragged) -> Ragged:
        """The same lists, but with those of `other` in the places `chosen`."""
        starts = np.where(chosen, other.starts + len(self.flat), self.starts)
        sizes = np.where(chosen, other.sizes, self.sizes)
        return Ragged(np.concatenate([self.flat, other.flat]), starts, sizes)

    def derive[T](self, make: Callable[[Ragged], T]) -> T:
        """`make(self)`, which is kept for every selection that is taken from now on."""
        if make not in self._derived:
            self._derived[make] = make(self)
        derived: T = self._derived[make]
        return derived
