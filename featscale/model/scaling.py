"""A model bound to the columns of one input: ranges, groups and chains applied to a block."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featscale.errors import CellError
from featscale.model.chain import Chain, refuse
from featscale.model.model import Model
from featscale.model.ties import Ties
from featscale.options import OutOfRange
from featscale.stats.need import Floats, Ints, Mask
from featscale.values.precision import same_value


@dataclass(frozen=True)
class Scaled:
    y: Floats
    # The rows that `y` holds, if some were dropped.
    kept: Mask | None
    # Per column, how many values were outside the training range.
    outside: Ints


class _Fitted:
    """Either the grouped or the ungrouped parameters, for the columns `names` in that order."""

    def __init__(self, model: Model, names: Sequence[str], grouped: bool) -> None:
        index = {name: i for i, name in enumerate(model.columns)}
        wanted = np.array([index[name] for name in names], np.intp)
        source = model.grouping if grouped else None
        self.low = (source.min if source else model.profile.min[:, None])[wanted]
        self.high = (source.max if source else model.profile.max[:, None])[wanted]
        self.was_single = model.profile.was_single[wanted]
        self.chains: list[tuple[Ints, Chain]] = []
        start = 0
        for chain in (source or model).chains:
            rows = np.flatnonzero((start <= wanted) & (wanted < start + len(chain.columns)))
            if chain.by_row:  # A sum must not depend on the order of the file's columns.
                rows = rows[np.argsort(wanted[rows])]
            if len(rows):
                self.chains.append((rows, chain.take(wanted[rows] - start)))
                self._use_stated_limits(*self.chains[-1])
            start += len(chain.columns)
        target = [name == model.target for name in names]
        self.low[target], self.high[target] = -np.inf, np.inf

    @cached_property
    def _ties(self) -> list[tuple[int, Ties]]:
        return [
            (row, ties)
            for rows, chain in self.chains
            if any(step.jumps for step in chain.steps)
            for column, row in enumerate(rows.tolist())
            if (ties := Ties.of(chain, column, self.was_single[row]))
        ]

    def _use_stated_limits(self, rows: Ints, chain: Chain) -> None:
        for position, step in enumerate(chain.steps):
            if step.by_row:
                return
            if limits := step.limits():
                for ends, limit in zip((self.low, self.high), limits, strict=True):
                    ends[rows] = _before(chain, position, limit, ends.shape[1])
                self.low[np.isnan(self.low)], self.high[np.isnan(self.high)] = -np.inf, np.inf
                return

    def run(self, x: Floats, group: Ints | None, inverse: bool) -> Floats:
        whole = len(self.chains) == 1 and not self.chains[0][1].by_row
        y = x if whole else np.empty(x.shape)
        for rows, chain in self.chains:
            try:
                part = (chain.invert if inverse else chain.apply)(x if whole else x[rows], group)
            except CellError as error:
                error.column = int(rows[error.column])
                raise
            if whole:
                y = part
            else:
                y[rows] = part
        for row, ties in () if inverse else self._ties:
            ties.correct(x[row], group, y[row])
        return y


def _before(chain: Chain, position: int, value: float, groups: int) -> Floats:
    """The inputs that reach step `position` as `value`; NaN where none does."""
    values = np.full((len(chain.columns), groups), value)
    with np.errstate(all="ignore"):
        for step in reversed(chain.steps[:position]):
            values = step.for_rows(np.arange(groups)).invert(values)
    return values


@dataclass(frozen=True, eq=False)
class Scaling:
    model: Model
    # The fitted column behind each row of the arrays that `run` is given.
    names: tuple[str, ...]
    inverse: bool = False
    out_of_range: OutOfRange = "keep"

    @cached_property
    def _ungrouped(self) -> _Fitted:
        return _Fitted(self.model, self.names, grouped=False)

    @cached_property
    def _grouped(self) -> _Fitted:
        return _Fitted(self.model, self.names, grouped=True)

    def run(self, x: Floats, group: Ints | None = None) -> Scaled:
        """Scale columns × rows. Rows whose `group` is −1 get the ungrouped parameters."""
        outside = np.zeros(len(x), np.intp)
        kept: Mask | None = None
        if not self.inverse:
            beyond = self.beyond(x, group)
            if beyond.any():
                outside = np.count_nonzero(beyond, axis=1)
                if self.out_of_range == "error":
                    hint = "--out-of-range keep, clip or drop lets the run go on."
                    refuse(beyond, "is outside the training range", hint)
                elif self.out_of_range == "drop":
                    kept = np.logical_not(beyond.any(axis=0))
            if self.out_of_range == "clip":
                x = np.clip(x, *self.limits(group))
        if kept is None and (group is None or (group >= 0).all()):
            fitted = self._ungrouped if group is None else self._grouped
            return Scaled(fitted.run(x, group, self.inverse), None, outside)

        y = np.empty(x.shape)
        wanted = np.ones(x.shape[1], np.bool_) if kept is None else kept
        known = np.zeros_like(wanted) if group is None else group >= 0
        for grouped in (True, False):
            rows = np.flatnonzero(wanted & (known == grouped))
            if len(rows):
                fitted = self._grouped if grouped else self._ungrouped
                ids = group[rows] if grouped and group is not None else None
                try:
                    y[:, rows] = fitted.run(x.take(rows, axis=1), ids, self.inverse)
                except CellError as error:
                    error.row = int(rows[error.row])
                    raise
        return Scaled(y if kept is None else y.compress(kept, axis=1), kept, outside)

    def beyond(self, x: Floats, group: Ints | None) -> Mask:
        """Which cells are outside the training range."""
        low, high = self.limits(group)
        beyond: Mask = (x < low) | (x > high)
        if beyond.any():
            cells = np.divmod(np.flatnonzero(beyond), x.shape[1])
            nearest = np.clip(
                x[cells], *(np.broadcast_to(end, x.shape)[cells] for end in (low, high))
            )
            beyond[cells] = ~same_value(x[cells], nearest, self._ungrouped.was_single[cells[0]])
        return beyond

    def limits(self, group: Ints | None) -> tuple[Floats, Floats]:
        """The range of each cell, in a shape that broadcasts over columns × rows."""
        plain = self._ungrouped
        if group is None:
            return plain.low, plain.high
        low, high = self._grouped.low.take(group, axis=1), self._grouped.high.take(group, axis=1)
        low[:, group < 0], high[:, group < 0] = plain.low, plain.high
        return low, high
