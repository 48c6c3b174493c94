"""A wide table is read and fitted a strip of columns at a time, which must not show."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import read_json

from featscale.fitting import driver
from featscale.stats import narrowing, need
from featscale.steps import likelihood

ROWS = 600


@pytest.fixture
def frame(monkeypatch, blocks):
    """Eleven columns in strips of at most three, saved as wide.csv and wide.parquet."""
    blocks(9000)
    monkeypatch.setattr(driver, "FEWEST_COLUMNS", 3)
    monkeypatch.setattr(narrowing, "MOST_VALUES", 3 * ROWS)
    rng = np.random.default_rng(3)
    values = rng.lognormal(np.arange(11) / 4, 0.5, (ROWS, 11))
    values[rng.random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values).add_prefix("x").assign(shop=rng.choice(list("abc"), ROWS))
    frame.to_csv("wide.csv", index=False)
    frame.to_parquet("wide.parquet")
    return frame


def robust(x):
    return (x - x.median()) / (x.quantile(0.75) - x.quantile(0.25))


def yeo_johnson(x):
    bent = stats.yeojohnson(x, stats.yeojohnson_normmax(x.dropna()))
    return (bent - np.nanmean(bent)) / np.nanstd(bent)


FORMULAS = {
    "robust": robust,
    "quantile": lambda x: (x.rank() - 1) / (x.count() - 1),
    "fill:median+standard": lambda x: stats.zscore(x.fillna(x.median())),
    "yeojohnson": yeo_johnson,
}


@pytest.mark.parametrize("source", ["wide.csv", "wide.parquet"])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("method", FORMULAS)
def test_each_column_gets_its_own_fit(cli, frame, method, grouped, source):
    options = ["--by", "shop"] * grouped
    result = cli("fit-transform", source, "-m", method, "-o", "out.csv", *options)
    assert "fitted 11 columns" in result.err
    scaled, groups = pd.read_csv("out.csv"), frame.shop if grouped else np.zeros(ROWS)
    for name in frame.columns[:-1]:
        expected = frame[name].groupby(groups).transform(FORMULAS[method])
        assert_allclose(scaled[name], expected, atol=1e-5 if method == "yeojohnson" else 1e-11)


@pytest.mark.parametrize("first", ["", "l2+"])
def test_many_groups_take_a_few_columns_in_each_pass(cli, frame, monkeypatch, first):
    monkeypatch.setattr(need, "_MOST_SERIES", 8)
    x = frame.drop(columns="shop").fillna(1.5)
    x.assign(shop=frame.shop).to_csv("wide.csv", index=False)
    widths, merge = [], likelihood._Bent.merge

    def spy(bent, total, part):
        widths.append(len(bent.step.lambda_) * part[2])
        return merge(bent, total, part)

    monkeypatch.setattr(likelihood._Bent, "merge", spy)
    result = cli("fit-transform", "wide.csv", "-m", f"{first}yeojohnson", "--by", "shop", "-o", "-")
    x = x.div(np.linalg.norm(x, axis=1), axis=0) if first else x
    assert_allclose(
        result.numbers("x9"), x.x9.groupby(frame.shop).transform(yeo_johnson), atol=1e-5
    )
    assert max(widths) == 8


def test_the_sidecar_and_the_remarks_name_all_the_strips_together(cli, frame):
    frame.assign(x1=2.5, x9=2.5, x5=np.arange(ROWS) // 590 * 0.5).to_csv("wide.csv", index=False)
    result = cli("fit", "wide.csv", "-m", "robust", "-s", "x4=minmax", "-p", "s.json")
    assert "note: x1, x9: constant, so the divisor is 1" in result.err
    assert "note: x5: the IQR is 0" in result.err
    columns = [chain["columns"] for chain in read_json("s.json")["chains"]]
    assert columns == [[f"x{i}" for i in range(11) if i != 4], ["x4"]]


def test_columns_that_share_a_row_or_a_pool_stay_together(cli, frame):
    x = frame.drop(columns="shop").fillna(1.5)
    x.to_csv("wide.csv", index=False)
    cli("fit-transform", "wide.csv", "-m", "l2+robust", "-o", "out.csv")
    unit = x.div(np.linalg.norm(x, axis=1), axis=0)
    assert_allclose(pd.read_csv("out.csv"), robust(unit), atol=1e-11)
    cli("fit-transform", "wide.csv", "-m", "robust", "--shared", "x*", "-o", "out.csv")
    assert_allclose(pd.read_csv("out.csv").stack(), robust(x.stack()), atol=1e-11)


def test_auto_judges_each_strip(cli, frame):
    rng = np.random.default_rng(0)
    tailed = ["x2", "x3", "x10"]
    for name in frame.columns[:-1]:
        frame[name] = rng.pareto(1, ROWS) if name in tailed else rng.random(ROWS)
    frame.to_csv("wide.csv", index=False)
    cli("fit", "wide.csv", "-m", "auto", "-p", "s.json")
    chains = {chain["method"]: chain["columns"] for chain in read_json("s.json")["chains"]}
    assert chains["robust+asinh+standard"] == tailed


def test_inspect_describes_each_strip(cli, frame):
    x = frame.drop(columns="shop")
    columns = json.loads(cli("inspect", "wide.csv", "--json").out)["columns"][:-1]
    assert_allclose([column["statistics"]["q3"] for column in columns], x.quantile(0.75))
    x[:300].to_csv("half.csv", index=False)
    cli("fit", "half.csv", "-m", "maxabs", "-p", "s.json")
    columns = json.loads(cli("inspect", "wide.csv", "-p", "s.json", "--json").out)["columns"]
    assert [column["name"] for column in columns] == list(x)
    assert_allclose([column["after"]["median"] for column in columns], x.median() / x[:300].max())
    assert [column["above_range"] for column in columns] == list((x > x[:300].max()).sum())


@pytest.fixture
def tiled(blocks):
    """Long row groups of many columns, of which a block holds only a few."""
    blocks(3 * 40 * 20_000)
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(rng.normal(size=(40_000, 105)).astype("f4")).add_prefix("x")
    return frame.assign(shop=np.repeat(list("abcd"), 10_000))


def test_keys_of_a_file_that_is_read_in_tiles_are_all_found(cli, tiled):
    tiled.to_parquet("wide.parquet", row_group_size=20_000, compression=None)
    cli("fit", "wide.parquet", "--by", "shop", "-p", "s.json")
    means = pd.DataFrame(read_json("s.json")["groups"]["chains"][0]["steps"][0]["mean"])
    assert_allclose(means, tiled.iloc[:, :-1].astype(float).groupby(tiled.shop).mean(), atol=1e-14)


def test_test_rows_in_a_file_that_is_read_in_tiles_are_refused(cli, tiled):
    tiled["split"] = np.where(tiled.index < 39_000, "train", "test")
    tiled.to_parquet("wide.parquet", row_group_size=20_000, compression=None)
    assert "--where" in cli("fit", "wide.parquet", code=1).err


@pytest.mark.parametrize("options", [[], ["--where", "shop!=a"]])
def test_check_of_a_file_that_is_read_in_tiles_finds_the_drift(cli, tiled, options):
    tiled.to_parquet("train.parquet", compression=None)
    cli("fit", "train.parquet", "--by", "shop", "-p", "s.json")
    new = tiled.copy()
    new["x101"] += 1
    new.loc[new.shop == "c", "x57"] += np.float32(0.6)
    new.loc[:99, "shop"] = "e"
    new.to_parquet("new.parquet", row_group_size=20_000, compression=None)
    report = json.loads(cli("check", "new.parquet", "-ps.json", "--json", *options, code=3).out)
    new = new[new.shop != "a"] if options else new
    assert (report["rows"], report["rows_in_unseen_groups"]) == (len(new), 100)
    assert [column["name"] for column in report["columns"] if not column["ok"]] == ["x101"]
    distance = stats.ks_2samp(new.x101, tiled.x101).statistic
    assert report["worst_drift"] == pytest.approx(distance, abs=0.03)
    drifted = {group["key"][0]: group["columns"] for group in report["drifted_groups"]}
    assert drifted == {shop: ["x101"] for shop in set(new.shop) - {"e"}} | {"c": ["x57", "x101"]}
