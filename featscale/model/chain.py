"""Fitted steps applied in order to some columns, with every result checked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featscale.errors import CellError, UsageError, listing
from featscale.stats.need import Floats, Ints, Mask, first_cell, slabs
from featscale.steps.base import Step
from featscale.steps.syntax import Call


def refuse(bad: Mask, problem: str, hint: str = "") -> None:
    """Raise for the first row of a columns × rows mask that has a bad cell."""
    if bad.any():
        raise CellError(*first_cell(bad), problem, hint)


def check_domain(call: Call, x: Floats, first: bool) -> None:
    kind, when = call.kind, "" if first else ", after the earlier steps,"
    refuse(
        kind.outside(x),
        f"is{when} outside the domain of {call.name}, which needs {kind.domain}",
        "asinh and yeojohnson take any number. In transform, --out-of-range clip also helps.",
    )


def _check_result(x: Floats, y: Floats, problem: str) -> None:
    finite = np.isfinite(y)
    if not finite.all():
        refuse(~(finite | np.isnan(x)), problem)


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

    def take(self, columns: Ints) -> "Chain":
        return replace(
            self,
            columns=tuple(self.columns[i] for i in columns),
            steps=tuple(step.take(columns) for step in self.steps),
        )

    def apply(self, x: Floats, group: Ints | None = None) -> Floats:
        """Scale columns × rows. `group` is each row's group, if the chain was fitted by group."""
        return self._run(_forward, x, group)

    def invert(self, y: Floats, group: Ints | None = None) -> Floats:
        self.check_invertible()
        return self._run(_backward, y, group)

    def check_invertible(self) -> None:
        if self.by_row:
            raise UsageError(
                f"{self.method} has no inverse, because a row's norm is not kept",
                f"It was applied to {listing(self.columns)}; name other columns with -c.",
            )

    def _run(
        self,
        run: Callable[[list[tuple[Call, Step]], Floats], Floats],
        x: Floats,
        group: Ints | None,
    ) -> Floats:
        if not self.steps:
            return x
        pieces = [slice(0, None)] if self.by_row else slabs(x)
        result = np.empty(x.shape)
        errors = []
        with np.errstate(all="ignore"):
            for piece in pieces:
                steps = self.steps if len(pieces) == 1 else [s.take(piece) for s in self.steps]
                steps = steps if group is None else [s.for_rows(group) for s in steps]
                try:
                    result[piece] = run(list(zip(self.calls, steps, strict=True)), x[piece])
                except CellError as error:
                    error.column += piece.start
                    errors.append(error)
        if errors:
            raise min(errors, key=lambda error: error.row)
        return result


def _forward(steps: list[tuple[Call, Step]], x: Floats) -> Floats:
    for position, (call, step) in enumerate(steps):
        if step.domain:
            check_domain(call, x, first=position == 0)
        y = step.apply(x)
        _check_result(x, y, f"has no finite result under {call.name}")
        x = y
    return x


def _backward(steps: list[tuple[Call, Step]], y: Floats) -> Floats:
    for call, step in reversed(steps):
        x = step.invert(y)
        _check_result(y, x, f"is beyond what {call.name} can map back to a finite number")
        y = x
    return y
