from dataclasses import replace

import numpy as np
from scipy import stats

from featscale.stats.sample import Lottery, Sample


def draw(blocks, stale):
    lottery = Lottery(500)
    sample, first = Sample(500), replace(lottery)
    for seed, block in enumerate(blocks):
        sample.add((replace(first) if stale else lottery).draw(block[None], seed))
    return sample.values()[0]


def test_sample_is_uniform_and_does_not_depend_on_how_fresh_the_cutoff_is():
    blocks = np.split(np.arange(100_000.0), [5, 90, 60_000, *range(60_200, 99_000, 200)])
    values = draw(blocks, stale=False)
    assert len(set(values)) == 500
    assert stats.kstest(values / 100_000, "uniform").pvalue > 0.01
    assert values.tolist() == draw(blocks, stale=True).tolist()
