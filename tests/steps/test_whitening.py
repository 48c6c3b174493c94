"""`zca`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import table, write

import featscale


def correlated(columns, rows=400, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns)) + 7


def by_eigenvalues(x):
    values, vectors = np.linalg.eigh(np.cov(x.T, ddof=0))
    values[values < 1e-10] = 1
    return (x - x.mean(axis=0)) @ (vectors / np.sqrt(values)) @ vectors.T


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("collinear", [False, True])
def test_it_agrees_with_an_eigendecomposition(cli, blocks, collinear, seed):
    blocks(4000)
    x = correlated(2 + seed, seed=seed)
    if collinear:
        x = np.column_stack([x, x[:, 0] - 2 * x[:, 1], np.full(len(x), 2.5), x[:, 1]])
    pd.DataFrame(x).add_prefix("c").to_csv("t.csv", index=False)
    result = cli("fit-transform", "t.csv", "-m", "zca", "-o", "out.csv", "-j1")
    assert ("is left unscaled" in result.err) == collinear
    assert_allclose(pd.read_csv("out.csv"), by_eigenvalues(x), atol=1e-9)
    cli("inverse", "out.csv", "-p", "t.scaler.json", "-o", "back.csv")
    assert_allclose(pd.read_csv("back.csv"), x, atol=1e-9)


def test_a_direction_without_variance_keeps_its_unit():
    scaler = featscale.fit(pd.DataFrame({"a": [0.5, 4.5], "b": [0.5, 4.5]}), method="zca")
    assert scaler.transform({"a": 5.5, "b": -0.5}) == pytest.approx({"a": 3, "b": -3})


@pytest.mark.parametrize("seed", range(5))
def test_columns_of_very_different_sizes_are_whitened_too(seed):
    """Only one matrix is symmetric and positive definite, and leaves the covariance an identity."""
    units = 10.0 ** np.random.default_rng(seed).permutation([-9, -3, 0, 5, 12])
    frame = pd.DataFrame(correlated(5, seed=seed) * units)
    scaler = featscale.fit(frame, method="zca", columns="*")
    y = scaler.transform(frame).to_numpy()
    assert_allclose(np.cov(y.T, ddof=0), np.eye(5), atol=1e-9)
    root = y.T @ (frame - frame.mean()).to_numpy() / len(y)
    assert (np.abs(root - root.T) <= 1e-9 * np.maximum.outer(units, units)).all()
    assert (np.diag(root) > 0).all()
    assert_allclose(scaler.inverse(scaler.transform(frame)), frame, rtol=1e-8)


def test_the_order_of_a_later_files_columns_does_not_matter():
    frame = pd.DataFrame(correlated(3), columns=list("abc"))
    scaler = featscale.fit(frame, method="zca")
    assert scaler.transform(frame[list("cab")])[list("abc")].equals(scaler.transform(frame))


def test_a_missing_cell_is_named_and_fill_is_suggested(cli):
    data = table("t.csv", a=[1.5, None, 3, 9], b=[2.5, 1, 7, 2])
    cli("fit", table("whole.csv", a=[1.5, 2, 4], b=[2.5, 1, 7]), "-m", "zca")
    for args in (["fit", data, "-m", "zca"], ["transform", data, "-p", "whole.scaler.json"]):
        message = cli(*args, code=1).err
        assert 't.csv, line 3, column "a"' in message
        assert "fill:median+zca" in message
    assert np.std(
        cli("fit-transform", data, "-m", "fill:median+zca").numbers("a")
    ) == pytest.approx(1)


def test_empty_rows_below_the_table_are_no_missing_cells(cli):
    result = cli("fit-transform", write("t.csv", "a,b\n1.5,2\n2,9\n4,1\n,\n,\n"), "-m", "zca")
    assert result.out.endswith("\n,\n,\n")


def test_what_cannot_work_is_refused_by_name(cli):
    data = table("t.csv", a=[1.5, 2, 4], b=[2.5, 1, 7])
    cli("fit", data, "-m", "zca")
    assert "needs each of them" in cli("inverse", data, "-pt.scaler.json", "-ca", code=2).err
    assert "or in zca" in cli("fit", data, "-t", "a", "-s", "a,b=zca", code=2).err
    wide = table("w.csv", **{f"c{i}": ["junk"] for i in range(1001)})
    assert "its limit is 1,000" in cli("fit", wide, "-m", "zca", code=2).err


def test_a_constant_group_borrows_the_spread():
    frame = pd.DataFrame({"g": list("uuuw"), "x": [1, 3, 4, 50_000], "y": [2.5, 1, 8, 3]})
    scaler = featscale.fit(frame, method="zca", by="g")
    scaled = scaler.transform(row := {"g": "w", "x": 52_000, "y": 3})
    assert (scaled["x"], scaled["y"]) == pytest.approx((2000 / np.std(frame["x"]), 0))
    assert scaler.inverse(scaled) == pytest.approx(row)


@pytest.mark.parametrize("columns", [2, 5, 17])
@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize("method", ["zca+quantile", "zca+standard+quantile:normal"])
def test_equal_rows_get_one_rank_wherever_they_stand(columns, by, method):
    frame = pd.DataFrame(np.random.default_rng(columns).normal(size=(403, columns))).add_prefix("x")
    frame.iloc[::3] = frame.iloc[0]
    frame["g"] = "a"
    scaler = featscale.fit(frame, method=method, by=by)
    alone = scaler.transform(frame.iloc[0].to_dict())
    assert scaler.transform(frame).iloc[::3].drop_duplicates().to_dict("records") == [alone]
