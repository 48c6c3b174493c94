"""However a file's rows are grouped and cut into blocks, each comes out once and in its place."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose


def save(sizes, columns):
    """Untouched columns stand before, between and after the scaled ones."""
    rng, rows = np.random.default_rng(0), sum(sizes)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    frame.insert(columns // 2, "word", [f"w{row}" for row in range(rows)])
    frame.insert(0, "id", np.arange(rows))
    frame["shop"] = np.arange(rows) % 2
    table, start = pa.Table.from_pandas(frame, preserve_index=False), 0
    with pq.ParquetWriter("in.parquet", table.schema) as writer:
        for size in sizes:
            writer.write_table(table.slice(start, size), row_group_size=rows)
            start += size
    return frame


def assert_scaled(frame, groups, suffix=""):
    found, x = pd.read_parquet("out.parquet"), frame.filter(like="x")
    assert found[["id", "word", "shop"]].equals(frame[["id", "word", "shop"]])
    by = x.groupby(groups)
    right = (x - by.transform("mean")) / by.transform("std", ddof=0)
    assert_allclose(found[[name + suffix for name in x]], right, atol=1e-9)


@pytest.mark.parametrize(
    "sizes", [[30_000] * 3, [25_000] * 8, [10, 10, 150_000, 5]], ids=["three", "eight", "uneven"]
)
def test_small_row_groups_with_blocks_of_the_usual_size(cli, sizes):
    frame = save(sizes, 20)
    cli("fit-transform", "in.parquet", "-c", "x*", "-o", "out.parquet")
    assert_scaled(frame, np.zeros(len(frame)))


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    sizes=st.lists(st.sampled_from([0, 1, 7, 20, 45, 300]), min_size=1, max_size=9).filter(
        lambda sizes: sum(sizes) > 3
    ),
    columns=st.sampled_from([1, 2, 5, 12, 30]),
    block=st.sampled_from([400, 1500, 6000]),
    jobs=st.sampled_from([1, 2]),
    options=st.sampled_from(
        [[], [], ["--suffix", "_z"], ["--by", "shop"], ["--out-of-range", "drop"]]
    ),
)
def test_any_row_groups_and_blocks(cli, blocks, sizes, columns, block, jobs, options):
    blocks(block)
    frame = save(sizes, columns)
    cli("fit-transform", "in.parquet", "-c", "x*", "-o", "out.parquet", "-j", jobs, *options)
    assert_scaled(frame, frame.shop * ("--by" in options), "_z" * ("--suffix" in options))
