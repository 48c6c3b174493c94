import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.preprocessing import StandardScaler
from support import METHODS, ROOT, table

import featscale


def month(seed, rows=2000):
    """Sixty columns: normal, skewed and counted ones."""
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: rng.normal(50, 10, rows),
        lambda: rng.lognormal(3, 0.5, rows),
        lambda: rng.poisson(4, rows),
    ]
    return pd.DataFrame({f"x{j}": kinds[j % 3]() for j in range(60)})


def diff(old, new, **options):
    return featscale.diff(old, new, **options).to_dict()


def shifts(old, new):
    return {column["name"]: column["shift"] for column in diff(old, new)["columns"]}


def test_a_planted_unit_change_comes_first_on_one_screen(cli):
    featscale.fit(month(0)).save("old.json")
    featscale.fit(month(1)).save("honest.json")
    featscale.fit(month(1).assign(x40=lambda frame: frame["x40"] * 100)).save("new.json")
    lines = cli("diff", "old.json", "new.json").out.splitlines()
    assert lines[5].split()[0] == "x40"
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    failed = cli("diff", "old.json", "new.json", "--max-shift", 0.5, "-q", code=3)
    assert "FAIL: 1 column shifted by more than 0.5: x40" in failed.out
    assert cli("diff", "old.json", "honest.json", "--max-shift", 0.5, "-q").out == ""


@given(
    st.sampled_from(["standard", "minmax", "robust", "maxabs", "log+standard", "yeojohnson"]),
    st.sampled_from(["standard", "robust", "quantile", "sqrt+minmax", "boxcox"]),
    st.floats(0.5, 100),
    st.sampled_from([1e-150, 1, 1e150]),
)
def test_the_shift_is_what_transform_shows(before, after, factor, size):
    size = 1 if before == "yeojohnson" else size
    x = pd.DataFrame({"x": np.random.default_rng(0).lognormal(3, 0.6, 1000) * size})
    old, new = featscale.fit(x, method=before), featscale.fit(x * factor, method=after)
    inner = x.sort_values("x")[9:990]
    moved = np.abs(new.transform(inner) - old.transform(inner))["x"].max()
    linear = before in ("standard", "minmax", "robust", "maxabs")
    expected = moved / np.std(old.transform(x)["x"])
    assert shifts(old, new)["x"] == pytest.approx(expected, rel=0.01 if linear else 0.04, abs=1e-9)


def test_an_outlier_does_not_blur_the_unit():
    x = pd.DataFrame({"x": [*range(999), 1e6]})
    assert shifts(featscale.fit(x), featscale.fit(x + 1000))["x"] == pytest.approx(
        1000 / np.std(x["x"]), rel=1e-9
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_scaler_does_not_differ_from_itself(method):
    frame = (month(0, 100).iloc[:, :3] + 1).assign(g=["a", "b"] * 50)
    scaler = featscale.fit(frame, method=method, by="g")
    found = diff(scaler, scaler, max_shift=0)
    assert (found["ok"], found["worst_shift"]) == (True, 0)


def test_a_change_in_one_group_is_found_and_named():
    frame = month(0).iloc[:, :2].assign(g=np.arange(2000) % 20)
    later = frame.assign(x1=frame["x1"] + 30 * (frame["g"] == 7))
    old = featscale.fit(frame[frame["g"] > 0], by="g")
    found = diff(old, featscale.fit(later[later["g"] < 19], by="g"))
    worst = found["columns"][0]
    assert (worst["name"], worst["group"]) == ("x1", ["7"])
    assert worst["shift"] == pytest.approx(30 / np.std(frame["x1"][frame["g"] == 7]))
    assert (found["groups_added"], found["groups_removed"]) == ([["0"]], [["19"]])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["-x", "a"], "1 column removed: a"),
        (["-s", "flag=standard"], "1 column added: flag"),
        (["-s", "a=fill:0+standard"], "1 column with another method: a"),
        (["--shared", "a,b"], "2 columns with another method: a, b"),
        (["--by", "flag"], "the --by columns have changed"),
    ],
)
def test_a_changed_column_or_method_fails_only_with_a_limit(cli, options, problem):
    data = table("t.csv", a=[2.5, 4, 5, 9], b=[2.5, 4, 5, 9], flag=[0, 1, 0, 1])
    cli("fit", data, "-p", "old.json")
    cli("fit", data, "-p", "new.json", *options)
    assert "FAIL" not in cli("diff", "old.json", "new.json").out
    out = cli("diff", "old.json", "new.json", "--max-shift", 99, "--json", code=3).out
    assert json.loads(out)["problems"] == [problem]


@pytest.mark.parametrize("method", ["minmax:0:1", "robust:25:75", "winsorize:1:99"])
def test_default_arguments_written_out_are_the_same_method(method):
    frame = month(0, 100)
    old, new = (featscale.fit(frame, method=m) for m in (method.partition(":")[0], method))
    assert diff(old, new, max_shift=0)["ok"]
    other = featscale.fit(frame, method=f"{method}.5")
    assert diff(old, other)["columns"][0]["method_changed"]


