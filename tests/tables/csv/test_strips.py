import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_block_that_is_written_in_several_strips_keeps_every_row(cli, name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, 99, (9000, 12))).add_prefix("x").assign(id=range(9000))
    frame.to_csv("t.csv", index=False)
    cli("fit-transform", "t.csv", "-m", "bounds:0:128", "-o", name)
    pd.testing.assert_frame_equal(pd.read_csv(name), (frame / 128).assign(id=frame["id"]))
