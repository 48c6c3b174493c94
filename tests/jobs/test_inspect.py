import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import read_json, table

import featscale
from featscale import extras


def lines(result):
    return "\n".join(line.rstrip() for line in result.out.splitlines())


@pytest.fixture
def small(cli):
    columns = {
        "id": range(5),
        "weight[kg]": [0, 10, 20, 30, 120],
        "$x_$": [1.5, None, 2.5, 3.5, 4.5],
    }
    cli("fit", table("t.csv", **columns, note=list("abcde")), "-s", "weight[kg]=sqrt+maxabs")


def test_view_of_data(cli, small, monkeypatch):
    monkeypatch.setenv("COLUMNS", "81")
    assert lines(cli("inspect", "t.csv")) == (
        """\
t.csv: 5 rows, 4 columns; fit would scale 2

column     mean   std min   q1 median   q3 max missing skew outliers histogram
─────────────────────────────────────────────────────────────────────────────────
weight[kg]   36 43.17   0   10     20   30 120       0  1.3    20.0% ████       █
$x_$          3 1.118 1.5 2.25      3 3.75 4.5       1  0.0        0 █   █   █  █

left alone: id (an identifier); note (text)
-m auto: weight[kg] (a long tail: robust+asinh+standard); standard for the others"""
    )


def test_view_of_a_sidecar_with_groups(cli):
    cli("fit", table("t.csv", g=list("aabb"), x=[1, 9, 16, 36]), "--by", "g", "-m", "sqrt+maxabs")
    assert lines(cli("inspect", "t.scaler.json")) == (
        """\
t.scaler.json: fitted on 4 rows of t.csv
2 groups by g

column  group       step    parameters  min  max
────────────────────────────────────────────────
x       (all rows)  sqrt                  1   36
x       (all rows)  maxabs  divisor=6
x       a           sqrt                  1    9
x       a           maxabs  divisor=3
x       b           sqrt                 16   36
x       b           maxabs  divisor=6"""
    )


def test_many_groups_are_all_in_the_json(cli):
    data = table("t.csv", g=[f"k{n // 2:03}" for n in range(200)], x=np.arange(200.0) ** 2)
    cli("fit", data, "--by", "g", "-m", "quantile")
    assert "100 groups by g; the first 50 are shown" in cli("inspect", "t.scaler.json").out
    (column,) = json.loads(cli("inspect", "t.scaler.json", "--json").out)["columns"]
    assert column["group_steps"][0]["knots"][99] == column["group_ranges"][99] == [198**2, 199**2]


def test_view_of_before_and_after(cli, small):
    new = table("new.csv", **{"weight[kg]": [0, 480], "$x_$": [0, 6]})
    assert lines(cli("inspect", new, "-p", "t.scaler.json", "-c", "weight[kg]")) == (
        """\
new.csv: 2 rows, before and after scaling

column              mean  std  min  median  max  skew  histogram
───────────────────────────────────────────────────────────────────
weight[kg]  before   240  240    0     240  480   0.0  █          █
weight[kg]  after      1    1    0       1    2   0.0  █          █

column      method       missing  below  above
──────────────────────────────────────────────
weight[kg]  sqrt+maxabs        0      0      1

Below and above count the values outside the training range."""
    )


@pytest.mark.parametrize("name", ["train.csv", "train.parquet"])
def test_statistics_are_exact_and_the_advice_is_what_auto_does(cli, samples, blocks, name):
    blocks(4000)
    frame = pd.read_parquet("train.parquet")
    columns = json.loads(cli("inspect", name, "--json").out)["columns"]
    assert {c["name"]: c["missing"] for c in columns} == frame.isna().sum().to_dict()
    scaled = [column for column in columns if column["scaled"]]
    for column in scaled:
        x, s = frame[column["name"]].dropna().to_numpy(float), column["statistics"]
        low, q1, median, q3, high = np.percentile(x, [0, 25, 50, 75, 100])
        outliers = np.mean((x < q1 - 1.5 * (q3 - q1)) | (x > q3 + 1.5 * (q3 - q1)))
        keys = ["min", "q1", "median", "q3", "max", "mean", "std", "skew", "outliers"]
        expected = [low, q1, median, q3, high, x.mean(), x.std(), stats.skew(x), outliers]
        assert [s[key] for key in keys] == pytest.approx(expected, rel=1e-10)
        assert sum(s["histogram"]) == len(x)
        assert np.abs(np.cumsum(s["histogram"] - np.histogram(x, 48)[0])).max() <= 0.05 * len(x)

    cli("fit", name, "-m", "auto")
    chosen = {
        n: c["method"] for c in read_json("train.scaler.json")["chains"] for n in c["columns"]
    }
    assert chosen == {column["name"]: column["suggestion"]["method"] for column in scaled}
    assert set(chosen.values()) == {"standard", "robust+asinh+standard"}


def test_what_would_stop_fit_is_shown_rather_than_raised(cli):
    data = table("t.csv", x=[*range(20), "12k"], y=[*range(20), "inf"], z=[None] * 21)
    x, y, z = json.loads(cli("inspect", data, "--json").out)["columns"]
    assert (x["type"], z["type"], z["missing"]) == ("mixed", "empty", 21)
    assert '"12k"' in x["left_alone_because"] and "infinite" in y["left_alone_because"]