def test_names_and_keys_match_as_in_transform(cli):
    cli("fit", table("a.csv", Month=["01", "01", "02", "02"], Size=[2, 4, 5, 9]), "--by", "Month")
    frame = pd.DataFrame({"month": [1, 1, 2, 2], "size": [2, 4, 5, 9]})
    found = diff("a.scaler.json", featscale.fit(frame, by="month"), max_shift=0)
    assert found["ok"] and not found["groups_added"]


def test_a_value_that_the_new_chain_refuses_is_the_largest_shift():
    frame = pd.DataFrame({"a": [-5.0, 1, 2, 3], "b": [1.5, 2, 3, 4]})
    new = featscale.fit(frame + 100, scale="a=log")
    found = diff(featscale.fit(frame), new, max_shift=1e9)
    assert [(c["name"], c["ok"]) for c in found["columns"]] == [("a", False), ("b", True)]
    assert found["columns"][0]["shift"] is None


def test_ties_in_float32_have_not_moved():
    frame = pd.DataFrame({"x": np.repeat([0.1, 0.2, 0.3, 0.7], [10, 60, 20, 10])})
    old, new = (featscale.fit(f, method="quantile") for f in (frame, frame.astype("float32")))
    assert max(shifts(old, new)["x"], shifts(new, old)["x"]) < 1e-6


@pytest.mark.parametrize("method", ["minmax", "maxabs", "robust", "standard"])
def test_with_groups_the_unit_is_the_spread_of_what_they_put_out(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": ["a", "b"] * 1000, "x": rng.normal([10, 1000] * 1000)})
    later = frame.assign(x=frame["x"] + (frame["g"] == "a"))
    old, new = (featscale.fit(f, method=method, by="g") for f in (frame, later))
    y = old.transform(frame)["x"]
    moved = np.quantile(np.abs(new.transform(frame)["x"] - y), 0.99)
    # Under maxabs the move depends on the value, and a sidecar keeps no percentiles for a group.
    tolerance = 0.04 if method == "maxabs" else 1e-9
    assert shifts(old, new)["x"] == pytest.approx(moved / np.std(y), rel=tolerance)


def test_groups_that_only_change_in_size_have_not_moved():
    a, b = pd.DataFrame({"g": "a", "x": [9, 11]}), pd.DataFrame({"g": "b", "x": [99, 101]})
    old, new = (featscale.fit(pd.concat(parts), by="g") for parts in ([a, b], [a, b, b, b]))
    assert shifts(old, new) == {"x": 0}
    renamed = featscale.fit(pd.concat([a, b]).replace({"a": "c", "b": "d"}), by="g")
    assert diff(old, renamed, max_shift=1)["problems"] == ["no group is in both sidecars"]


@pytest.mark.parametrize(
    ("method", "values"), [("standard", [0] * 1990 + [150] * 10), ("fill:mean", [40, 60, None])]
)
def test_a_unit_change_shows_in_a_sparse_column_and_in_what_fills_a_gap(method, values):
    x = pd.DataFrame({"x": values}, dtype=float)
    assert shifts(*(featscale.fit(f, method=method) for f in (x, x * 100)))["x"] > 10


def test_another_pool_is_another_method():
    frame = month(0).iloc[:, :4]
    old, new = (featscale.fit(frame, shared=s) for s in (["x0,x1", "x2,x3"], ["x0,x2", "x1,x3"]))
    assert all(column["method_changed"] for column in diff(old, new)["columns"])


def test_steps_that_mix_columns_are_tried_on_whole_rows():
    def fitted(method, correlation, seed):
        covariance = correlation + (1 - correlation) * np.eye(4)
        x = np.random.default_rng(seed).multivariate_normal(np.zeros(4), covariance, 20_000)
        return featscale.fit(x, method=method)

    assert not featscale.diff(fitted("zca", 0.9, 0), fitted("zca", 0.99, 0), max_shift=0.5)
    assert featscale.diff(fitted("standard+l2", 0, 0), fitted("standard+l2", 0, 1), max_shift=0.2)


def test_whitening_passes_honest_samples_and_finds_a_unit_change():
    def fitted(seed, unit=1):
        a, b, c = np.random.default_rng(seed).normal(5, 1, (3, 3000))
        return featscale.fit(pd.DataFrame({"a": a, "b": a + b, "c": c * unit}), method="zca")

    assert featscale.diff(fitted(0), fitted(1), max_shift=0.5)
    assert not featscale.diff(fitted(0), fitted(1, 100), max_shift=0.5)


def test_a_sidecar_from_scikit_learn_borrows_the_other_profile():
    frame = month(0).iloc[:, :2]
    converted = featscale.from_sklearn(StandardScaler().fit(frame))
    for pair in ((converted, featscale.fit(frame)), (featscale.fit(frame), converted)):
        assert featscale.diff(*pair, max_shift=1e-9)
    with pytest.raises(featscale.FeatscaleError, match="no profile"):
        featscale.diff(converted, converted)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/model/version1").glob("*.json")))
def test_version_1_equals_its_own_upgrade(cli, path):
    featscale.load(path).save("upgraded.json")
    assert "ok: the same" in cli("diff", path, "upgraded.json", "--max-shift", 0).out


def test_honest_halves_of_a_real_table_pass(corpus):
    frame = pd.read_csv(corpus / "real/kc_house_data.csv").sample(frac=1, random_state=0)
    old, new = (featscale.fit(half, method="squash") for half in (frame[:2500], frame[2500:]))
    assert featscale.diff(old, new, max_shift=0.5)


def test_made_up_rows_that_neither_scaler_can_take_are_no_shift():
    rng = np.random.default_rng(0)
    a = rng.normal(size=300)
    frame = pd.DataFrame({"a": a, "b": a + 0.1 * rng.normal(size=300)})
    scaler = featscale.fit(frame, method="zca+minmax+log1p")
    assert featscale.diff(scaler, scaler, max_shift=0.1).ok


def test_a_group_without_values_has_no_mean(cli):
    for name, values in (("old", [np.nan, np.nan]), ("new", [145, 147])):
        frame = pd.DataFrame({"b": [*values, 40, 60], "g": list("xxyy")})
        featscale.fit(frame, by="g").save(f"{name}.json")
    (column,) = json.loads(cli("diff", "old.json", "new.json", "--json").out)["columns"]
    assert (column["old"]["mean"], column["new"]["mean"]) == (None, 146)


def test_more_rows_of_the_same_groups_barely_move_their_normal_scores():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": np.arange(11_000) % 5, "x": rng.lognormal(size=11_000)})
    fits = (
        featscale.fit(rows, by="g", method="quantile:normal") for rows in (frame[:10_000], frame)
    )
    assert featscale.diff(*fits, max_shift=0.15)


@pytest.mark.parametrize(
    ("method", "tolerance"),
    [("log+standard", 1e-9), ("boxcox", 0.05), ("log+minmax", 0.15), ("log+robust", 0.15)],
)
@pytest.mark.parametrize("skew", [0.3, 1, 2])
def test_with_groups_a_logarithm_of_skewed_values_has_its_own_spread(method, tolerance, skew):
    z = norm.ppf((np.arange(1000) + 0.5) / 1000)
    x = np.exp(skew * z)
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 1000), "x": np.append(x, 50 * x)})
    later = frame.assign(x=frame["x"] * np.exp(skew))
    old, new = (featscale.fit(f, method=method, by="g") for f in (frame, later))
    assert shifts(old, new)["x"] == pytest.approx(1 / z.std(), rel=tolerance)


