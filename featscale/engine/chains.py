"""Fitting a chain step by step, each on the output of the one before."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featscale.engine.driver import Job, View, on
from featscale.errors import CellError, FeatscaleError, quote
from featscale.model.chain import Chain, check_domain
from featscale.stats.need import Floats, Groups, Ints, Mask
from featscale.stats.training import Training
from featscale.steps.base import Step
from featscale.steps.syntax import Call

Remarks = list[tuple[str, Mask]]


@dataclass(frozen=True)
class _Through:
    chain: Chain
    grouped: bool

    def __call__(self, x: Floats, group: Ints | None) -> Floats:
        return self.chain.apply(x, group if self.grouped else None)


@dataclass(frozen=True)
class _FindOutsider:
    """A pass whose only aim is to fail at the right cell."""

    call: Call
    first: bool

    def summarise(self, x: Floats, groups: Groups) -> None:
        check_domain(self.call, x, self.first)

    def merge(self, total: None, part: None) -> None:
        return None


class _Idle:
    """Sits out a pass."""

    def summarise(self, x: Floats, groups: Groups) -> None:
        return None

    def merge(self, total: None, part: None) -> None:
        return None


def fit_chain(
    names: tuple[str, ...],
    calls: tuple[Call, ...],
    view: View,
    data: Training,
    ungrouped: list[Step],
) -> Job[tuple[Chain, Remarks]]:
    """The ungrouped fit puts its steps into `ungrouped`, where the grouped one borrows spreads."""
    chain, remarks, raw = Chain(names, (), ()), [], data.sample
    constant = steady = data.constant
    divided = np.zeros_like(constant)
    so = ", so the ungrouped spread is used" if view.grouped else ", so the divisor is 1"
    for position, call in enumerate(calls):
        if chain.steps:
            view = replace(view, through=_Through(chain, view.grouped))
            data = Training(carry(chain.apply, raw), was_constant=steady)
        if call.kind.domain:
            moments = yield from on(view, data.moments())
            if call.kind.outside(moments.min).any():
                yield view, _FindOutsider(call, not chain.steps)
        step = yield from on(view, call.kind.fit(data, *call.args))
        if not view.grouped:
            ungrouped.append(step)
        if data.flat is not None and data.flat.any():
            if view.grouped:
                while len(ungrouped) <= position:
                    yield view, _Idle()
                step = step.borrow(ungrouped[position], data.flat)
            divided |= data.flat
            remarks.append((data.cause + so, data.flat & ~constant))
        chain = Chain(names, (*chain.calls, call), (*chain.steps, step))
        remarks += data.remarks
        steady = steady & step.keeps_constant
    return chain, [
        ("constant" + so, constant & divided),
        ("constant", constant & ~divided),
        *remarks,
    ]


def carry(apply: Callable[[Floats], Floats], sample: Floats | None) -> Floats | None:
    """The sample after some steps, as a guide to the next."""
    try:
        return None if sample is None else apply(sample)
    except CellError:
        return None  # The next pass meets the same value, and can say where it is.


def complete(grouped: Chain, plain: Chain, empty: Mask) -> Chain:
    """Give the ungrouped parameters to each column × group that has no value."""
    column, group = np.nonzero(empty)

    def settle(step: Step, fallback: Step) -> Step:
        parameters: dict[str, Any] = step.parameters
        for name, values in parameters.items():
            if isinstance(values, np.ndarray):
                other = fallback.parameters[name][column, 0]
                if values.ndim == 3:
                    other = other[:, : np.count_nonzero(~np.isnan(other), axis=1).max()]
                    size = max(other.shape[1], values.shape[2])
                    values, other = _pad(values, size), _pad(other, size)
                parameters[name] = values.copy()
                parameters[name][column, group] = other
        return type(step)(**parameters)

    steps = map(settle, grouped.steps, plain.steps) if len(column) else grouped.steps
    return replace(grouped, steps=tuple(steps))


def _pad(knots: Floats, size: int) -> Floats:
    padded = np.full((*knots.shape[:-1], size), np.nan)
    padded[..., : knots.shape[-1]] = knots
    return padded


def check_finite(chain: Chain) -> Chain:
    for call, step in zip(chain.calls, chain.steps, strict=True):
        for values in step.parameters.values():
            if isinstance(values, np.ndarray):
                bad = np.isinf(values).any(axis=2) if values.ndim == 3 else ~np.isfinite(values)
                if bad.any():
                    raise too_large(chain.columns[np.nonzero(bad)[0][0]], call.name)
    return chain


def too_large(column: str, purpose: str) -> FeatscaleError:
    return FeatscaleError(
        f"column {quote(column)}: its values are too far apart for {purpose} in float64",
        "Is the largest float a stand-in for missing? Pass it to --na.",
    )
