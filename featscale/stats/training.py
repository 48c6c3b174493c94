"""What a step may ask about the values that reach it."""

from dataclasses import dataclass, field, replace

import numpy as np

from featscale.arrays import Floats, Ints, Mask, pick
from featscale.stats.moments import Moments, MomentsNeed
from featscale.stats.need import Fit, Groups
from featscale.stats.ragged import Ragged
from featscale.stats.ranks import Effort, order_statistics
from featscale.stats.sample import Lottery, Sample


@dataclass(frozen=True)
class Findings:
    """What passes have shown about some columns, after some steps.

    `auto` looks at the values before their chain is fitted, and no pass need then be made twice.
    """

    columns: Ints
    steps: str = ""
    _answers: dict[tuple[str, object, int], Floats] = field(default_factory=dict)

    def recall(self, question: object) -> Floats | None:
        keys = [(self.steps, question, column) for column in self.columns.tolist()]
        known = all(key in self._answers for key in keys)
        return np.stack([self._answers[key] for key in keys]) if known else None

    def keep(self, question: object, answers: Floats) -> None:
        for column, answer in zip(self.columns.tolist(), answers, strict=True):
            self._answers[self.steps, question, column] = answer


@dataclass
class Training:
    """Some columns of the training rows. Every answer is shaped columns × groups."""

    # A uniform sample of the rows, for first guesses. A grouped fit has none.
    sample: Floats | None
    known: Moments | None = None
    findings: Findings | None = None
    effort: Effort = field(default_factory=Effort)
    # What was constant before the earlier steps, which can make its rounding noise look large.
    was_constant: Mask | None = None
    # Where `divisor` found no spread.
    flat: Mask | None = None
    cause: str = "no spread"
    # Things worth telling the user, each with the columns × groups that it is true of. A step adds
    # the same ones whatever the data, even if true of none, so that its strips can be joined.
    remarks: list[tuple[str, Mask]] = field(default_factory=list)

    def take(self, columns: Ints) -> Training:
        sample = None if self.sample is None else pick(self.sample, columns)
        findings = self.findings and replace(self.findings, columns=self.findings.columns[columns])
        return Training(sample, self.known and self.known.take(columns), findings, self.effort)

    def after(self, steps: str, sample: Floats | None) -> Training:
        """The same columns once they have been through `steps`, which gave `sample`."""
        findings = self.findings and replace(self.findings, steps=steps)
        return Training(sample, None, findings, self.effort)

    def pooled(self) -> Training:
        sample = None if self.sample is None else self.sample.reshape(1, -1)
        return Training(sample, self.known and self.known.pooled(), effort=self.effort)

    def moments(self) -> Fit[Moments]:
        if self.known is None and (table := self._recall("moments")) is not None:
            self.known = Moments(table.swapaxes(0, 1))
        if self.known is None:
            found: Moments = yield MomentsNeed()
            self.known = found
            self._keep("moments", found.table.swapaxes(0, 1))
        return self.known

    def _recall(self, question: object) -> Floats | None:
        return self.findings.recall(question) if self.findings else None

    def _keep(self, question: object, answers: Floats) -> None:
        if self.findings:
            self.findings.keep(question, answers)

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
        return (yield from order_statistics(positions, moments, self.sample, self.effort))

    def percentiles(self, *percents: float) -> Fit[list[Floats]]:
        """Exact, with linear interpolation (type 7)."""
        moments = yield from self.moments()
        if len(kept := [v for v in map(self._recall, percents) if v is not None]) == len(percents):
            return kept
        present = moments.count > 0
        positions = (moments.count[present, None] - 1) * np.array(percents) / 100
        found = yield from self.at(Ragged.of(positions.ravel(), present * len(percents)))
        values = np.full((len(percents), *present.shape), np.nan)
        values[:, present] = found.flat.reshape(positions.shape).T
        for percent, answers in zip(percents, values, strict=True):
            self._keep(percent, answers)
        return list(values)


@dataclass(frozen=True)
class Basics:
    """The moments and the sample of some rows, which every fit starts from."""

    moments: Moments
    sample: Sample

    @classmethod
    def of(cls, x: Floats, lottery: Lottery, seed: int) -> Basics:
        table, *_ = MomentsNeed().summarise(x, Groups.single(x.shape[1]))
        return cls(Moments(table), Sample(lottery.size, [lottery.draw(x, seed)]))

    @classmethod
    def side_by_side(cls, strips: list[Basics]) -> Basics:
        """From consecutive columns of the same rows."""
        tickets, values = zip(*(strip.sample.parts[0] for strip in strips), strict=True)
        table = np.concatenate([strip.moments.table for strip in strips], axis=1)
        return cls(Moments(table), Sample(strips[0].sample.size, [(tickets[0], np.vstack(values))]))

    def added_to(self, total: Basics | None) -> Basics:
        if total is None:
            return self
        MomentsNeed().merge(total.moments, (self.moments.table, np.zeros(1, np.intp), 1))
        total.sample.add(*self.sample.parts)
        return total

    def training(self) -> Training:
        return Training(self.sample.values(), self.moments)
