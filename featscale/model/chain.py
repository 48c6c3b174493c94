"""Fitted steps applied in order to some columns, with every result checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from featscale.arrays import CACHED, Floats, Ints, slabs, strips
from featscale.errors import CellError, UsageError, listing
from featscale.model.batch import Batch
from featscale.steps.base import Step
from featscale.steps.syntax import Call

UNGROUPED = np.zeros(1, np.intp)


def outside_domain(call: Call, first: bool = True) -> str:
    when = "" if first else ", after the earlier steps,"
    return f"is{when} outside the domain of {call.name}, which needs {call.kind.domain}"


def no_result(call: Call, inverse: bool) -> str:
    if inverse:
        return f"is beyond what {call.name} can map back to a finite number"
    return f"has no finite result under {call.name}"


def check_domain(call: Call, batch: Batch, first: bool) -> None:
    batch.refuse(call.kind.outside(batch.x), outside_domain(call, first), call.kind.advice)


@dataclass(frozen=True, eq=False)
class Chain:
    columns: tuple[str, ...]
    calls: tuple[Call, ...]
    steps: tuple[Step, ...]

    @property
    def method(self) -> str:
        return "+".join(map(str, self.calls))

    @cached_property
    def by_row(self) -> bool:
        return any(step.by_row for step in self.steps)

    @property
    def jumps(self) -> bool:
        return any(step.jumps for step in self.steps)

    @property
    def invertible(self) -> bool:
        return all(step.invertible for step in self.steps)

    @classmethod
    def stacked(cls, parts: Sequence[Chain]) -> Chain:
        """One chain for the columns of each in turn. They have the same calls."""
        if len(parts) == 1:
            return parts[0]
        names = tuple(name for part in parts for name in part.columns)
        steps = zip(*(part.steps for part in parts), strict=True)
        return cls(names, parts[0].calls, tuple(map(Step.stacked, steps)))

    def take(self, columns: Ints) -> Chain:
        names = tuple(self.columns[i] for i in columns)
        return Chain(names, self.calls, tuple(step.take(columns) for step in self.steps))

    def cut(self, steps: slice) -> Chain:
        return Chain(self.columns, self.calls[steps], self.steps[steps])

    def apply(self, batch: Batch, before_jump: bool = False) -> Floats:
        """`before_jump` says that the result goes on to a step that jumps."""
        alike = self.by_row and (before_jump or self.jumps)
        return self._run(partial(_forward, alike), batch)

    def invert(self, batch: Batch) -> Floats:
        self.check_invertible()
        return self._run(_backward, batch)

    def check_invertible(self, advice: str = "name other columns with -c") -> None:
        if not self.invertible:
            raise UsageError(
                f"{self.method} has no inverse, because a row's norm is not kept",
                f"It was applied to {listing(self.columns)}; {advice}.",
            )

    def _run(self, run: Callable[[list[tuple[Call, Step]], Batch], Floats], batch: Batch) -> Floats:
        if not self.steps:
            return batch.x

        def through(steps: Sequence[Step], batch: Batch) -> Floats:
            steps = steps if batch.group is None else [s.for_rows(batch.group) for s in steps]
            with np.errstate(all="ignore"):
                return run(list(zip(self.calls, steps, strict=True)), batch)

        if self.by_row or batch.x.size <= CACHED:
            y = through(self.steps, batch)
            return y.copy() if y is batch.x else y
        result, errors = np.empty(batch.x.shape), []
        for columns in slabs(batch.x):
            steps, slab = [s.take(columns) for s in self.steps], batch.select(columns)
            try:
                for rows in strips(slab.x):
                    result[columns, rows] = through(steps, slab.cut(rows))
            except CellError as error:
                errors.append(error)
        if errors:
            raise min(errors, key=lambda error: error.row)
        return result


def _checked(batch: Batch, y: Floats, problem: str) -> Batch:
    finite = np.isfinite(y)
    if not finite.all():
        batch.refuse(~(finite | np.isnan(batch.x)), problem)
    return batch.holding(y)


def _forward(alike: bool, steps: list[tuple[Call, Step]], batch: Batch) -> Floats:
    for position, (call, step) in enumerate(steps):
        if step.domain:
            check_domain(call, batch, first=position == 0)
        y = step.apply_alike(batch.x) if alike else step.apply(batch.x)
        batch = _checked(batch, y, no_result(call, inverse=False))
    return batch.x


def _backward(steps: list[tuple[Call, Step]], batch: Batch) -> Floats:
    for call, step in reversed(steps):
        if step.by_row and (missing := np.isnan(batch.x)).any():
            partial = missing & ~missing.all(axis=0)
            batch.refuse(partial, f"is missing, and the inverse of {call.name} needs whole rows")
        batch = _checked(batch, step.invert(batch.x), no_result(call, inverse=True))
    return batch.x
