"""Numbers such as -200 and 9999 that stand for a missing value, and would be fitted as data."""

from collections.abc import Sequence

import numpy as np

from featscale.arrays import Floats, Mask
from featscale.errors import listing
from featscale.stats.training import Training

_NINES = np.array([-9, 999.9, -99.9, -999.9, -9999.9, -99.99, -999.99, 9999.9, 999.99, 9999.99])
_NINES = np.append(_NINES, [sign * (10.0**n - 1) for n in range(2, 11) for sign in (1, -1)])
_NINES = np.append(_NINES, _NINES.astype(np.float32))
_FEWEST_OTHERS = 3


def placeholders(names: Sequence[str], data: Training, decimal: str) -> list[str]:
    """A remark for each number that is repeated at one end of a column, far from the rest."""
    m, sample = data.known, data.sample
    assert m is not None and sample is not None
    columns: dict[str, list[str]] = {}
    for end, other, near in (
        (m.min, m.max, sample <= m.min + 1),
        (m.max, m.min, sample >= m.max - 1),
    ):
        # Few columns get past this, which keeps a very wide table quick.
        repeats = np.count_nonzero(sample == end, axis=1)
        alone = repeats == np.count_nonzero(near, axis=1)
        suspects = np.flatnonzero(alone & (repeats > 1) & (end[:, 0] != 0))
        for column in suspects[_is_far(sample[suspects], end[suspects], other[suspects])].tolist():
            token = _spell(end[column, 0]).replace(".", decimal)
            columns.setdefault(token, []).append(names[column])
    return [
        f"{listing(found)}: {token} is repeated far from every other value "
        f"(if it means missing in every column, pass --na={token})"
        for token, found in columns.items()
    ]


def _is_far(x: Floats, end: Floats, other: Floats) -> Mask:
    """The more that `end` looks like a code, the fewer standard deviations away it need be."""
    # A code at the other end is no part of the spread.
    rest = ~np.isnan(x) & (x != end) & ~((x == other) & (_is_nines(other) | (other < 0)))
    count = rest.sum(axis=1)
    with np.errstate(all="ignore"):
        mean = x.sum(axis=1, where=rest) / count
        spread = np.sqrt(np.sum((x - mean[:, None]) ** 2, axis=1, where=rest) / count)
        gap = np.abs(x - end).min(axis=1, where=rest, initial=np.inf)
        lone_negative = (end[:, 0] < 0) & ~(x < 0).any(axis=1, where=rest)
        needed = np.select([lone_negative, _is_nines(end)[:, 0]], [0.5, 2], 20) * spread
    far: Mask = (count >= _FEWEST_OTHERS) & (spread > 0) & (gap > needed)
    return far


def _is_nines(x: Floats) -> Mask:
    found: Mask = (x[..., None] == _NINES).any(axis=-1)
    return found


def _spell(value: np.float64) -> str:
    """As it was before any trip through float32."""
    is_single = abs(value) < 1e6 and np.float32(value) == value
    return str(np.float32(value) if is_single else value).removesuffix(".0")
