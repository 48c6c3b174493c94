from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featscale.stats.moments import MomentsNeed
from featscale.stats.need import Groups


@given(
    st.lists(st.integers(-1000, 1000) | st.none(), min_size=1, max_size=40),
    st.sampled_from([0, 1e9, -1e15]),
    st.integers(-940, 940),
    st.integers(1, 9),
)
def test_merged_moments_match_exact_arithmetic(integers, offset, exponent, block):
    x = (np.array([[*integers, 7]], float) + offset) * 2.0**exponent
    need, total = MomentsNeed(), None
    for start in range(0, x.size, block):
        part = x[:, start : start + block]
        total = need.merge(total, need.summarise(part, Groups.single(part.size)))

    exact = [Fraction(i) + Fraction(offset) for i in [*integers, 7] if i is not None]
    mean = sum(exact) / len(exact)
    std = float(sum((value - mean) ** 2 for value in exact) / len(exact)) ** 0.5
    assert total.count.item() == len(exact)
    assert (total.min.item(), total.max.item()) == (np.nanmin(x), np.nanmax(x))
    assert total.mean.item() / 2.0**exponent == pytest.approx(float(mean), rel=1e-15, abs=1e-12)
    assert total.std.item() / 2.0**exponent == pytest.approx(std, rel=1e-13, abs=0)