def test_before_and_after_by_group(cli, samples):
    cli("fit", "train.csv", "-m", "minmax", "--by", "region", "-c", "income")
    scaled = cli("transform", "test.csv", "-p", "train.scaler.json").numbers("income")
    (column,) = json.loads(cli("inspect", "test.csv", "-p", "train.scaler.json", "--json").out)[
        "columns"
    ]
    assert column["after"]["median"] == pytest.approx(np.nanmedian(scaled))
    assert (column["below_range"], column["above_range"]) == (
        (scaled < 0).sum(),
        (scaled > 1).sum(),
    )


def test_500_columns_fit_in_80(cli):
    rng = np.random.default_rng(0)
    names = [f"a_rather_long_sensor_name_{i}" for i in range(500)]
    pd.DataFrame(rng.normal(-1e-7, 1e-9, (20, 500)), columns=names).to_csv("t.csv", index=False)
    text = cli("inspect", "t.csv").out
    *lines, sentence = text.splitlines()
    assert sentence.startswith("-m auto")  # A pipe gets a sentence on one line.
    assert max(map(len, lines)) <= 80
    assert "…" not in text


def test_control_characters_are_spelt_out(cli):
    text = cli("inspect", table("t.csv", **{"a\x1b[2J": [2, 5]})).out
    assert "a\\x1b[2J" in text and "\x1b" not in text


@pytest.mark.parametrize("subject", ["t.csv", "t.scaler.json", "t.csv -p t.scaler.json"])
def test_names_appear_as_written_in_plots(cli, small, subject):
    cli("inspect", *subject.split(), "--plot", "plot.svg")
    picture = Path("plot.svg").read_text()
    assert ">weight[kg]<" in picture and ">$x_$<" in picture
    assert ("→ sqrt+maxabs" in picture) == (subject != "t.csv")


@pytest.mark.parametrize(("name", "magic"), [("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF")])
def test_plot_formats(cli, name, magic):
    cli("inspect", table("t.csv", x=[2, 5], constant=[7, 7], vast=[1.5, -1.79e308]), "--plot", name)
    assert Path(name).read_bytes().startswith(magic)


def test_a_plot_gives_each_box_room_beside_far_outliers(cli, corpus):
    data = corpus / "real/kc_house_data.csv"
    frame, shown = pd.read_csv(data), cli("inspect", data, "--plot", "p.png", "--json")
    for column in filter(lambda c: c["scaled"], json.loads(shown.out)["columns"]):
        x, s, bulk = frame[column["name"]], column["statistics"], column["statistics"]["bulk"]
        assert s["q3"] == s["q1"] or s["q3"] - s["q1"] >= (bulk["high"] - bulk["low"]) / 7.001
        assert [bulk["below"], bulk["above"]] == [sum(x < bulk["low"]), sum(x > bulk["high"])]
        assert bulk["below"] + sum(bulk["histogram"]) + bulk["above"] == len(x)


def test_plot_needs_a_known_format_and_its_extra(cli, monkeypatch):
    assert ".png, .svg or .pdf" in cli("inspect", "t.csv", "--plot", "p.txt", code=2).err
    monkeypatch.setitem(extras._MODULES, "plot", "no_such_module")
    assert "pip install '.[plot]'" in cli("inspect", "t.csv", "--plot", "p.png", code=1).err


@pytest.mark.parametrize("method", ["standard", "minmax:-1:3", "robust", "divstd", "decimal"])
def test_a_linear_step_keeps_the_histogram(cli, method):
    data = table("t.csv", x=[n % 49 + 18 for n in range(300)], y=[n % 13 / 10 for n in range(300)])
    cli("fit", data, "-m", method)
    for column in json.loads(cli("inspect", data, "-p", "t.scaler.json", "--json").out)["columns"]:
        assert column["after"]["histogram"] == column["before"]["histogram"]


def test_a_target_outside_its_training_range_is_counted():
    scaler = featscale.fit(
        pd.DataFrame({"x": [0.5, 2.5], "y": [1.5, 3.5]}), target="y", scale={"y": "standard"}
    )
    report = featscale.inspect(pd.DataFrame({"x": [1.0, 2, 1], "y": [0.0, 9, 9]}), scaler).to_dict()
    assert [(c["below_range"], c["above_range"]) for c in report["columns"]] == [(0, 0), (1, 2)]


@pytest.mark.parametrize("chosen", [{"exclude": "z"}, {"columns": "x"}])
def test_a_column_that_is_not_shown_may_lie_outside_its_domain(chosen):
    scaler = featscale.fit(pd.DataFrame({"x": [1.5, 2], "z": [1.5, 2]}), method="log")
    report = featscale.inspect(pd.DataFrame({"x": [1.5, 2], "z": [0, 2]}), scaler, **chosen)
    assert [column["name"] for column in report.to_dict()["columns"]] == ["x"]


def test_a_sidecar_is_plotted_even_if_made_up_rows_would_leave_a_domain(cli):
    data = table("t.csv", a=[1.5, 2, 4, 9, 20], b=[9.5, 7, 4, 2, 1])
    cli("fit", data, "-m", "zca+minmax+sqrt")
    assert "drew 2 columns" in cli("inspect", "t.scaler.json", "--plot", "p.svg").err


def test_values_near_the_largest_float_are_not_shown_as_zero(cli):
    out = cli("inspect", table("t.csv", x=[-1.7e308, 1.7e308] * 5)).out
    assert "-1.7e308" in out
    assert "infe" not in out
