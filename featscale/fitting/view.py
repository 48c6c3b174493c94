"""How a computation sees the training rows: which columns, and after which steps."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

from featscale.arrays import Floats, Ints
from featscale.model.batch import Batch
from featscale.model.chain import Chain, check_domain
from featscale.stats.need import Fit, Need, Only
from featscale.steps.syntax import Call


@dataclass(frozen=True)
class Through:
    """The steps so far, and then perhaps the domain check of the next."""

    chain: Chain
    grouped: bool
    checked: Call | None = None
    # Whether the next step jumps.
    before_jump: bool = False

    @property
    def mixes_columns(self) -> bool:
        return self.chain.by_row or bool(self.checked and self.checked.kind.by_row)

    def __call__(self, batch: Batch) -> Floats:
        seen = batch if self.grouped else replace(batch, group=None)
        x = self.chain.apply(seen, self.before_jump)
        if self.checked:
            check_domain(self.checked, batch.holding(x), first=not self.chain.steps)
        return x


@dataclass(frozen=True)
class View:
    """Some of the reader's columns, as a computation wants to see them."""

    columns: Ints
    # What they are put through first.
    through: Callable[[Batch], Floats] | None = None
    grouped: bool = False
    weighted: bool = False
    # Whether their values are then taken as those of one column.
    pooled: bool = False

    def ask(self, need: Need) -> tuple[View, Need]:
        """With no more columns than the need has a use for."""
        if not isinstance(need, Only) or self.pooled:
            return self, need
        through, some = self.through, need.columns
        if isinstance(through, Through) and not through.mixes_columns:
            through = replace(through, chain=through.chain.take(some))
        elif through is not None:
            return self, need
        return replace(self, columns=self.columns[some], through=through), need.need


type Job[T] = Generator[tuple[View, Need], Any, T]


def on[T](view: View, fit: Fit[T]) -> Job[T]:
    total = None
    while True:
        try:
            need = fit.send(total)
        except StopIteration as done:
            result: T = done.value
            return result
        del total
        total = yield view.ask(need)
