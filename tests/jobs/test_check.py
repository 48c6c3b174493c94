import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import table

import featscale


@pytest.fixture
def check(cli):
    def run(frame, *options, code=None):
        frame.to_parquet("new.parquet")
        result = cli("check", "new.parquet", "-p", "s.json", "--json", *options, code=code)
        document = json.loads(result.out)
        assert result.code == (0 if document["ok"] else 3)
        return document

    return run


def draw(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"a": rng.normal(50, 5, rows), "b": rng.integers(0, 4, rows) / 10})


@pytest.fixture
def train():
    frame = draw(5000, 0)
    featscale.fit(frame).save("s.json")
    return frame


REAL = {
    "penguins.csv": ({}, "body_mass_g"),
    "sonar.csv": ({"header": None}, "30"),
    "Telco-Customer-Churn.csv": ({"na_values": " "}, "MonthlyCharges"),
    "winequality-red.csv": ({"sep": ";"}, "alcohol"),
}


@pytest.mark.parametrize("name", REAL)
def test_honest_splits_pass_and_real_changes_do_not(check, corpus, name):
    options, column = REAL[name]
    frame = (
        pd.read_csv(corpus / "real" / name, **options).select_dtypes("number").rename(columns=str)
    )
    alarms = 0
    for seed in range(100):
        test = frame.sample(frac=0.3, random_state=seed)
        scaler = featscale.fit(frame.drop(test.index))
        scaler.save("s.json")
        alarms += not check(test)["ok"]
    assert alarms <= 2

    for change in (test[column] + frame[column].std(), test[column] * 1000):
        failed = [
            c["name"] for c in check(test.assign(**{column: change}))["columns"] if not c["ok"]
        ]
        assert failed == [column]
    assert check(scaler.transform(test), code=3)["looks_scaled"]
    check(scaler.transform(scaler.transform(test)), code=3)


@pytest.mark.parametrize("shift", [0, 0.05, 1, -3])
def test_distance_is_kolmogorov_smirnov(check, train, shift, blocks):
    blocks(3000)
    new = draw(2000, 1) + shift
    for column in check(new)["columns"]:
        exact = stats.ks_2samp(train[column["name"]], new[column["name"]]).statistic
        assert exact - 0.0101 <= column["drift"]["value"] <= exact + 1e-12


def test_drift_must_be_both_large_and_significant(check, train):
    shifted = draw(5000, 1).assign(a=lambda frame: frame["a"] + 2)
    document = check(shifted, code=3)
    assert [c["drift"]["ok"] for c in document["columns"]] == [False, True]
    assert not document["looks_scaled"]
    assert check(shifted, "--max-drift", 0.3, code=0)["columns"][0]["drift"]["limit"] == 0.3
    assert check(shifted[:12], code=0)["columns"][0]["drift"]["value"] > 0.1


def test_missing_share_must_rise_by_much_and_significantly(check, train):
    holed = draw(1000, 1).assign(a=lambda frame: frame["a"].mask(frame.index < 80))
    test = check(holed, code=3)["columns"][0]["missing_increase"]
    assert test == {"value": 0.08, "limit": 0.05, "ok": False}
    check(holed, "--max-missing-increase", 0.1, code=0)
    featscale.fit(holed).save("s.json")
    check(holed[78:88], code=0)
    check(holed.assign(a=np.nan), code=3)


def test_absent_feature_and_no_rows_fail(check, train):
    assert check(train[["a"]], code=3)["absent"] == ["b"]
    assert check(train[:0], code=3)["problems"] == ["there are no rows"]


def test_out_of_range_values_are_reported_but_pass(check, train):
    train.loc[:49, "a"] = 1e6
    assert check(train, code=0)["columns"][0]["out_of_range"] == 0.01


def test_float32_copy_of_tied_values_passes(check, train):
    check(train.astype(np.float32), code=0)


def test_the_target_may_be_absent_or_empty(check):
    frame = draw(500, 0)
    featscale.fit(frame, target="a", scale="a=log").save("s.json")
    check(frame[["b"]], code=0)
    check(frame.assign(a=np.nan), code=0)


