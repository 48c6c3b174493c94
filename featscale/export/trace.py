"""A chain's results as expressions, with the checks of `transform`. Every target prints these.

check(y, bad, x, problem)  y, but where `bad` holds, an error that says x has the problem
lost(x, y)                 whether x is not missing and y is no finite number
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from featscale.errors import FeatscaleError, UsageError, listing, quote
from featscale.export import formulas
from featscale.export.expression import Expr, UntranslatableError, walk
from featscale.model.chain import Chain, no_result, outside_domain
from featscale.model.model import Model
from featscale.steps.base import Step
from featscale.steps.syntax import Call

Rules = Mapping[str, Callable[..., Expr]]


def _lacking(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: Any) -> NoReturn:
        raise UntranslatableError(what)

    return refuse


# The rules of a target that has arithmetic and little else.
REFUSALS: Rules = {
    "normal score": _lacking("the inverse of the normal distribution"),
    "normal rank": _lacking("the normal distribution"),
    "nearest knot": _lacking("the steps before it to reproduce tied values to the last bit"),
}


@dataclass(frozen=True)
class Tracer:
    target: str
    # How the operations that the target lacks are put together from those that it has.
    rules: Rules
    inverse: bool

    def chain(self, chain: Chain, xs: Sequence[Any]) -> list[Expr]:
        """`xs` has a stand-in for each column, or one for them all."""
        for position, (call, step) in enumerate(self.steps(chain)):
            xs = self.step(chain, call, step, xs, may_be_infinite=position == 0)
        return list(xs)

    def steps(self, chain: Chain) -> list[tuple[Call, Step]]:
        return list(zip(chain.calls, chain.steps, strict=True))[:: -1 if self.inverse else 1]

    def step(
        self, chain: Chain, call: Call, step: Step, xs: Sequence[Any], may_be_infinite: bool = False
    ) -> list[Expr]:
        steps = [step.take(slice(i, i + 1)) for i in range(len(xs))] if len(xs) > 1 else [step]
        inputs, problem = xs, no_result(call, self.inverse)
        try:
            if step.domain and not self.inverse:
                xs = [_check(x, step.outside(x), x, outside_domain(call)) for x in xs]
            with np.errstate(all="ignore"):
                ys = (formulas.invert if self.inverse else formulas.apply)(steps, xs)
            results = []
            for x, y in zip(xs, ys, strict=True):
                lost = Expr("lost", x, y)
                results.append(
                    _check(y, lost | np.isinf(x) if may_be_infinite else lost, x, problem)
                )
            return self._lower(results, inputs)
        except UntranslatableError as error:
            what = f"the inverse of {call}" if self.inverse else call
            raise FeatscaleError(
                f"{what} cannot be written in {self.target}, because it needs {error}",
                f"It scales {listing(chain.columns)}. Fit with another step, or use "
                f"{'inverse' if self.inverse else 'transform'}.",
            ) from None

    def on_ties(self, model: Model, chain: Chain, x: Expr, y: Expr) -> Expr:
        """The results `y` of a whole chain, corrected where the raw `x` is on a tie."""
        return y if self.inverse else self._lower([formulas.on_ties(model, chain, x, y)], [x, y])[0]

    def _lower(self, roots: list[Expr], known: Sequence[Expr]) -> list[Expr]:
        """Follow the rules, in place, in all that lies between `known` and `roots`."""
        for node in walk(roots, known):
            if rule := self.rules.get(node.operation):
                spelt = rule(*node.args)
                node.operation, node.args = spelt.operation, spelt.args
        return roots


def _check(y: Any, bad: Any, x: Expr, problem: str) -> Expr:
    checked = Expr("check", y, bad, x, problem)
    checked.column = x.column
    return checked


def chains_of(model: Model, absent: Collection[str], inverse: bool) -> list[Chain]:
    """The chains to export, without the columns `absent`."""
    chains = [
        chain.take(np.flatnonzero([name not in absent for name in chain.columns]))
        for chain in model.chains
    ]
    needed = {*model.by, *([] if inverse else model.features)}
    for whole, chain in zip(model.chains, chains, strict=True):
        if chain.columns and inverse:
            chain.check_invertible("-x leaves columns out")
        if chain.columns and chain.by_row:
            needed.update(whole.columns)
    chains = [chain for chain in chains if chain.columns]
    for name in absent:
        if name in needed or (not chains and name in model.columns):
            raise UsageError(
                f"the export cannot do without column {quote(name)}",
                "The inverse needs the --by columns, a scaled one, and all or none of those of zca."
                if inverse
                else "-x is for the target and for columns that are neither scaled nor in --by.",
            )
    return chains
