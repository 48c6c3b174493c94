"""What the formulas of an exported module call. Where `math` raises, these answer as NumPy does.

A formula works out both sides of some choices, and its step checks the result.
"""

import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from math import inf, nan
from statistics import NormalDist


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(inf, b)


def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else nan


def ln(x: float) -> float:
    return math.log(x) if x > 0 else -inf if x == 0 else nan


def log1p(x: float) -> float:
    return math.log1p(x) if x > -1 else -inf if x == -1 else nan


def exp(x: float) -> float:
    return inf if x > 709.782712893384 else math.exp(x)


def expm1(x: float) -> float:
    return inf if x > 709.782712893384 else math.expm1(x)


def sinh(x: float) -> float:
    return x * inf if abs(x) > 710.4758600739439 else math.sinh(x)


def atanh(x: float) -> float:
    return math.atanh(x) if abs(x) < 1 else x * inf if abs(x) == 1 else nan


def normal_score(rank: float) -> float:
    return NormalDist().inv_cdf(rank) if 0 < rank < 1 else (rank - 0.5) * inf


def normal_rank(score: float) -> float:
    return math.erfc(-score / math.sqrt(2)) / 2


def single(x: float) -> float:
    """The nearest float32."""
    narrowed: float = struct.unpack("f", struct.pack("f", x))[0]
    return narrowed


def coalesce(x: float, otherwise: float) -> float:
    return otherwise if math.isnan(x) else x


def count_up_to(x: float, knots: Sequence[float]) -> int:
    return bisect_right(knots, x)


def element(items: Sequence[float], place: float) -> float:
    """Places count from 1."""
    return items[int(place) - 1] if 1 <= place <= len(items) else nan


def position(items: Sequence[float], x: float) -> float:
    """The first place of x in a rising list, counted from 1."""
    place = bisect_left(items, x) + 1
    return place if element(items, place) == x else nan


def nearest_knot(x: float, knots: Sequence[float]) -> float:
    """The knot that x is but for rounding, or else x. The rank jumps where knots are tied."""
    reached = bisect_right(knots, x)
    around = knots[max(reached - 1, 0) : reached + 1]
    reach = 1e-11 * max(abs(knots[0]), abs(knots[-1]))
    if len(around) == 2:
        reach = min(reach, 1e-6 * (around[1] - around[0]))
    return next((knot for knot in around if abs(x - knot) <= reach), x)


def row_max(sizes: Iterable[float]) -> float:
    return max((size for size in sizes if not math.isnan(size)), default=0.0)


def row_sum(sizes: Iterable[float]) -> float:
    return sum(size for size in sizes if not math.isnan(size))


def dot(factors: Sequence[float], row: Iterable[float]) -> float:
    return sum(factor * x for factor, x in zip(factors, row, strict=True))
