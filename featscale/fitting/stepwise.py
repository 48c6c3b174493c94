"""Fitting a chain step by step, each on the output of the one before."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.errors import CellError
from featscale.fitting.view import Job, Through, View, on
from featscale.model.batch import Batch
from featscale.model.chain import Chain
from featscale.stats.need import Groups
from featscale.stats.training import Training
from featscale.steps.base import Step
from featscale.steps.syntax import Call

Remarks = list[tuple[str, Mask]]


class _Nothing:
    """For a pass that is sat out, or whose only aim is to fail at the right cell."""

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
    """The ungrouped fit puts its steps into `ungrouped`, for the grouped one to borrow from."""
    chain, remarks, raw = Chain(names, (), ()), [], data
    # A pool is fitted as one column, whose parameters all its columns then get.
    copies = np.zeros(len(names), np.intp) if view.pooled else slice(None)
    data = after(chain, view, raw)[1]
    # No row is in group 0. Like any group without values, it gets the ungrouped fit.
    empty = (yield from on(view, data.moments())).count == 0
    constant = steady = data.constant
    divided = np.zeros_like(constant)
    so = ", so the ungrouped spread is used" if view.grouped else ", so the divisor is 1"
    for position, call in enumerate(calls):
        view, data = after(chain, view, raw, call.kind.jumps)
        data.was_constant = steady
        if call.kind.domain:
            moments = yield from on(view, data.moments())
            checked = replace(view, through=Through(chain, view.grouped, call, call.kind.jumps))
            if call.kind.by_row:  # The moments do not show which rows are incomplete.
                view = checked
            elif call.kind.outside(moments.min).any():
                yield checked, _Nothing()
        if call.kind.by_row and empty[:, 1:].any():
            # Once filled, a column is mixed with its group's others, and is fitted with them.
            empty = empty.all(axis=0) | ((yield from on(view, data.moments())).count == 0)
        step = yield from on(view, call.kind.fit(data, *call.args))
        if data.flat is not None:
            divided |= data.flat
            remarks.append((data.cause + so, data.flat & ~constant & ~empty))
        if view.grouped:
            while len(ungrouped) <= position:
                yield view, _Nothing()
            if data.flat is not None and data.flat.any():
                step = step.borrow(ungrouped[position], data.flat)
            step = step.where(empty, ungrouped[position])
        else:
            ungrouped.append(step)
        # `take` has a quantile build its search tables, which joining strips would throw away.
        step = step.take(copies) if view.pooled else step
        chain = Chain(names, (*chain.calls, call), (*chain.steps, step))
        remarks += [(text, mask & ~empty) for text, mask in data.remarks]
        steady = data.was_constant & step.keeps_constant
    remarks[:0] = ("constant" + so, constant & divided), ("constant", constant & ~divided)
    return chain, [(text, mask[copies]) for text, mask in remarks]


def stacked(strips: list[tuple[Chain, Remarks]]) -> tuple[Chain, Remarks]:
    """What `fit_chain` gave for some strips, as if their columns had been fitted together."""
    chains, remarks = zip(*strips, strict=True)
    return Chain.stacked(chains), [
        (alike[0][0], np.concatenate([mask for _, mask in alike]))
        for alike in zip(*remarks, strict=True)
    ]


def after(
    chain: Chain, view: View, raw: Training, before_jump: bool = False
) -> tuple[View, Training]:
    """The values that come out of `chain`, and what is known of them without a pass."""
    data = Training(raw.sample, raw.known, raw.findings, raw.effort)
    if chain.steps:
        through = Through(chain, view.grouped, before_jump=before_jump)
        view = replace(view, through=through)
        data = raw.after(chain.method, carry(through, raw.sample))
    return view, data.pooled() if view.pooled else data


def carry(apply: Callable[[Batch], Floats], sample: Floats | None) -> Floats | None:
    """The sample after some steps, as a guide to the next."""
    try:
        return None if sample is None else apply(Batch.of(sample))
    except CellError:
        return None  # The next pass meets the same value, and can say where it is.
