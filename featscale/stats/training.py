"""What a step may ask about the values that reach it."""

from dataclasses import dataclass, field

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.stats.moments import Moments, MomentsNeed
from featscale.stats.need import Fit
from featscale.stats.ragged import Ragged
from featscale.stats.ranks import order_statistics


@dataclass
class Training:
    """Some columns of the training rows. Every answer is shaped columns × groups."""

    # A uniform sample of the rows, for first guesses. A grouped fit has none.
    sample: Floats | None
    known: Moments | None = None
    # What was constant before the earlier steps, which can make its rounding noise look large.
    was_constant: Mask | None = None
    # Where `divisor` found no spread.
    flat: Mask | None = None
    cause: str = "no spread"
    # Things worth telling the user, each with the columns × groups that it is true of.
    remarks: list[tuple[str, Mask]] = field(default_factory=list)

    def moments(self) -> Fit[Moments]:
        if self.known is None:
            self.known = yield MomentsNeed()
        assert self.known is not None
        return self.known

    @property
    def constant(self) -> Mask:
        """Known once `moments` has been asked."""
        assert self.known is not None
        constant = self.known.constant
        return constant if self.was_constant is None else constant | self.was_constant

    def divisor(self, spread: Floats, flat: Mask | None = None) -> Floats:
        """1 where there is no spread, so that such values are only shifted. By default, that is
        in the constant columns."""
        self.flat = (spread == 0) | (self.constant if flat is None else flat)
        return np.where(self.flat, 1.0, spread)

    def at(self, positions: Ragged) -> Fit[Ragged]:
        moments = yield from self.moments()
        return (yield from order_statistics(positions, moments, self.sample))

    def percentiles(self, *percents: float) -> Fit[list[Floats]]:
        """Exact, with linear interpolation (type 7)."""
        moments = yield from self.moments()
        present = moments.count > 0
        positions = (moments.count[present, None] - 1) * np.array(percents) / 100
        found = yield from self.at(Ragged.of(positions.ravel(), present * len(percents)))
        values = np.full((len(percents), *present.shape), np.nan)
        values[:, present] = found.flat.reshape(positions.shape).T
        return list(values)