def test_view(cli):
    cli("fit", table("t.csv", **{"weight[kg]": range(100), "$x_$": range(100)}))
    new = table("new.csv", **{"weight[kg]": range(50, 150), "$x_$": range(100)})
    lines = [
        line.rstrip() for line in cli("check", new, "-p", "t.scaler.json", code=3).out.splitlines()
    ]
    assert lines == [
        "new.csv: 100 rows against the training data",
        "",
        "column      drift  missing  out of range  result",
        "─────────────────────────────────────────────────",
        "weight[kg]  0.500     same         50.0%  drifted",
        "$x_$        0.000     same             0  ok",
        "",
        "Drift runs from 0 (alike) to 1 (no overlap). Up to 0.1 passes, and so does a rise of up "
        "to 5 points in the share that is missing.",
        "FAIL: 1 column drifted: weight[kg]",
    ]


@pytest.fixture
def moved(cli):
    """`b` and the target have moved by half their range, and `c` is gone."""
    x = np.arange(100) + 0.5
    cli("fit", table("t.csv", a=x, b=x, c=x, y=x, note=["n"] * 100), "-t", "y", "-s", "y=standard")
    table("new.csv", a=x, b=x + 50, y=x + 50)

    def call(*args, code):
        return cli("check", "new.csv", "-p", "t.scaler.json", "--json", *args, code=code)

    return call


@pytest.mark.parametrize(
    ("options", "code", "columns", "worst"),
    [
        ([], 3, "ab", 0.5),
        (["-c", "A"], 0, "a", 0),
        (["-x", "b,c"], 0, "a", 0),
        (["-x", "b"], 3, "a", 0),
        (["-c", "*", "-x", "b:c"], 0, "a", 0),
        (["-c", "y"], 3, "y", 0.5),
        (["-c", "c"], 3, "", None),
    ],
)
def test_columns_can_be_chosen(moved, options, code, columns, worst):
    found = json.loads(moved(*options, code=code).out)
    assert "".join(column["name"] for column in found["columns"]) == columns
    assert found["worst_drift"] == (worst and pytest.approx(worst, abs=0.01))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-c", "note"], '"note" was never scaled'),
        (["-x", "nite"], 'Did you mean "note"'),
        (["-x", "*"], "no scaled column to check"),
    ],
)
def test_a_choice_that_checks_nothing_is_an_error(moved, options, message):
    assert message in moved(*options, code=2).err


def test_plot_sets_the_training_data_beside_the_new(moved):
    _, b = json.loads(moved("--plot", "p.svg", code=3).out)["columns"]
    assert (b["bulk"]["below"], sum(b["bulk"]["histogram"]), b["bulk"]["above"]) == (0, 50, 50)
    assert b["training_bulk"]["above"] == 0
    assert ">drift 0.50<" in Path("p.svg").read_text()


def test_a_sidecar_that_scales_only_the_target_checks_nothing(check):
    frame = draw(500, 0)
    featscale.fit(frame, target="a", scale="a=log", columns=[]).save("s.json")
    assert check(frame * 1000, code=0)["columns"] == []


def test_the_line_on_passing_columns_has_their_own_figure(cli):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 60))).add_prefix("x")
    featscale.fit(frame).save("s.json")
    frame.assign(x7=frame["x7"] + 100).to_csv("new.csv", index=False)
    out = cli("check", "new.csv", "-p", "s.json", code=3).out
    assert "59 columns passed; most out of range: 0\n" in out


def firms(rng, rows=20):
    """Eleven firms of very different sizes, with a skewed, a tied and a mostly empty column."""
    size = np.repeat(np.geomspace(2, 2000, 11), rows)
    return pd.DataFrame(
        {
            "firm": np.repeat([f"f{number}" for number in range(11)], rows),
            "invest": size * rng.lognormal(0, 0.5, len(size)),
            "staff": rng.poisson(size**0.25) + 2,
            "fines": size * rng.pareto(1, len(size)) * (rng.random(len(size)) < 0.2),
        }
    )


@pytest.mark.parametrize("rows", [6, 20])
@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_change_of_unit_in_one_group_is_named(check, rows, factor):
    rng = np.random.default_rng(0)
    featscale.fit(firms(rng), by="firm").save("s.json")
    new = firms(rng, rows)
    new.loc[new["firm"] == "f4", "invest"] *= factor
    document = check(new, code=3)
    assert document["drifted_groups"] == [{"key": ["f4"], "columns": ["invest"]}]
    assert document["problems"] == ["1 group drifted: f4 (in invest)"]


def test_swapped_groups_are_named(check):
    train = firms(np.random.default_rng(0))
    featscale.fit(train, by="firm").save("s.json")
    document = check(train.replace({"firm": {"f1": "f9", "f9": "f1"}}), code=3)
    assert [group["key"] for group in document["drifted_groups"]] == [["f1"], ["f9"]]