@pytest.mark.parametrize("method", ["fill:mean+standard", "fill:0+minmax", "fill:median+maxabs"])
def test_what_fills_the_gaps_counts_towards_the_spread(method):
    x = pd.DataFrame({"x": [*np.tile([1.0, 3.0], 50), *[np.nan] * 800]})
    old, new = (featscale.fit(f, method=method) for f in (x, x + 0.4))
    y = old.transform(x)["x"]
    moved = np.abs(new.transform(x)["x"] - y).max()
    assert shifts(old, new)["x"] == pytest.approx(moved / np.std(y), rel=0.01)


def test_a_weighted_fit_is_measured_in_its_own_spread():
    frame = pd.DataFrame({"x": [0.0, 10, 20], "w": [1, 98, 1]})
    old, new = (featscale.fit(f, weight="w") for f in (frame, frame.assign(x=frame["x"] + 2)))
    assert shifts(old, new)["x"] == pytest.approx(2 / np.sqrt(2))


def test_a_change_of_currency_is_named(cli):
    for name, sign in (("old", "$"), ("new", "€")):
        cli("fit", table(f"{name}.csv", x=[f"{sign}{n}" for n in (1, 2, 4)]))
    assert "units: x in $ → x in €" in cli("diff", "old.scaler.json", "new.scaler.json").out


def test_a_fill_that_is_never_used_changes_no_shift():
    x = pd.DataFrame({"x": np.linspace(10, 11.5, 200)})
    plain, filled = (
        shifts(*(featscale.fit(f, method=method) for f in (x, x * 1.05)))
        for method in ("log+minmax", "fill:0+log+minmax")
    )
    assert filled == pytest.approx(plain)


def test_a_constant_column_with_filled_gaps_has_no_spread():
    x = pd.DataFrame({"x": [0.1] * 7 + [np.nan] * 3})
    old, new = (featscale.fit(f, method="fill:median") for f in (x, x + 0.25))
    assert shifts(old, new)["x"] == pytest.approx(0.25)


def test_ranks_in_groups_have_the_spread_of_ranks():
    x = np.exp(3 * norm.ppf((np.arange(1000) + 0.5) / 1000))
    frame = pd.DataFrame({"g": "a", "x": x})
    old, new = (
        featscale.fit(f, method="quantile", by="g") for f in (frame, frame.assign(x=x + 1e9))
    )
    assert shifts(old, new)["x"] == pytest.approx(np.sqrt(12), rel=0.03)
