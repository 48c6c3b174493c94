import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from featscale.stats.knots import KnotSearch
from featscale.stats.ragged import Ragged

NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3).map(float)


@settings(max_examples=200)
@given(
    st.lists(st.lists(NUMBERS, min_size=1, max_size=30).map(sorted), min_size=1, max_size=4),
    NUMBERS,
)
def test_each_value_finds_the_last_knot_at_or_before_it(lists, other):
    knots = Ragged.of(np.concatenate(lists), np.array([[len(each) for each in lists]]))
    search = KnotSearch(knots)
    with np.errstate(all="ignore"):
        x = np.concatenate([[other], knots.flat, *(np.nextafter(knots.flat, e) for e in (-9, 9))])
        for group, each in enumerate(lists):
            found = search.find(knots[:, [group]], x[None])[0] - knots.starts[0, group]
            assert (found == np.maximum(np.searchsorted(each, x, "right") - 1, 0)).all()