def test_a_large_group_that_moves_within_its_range_is_named(check):
    rng = np.random.default_rng(0)
    train = pd.DataFrame({"x": rng.normal(size=20_000), "g": rng.integers(0, 20, 20_000)})
    featscale.fit(train, by="g").save("s.json")
    document = check(train.assign(x=train["x"] + 0.6 * (train["g"] == 3)), code=3)
    assert document["problems"] == ["1 group drifted: 3 (in x)"]


@pytest.mark.parametrize("share", [0.3, 0.5])
def test_honest_splits_of_grouped_data_pass(check, share):
    for seed in range(100):
        frame = firms(np.random.default_rng(seed))
        test = frame.sample(frac=share, random_state=seed)
        featscale.fit(frame.drop(test.index), by="firm").save("s.json")
        assert check(test)["problems"] == []


@pytest.mark.parametrize(
    ("name", "by"), [("penguins.csv", "species,island"), ("kc_house_data.csv", "zipcode")]
)
def test_honest_splits_of_real_groups_raise_no_alarm_for_a_group(check, corpus, name, by):
    frame = pd.read_csv(corpus / "real" / name)
    for seed in range(100):
        test = frame.sample(frac=0.3, random_state=seed)
        featscale.fit(frame.drop(test.index), by=by).save("s.json")
        assert check(test)["drifted_groups"] == []


def test_a_target_that_is_named_reports_its_share_out_of_range(cli):
    y = np.arange(50) / 2
    frame = pd.DataFrame({"x": y, "y": y})
    featscale.fit(frame, target="y", scale={"y": "standard"}).save("s.json")
    frame.assign(y=y + 100).to_csv("new.csv", index=False)
    report = json.loads(cli("check", "new.csv", "-ps.json", "-cy", "--json", code=3).out)
    assert report["columns"][0]["out_of_range"] == 1


@pytest.mark.parametrize(
    ("old", "new", "distance"),
    [
        (np.append(0, 1.7e9 + np.arange(999) % 60), 1.7e9 + 100 + np.arange(1000) % 60, 1),
        (np.append(0, 1.7e9 + np.arange(999)), 1.7e9 + 250 + np.arange(1000), 0.25),
        (np.full(1000, 20000000.5), np.full(1000, 20000001.5), 1),
    ],
)
def test_a_shift_that_is_small_beside_the_values_is_drift(old, new, distance):
    report = featscale.fit(old[:, None], columns="*").check(new[:, None]).to_dict()
    assert report["worst_drift"] == pytest.approx(distance, abs=0.012)


def test_a_group_of_large_values_can_leave_its_range_by_little():
    keys = np.repeat(range(50), 200)
    frame = pd.DataFrame({"g": keys, "x": 1.7e9 + 0.5 + keys * 1000})
    moved = frame.assign(x=frame.x + (keys == 7))
    report = featscale.fit(frame, by="g", columns="x").check(moved).to_dict()
    assert [list(group["key"]) for group in report["drifted_groups"]] == [["7"]]


@pytest.mark.parametrize("by", [None, "g"])
def test_ties_that_were_rounded_otherwise_are_no_drift(by):
    counts = np.random.default_rng(0).poisson(2, 2000)
    old = pd.DataFrame({"g": counts, "x": counts / 10, "y": counts / 7})
    new = old.assign(x=counts * 0.1, y=[float(f"{y:.15g}") for y in old.y])
    report = featscale.fit(old, columns="x,y", by=by).check(new)
    assert report.ok
    assert report.to_dict()["worst_drift"] < 0.011


def test_a_pool_does_not_hide_a_group_that_has_spread_out():
    x, g = np.tile(np.arange(100) / 10, 30), np.arange(30).repeat(100)
    frame = pd.DataFrame({"g": g, "x": x, "y": (x - 5) * 100})
    scaler = featscale.fit(frame, by="g", shared="x,y")
    assert scaler.check(frame).ok
    report = scaler.check(frame.assign(x=np.where(g, x, (x - 4.95) * 20 + 4.95))).to_dict()
    assert report["drifted_groups"] == [{"key": ["0"], "columns": ["x"]}]


@pytest.mark.parametrize("command", ["check", "inspect", "transform"])
def test_stdin_cannot_be_both_the_data_and_the_sidecar(cli, command):
    assert "cannot both come from stdin" in cli(command, "-", "-p", "-", code=2).err
