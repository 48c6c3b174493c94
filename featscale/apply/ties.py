"""Finding a chain's tied training values again in data of the other float precision."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from featscale.arrays import Floats, Ints
from featscale.errors import CellError
from featscale.model.batch import Batch
from featscale.model.chain import Chain
from featscale.stats.order import pack
from featscale.values.precision import is_telltale, single


@dataclass(frozen=True)
class Ties:
    """The raw values at which one column's result jumps, as float32, in rising order by group."""

    group: Ints
    narrowed: Floats
    results: Floats
    # Whether training was float32, so that a float64 which rounds to a tie is on it.
    was_single: bool

    @classmethod
    def of(cls, chain: Chain, column: int, was_single: bool | None) -> Self | None:
        """Where the precision of training is not known, values are taken as they are."""
        position = next((i for i, step in enumerate(chain.steps) if step.jumps), None)
        if position is None or chain.by_row or was_single is None:
            return None
        chain = chain.take(np.array([column]))
        before, after = chain.cut(slice(position)), chain.cut(slice(position, None))
        group, below, values, above = chain.steps[position].ties()
        with suppress(CellError):
            raw = (before.invert(Batch.of(v[None], group))[0] for v in (below, values, above))
            below, narrowed, above = map(single, raw)
            # Where float32 cannot tell a tie from its neighbours, a value stays what it is.
            clear = (narrowed != below) & (narrowed != above) & (is_telltale(narrowed) | was_single)
            if clear.any():
                results = after.apply(Batch.of(values[None, clear], group[clear]))[0]
                return cls(group[clear], narrowed[clear], results, was_single)
        return None

    def correct(self, x: Floats, group: Ints | None, y: Floats) -> None:
        """Change `y`, the results for the raw values `x`, in place."""
        narrowed = single(x)
        rows = np.flatnonzero((narrowed == x) != self.was_single)
        known = pack(self.narrowed, self.group, 2)
        groups = np.broadcast_to(0 if group is None else group, x.shape)
        wanted = pack(narrowed[rows], groups[rows], 2)
        at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        found = known[at] == wanted
        y[rows[found]] = self.results[at[found]]
