"""How a sidecar meets another file: names, the target, ranges and `inverse`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import table, write

import featscale


@pytest.fixture
def apply(cli):
    data = table("t.csv", a=[0, 10], b=[0, 100], price=[1, 100], note=["x", "y"])
    cli("fit", data, "-m", "minmax", "-t", "price", "-s", "price=sqrt")

    def run(command, *options, code=0, **columns):
        return cli(command, table("new.csv", **columns), "-p", "t.scaler.json", *options, code=code)

    return run


def test_columns_are_matched_by_name_and_the_target_may_be_absent(apply):
    result = apply("transform", **{"extra": ["007"], " B": [50], "a": [1]})
    assert result.out == "extra, B,a\n007,0.5,0.1\n"


def test_absent_feature_is_an_error(apply):
    error = apply("transform", a=[1], bb=[2], code=1).err
    assert "needs: b" in error and 'Did you mean "bb"?' in error


def test_a_loose_match_may_not_take_another_training_column(cli):
    cli("fit", table("t.csv", x=[2, 4], X=[5, 9]))
    cli("transform", table("new.csv", X=[5]), "-p", "t.scaler.json", code=1)


def test_out_of_range_never_acts_on_the_target(apply):
    for policy in ("clip", "drop", "error"):
        result = apply("transform", "--out-of-range", policy, a=[5], b=[50], price=[400])
        assert result.cells("price") == ["20.0"]


def test_out_of_range_error_names_the_cell(apply):
    error = apply("transform", "--out-of-range", "error", a=[5, 5], b=[50, 101], code=1).err
    assert 'line 3, column "b": "101" is outside the training range' in error


def test_drop_reports_its_count_even_when_quiet(apply):
    result = apply("transform", "-q", "--out-of-range", "drop", a=[5, 11, None], b=[50, 5, 5])
    assert result.cells("b") == ["0.5", "0.05"]
    assert result.err == "dropped 1 row outside the training range: a\n"
    assert apply("transform", "-q", a=[11], b=[5]).err == ""


@pytest.mark.parametrize(
    ("method", "expected"), [("bounds:0:100", [0, 0.81, 1]), ("sqrt+bounds:0:10", [0, 0.9, 1])]
)
def test_bounds_set_the_range(cli, method, expected):
    cli("fit", table("t.csv", x=[40, 60]), "-m", method)
    data = table("new.csv", x=[-5, 81, 900])
    result = cli("transform", data, "-p", "t.scaler.json", "--out-of-range", "clip")
    assert_allclose(result.numbers("x"), expected)


def test_inverse_acts_on_the_fitted_columns_that_are_there(apply):
    assert apply("inverse", price=[3], b=[0.5], z=[0.5]).out == "price,b,z\n9.0,50.0,0.5\n"


def test_inverse_of_named_and_mapped_columns_alone(apply):
    assert apply("inverse", "-c", "b", a=[0.5], b=[0.5]).out == "a,b\n0.5,50.0\n"
    result = apply(
        "inverse", "--map", "low=price", "--map", "high=price", a=[0.5], low=[2], high=[3]
    )
    assert result.out == "a,low,high\n0.5,4.0,9.0\n"


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["-c", "note"], 2, '"note" was never scaled'),
        (["--map", "p=note"], 2, '"note" was never scaled'),
        (["--map", "p"], 2, "COLUMN=FITTED"),
        (["--map", "q=price"], 2, 'no column "q"'),
        (["-c", "a"], 1, "needs: a"),
        ([], 1, "--map"),
    ],
)
def test_inverse_refuses_what_it_cannot_place(apply, options, code, words):
    assert words in apply("inverse", *options, p=[1], note=["x"], code=code).err


def test_inverse_passes_over_lossy_steps_and_refuses_row_norms(cli):
    data = table("t.csv", a=[0, 10, None], b=[3, 4, 5], c=[4, 3, 2])
    cli("fit-transform", data, "-s", "a=fill:4+minmax", "-s", "b,c=l2", "-o", "s.csv")
    assert "l2 has no inverse" in cli("inverse", "s.csv", "-p", "t.scaler.json", code=2).err
    assert list(cli("inverse", "s.csv", "-p", "t.scaler.json", "-c", "a").numbers("a")) == [
        0,
        10,
        4,
    ]


def test_headerless_sidecar_goes_by_position(cli):
    cli("fit", write("t.csv", "0,x,0\n10,y,100\n"), "--no-header", "-m", "minmax")

    def apply(text, *options, code=0):
        return cli("transform", write("new.csv", text), "-p", "t.scaler.json", *options, code=code)

    assert apply("5,z,10\n").out == "0.5,z,0.1\n"
    assert apply("p,q,r\n5,z,10\n", "--header", 1).out == "p,q,r\n0.5,z,0.1\n"
    assert "4 fields" in apply("1,5,z,10\n", code=1).err


def test_na_tokens_are_remembered(cli):
    cli("fit", table("t.csv", x=[0, -999, 10]), "--na=-999", "-m", "minmax")
    result = cli("transform", table("new.csv", x=[-999, 5], y=[-999, 1]), "-p", "t.scaler.json")
    assert result.out == "x,y\n,-999\n0.5,1\n"


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_inverse_does_not_take_a_scaled_zero_for_the_na_token(cli, kind):
    cli(
        "fit-transform",
        table("t.csv", x=[80, 0, 120]),
        "--na",
        0,
        "-m",
        "minmax",
        "-o",
        f"s.{kind}",
    )
    assert cli("inverse", f"s.{kind}", "-p", "t.scaler.json").cells("x") == ["80.0", "NaN", "120.0"]
    scaler = featscale.load("t.scaler.json")
    assert scaler.inverse({"x": 0.0}) == {"x": 80}
    assert scaler.inverse(pd.DataFrame({"x": [0.0]}))["x"].tolist() == [80]


def test_training_marks_settle_a_file_that_cannot_settle_its_own(cli):
    cli("fit", write("t.tsv", "a\tb\n1.000\tx\n2.000\ty\n"), "--thousands", ".", "-m", "maxabs")

    def apply(name, text):
        return cli("transform", write(name, text), "-p", "t.scaler.json").out

    assert apply("new.tsv", "a\tb\n1.500\tx\n") == "a\tb\n0,75\tx\n"
    assert apply("new.tsv", "a\tb\n1.0\tx\n0.5\ty\n") == "a\tb\n0.0005\tx\n0.00025\ty\n"
    assert apply("new.csv", "a,b\n1.000,x\n") == "a,b\n0.0005,x\n"


def test_inverse_asks_which_of_the_suffixed_twins_is_scaled(cli):
    data = table("t.csv", x=[2, 4], y=[10, 50])
    cli("fit-transform", data, "--suffix", "_z", "-o", "s.csv")
    assert "--map x_z=x" in cli("inverse", "s.csv", "-p", "t.scaler.json", code=2).err
    assert cli("inverse", "s.csv", "-p", "t.scaler.json", "--map", "x_z=x").cells("x_z") == [
        "2.0",
        "4.0",
    ]


def test_map_takes_names_with_an_equals_sign(cli):
    data = table("t.csv", **{"a": [2, 4], "a=b": [10, 30]})
    cli("fit", data)
    result = cli("inverse", data, "-p", "t.scaler.json", "--map", "a=b=a=b")
    assert result.cells("a=b") == ["120.0", "320.0"]


def test_map_says_which_fitted_columns_stay_scaled(cli):
    cli("fit-transform", table("t.csv", a=[2, 4], b=[5, 9], c=[3, 7]), "-o", "scaled.csv")
    inverse = ("inverse", "scaled.csv", "-p", "t.scaler.json")
    assert "note: left scaled: b, c; -c" in cli(*inverse, "--map", "a=a").err
    assert "left scaled" not in cli(*inverse, "--map", "a=a", "-c", "b,c").err


def test_inverse_stops_at_suffixed_columns_beside_a_target_that_has_none(cli):
    cli("fit", table("t.csv", a=[1, 3], y=[10, 30]), "-t", "y", "-s", "y=standard")
    inverse = ("inverse", table("p.csv", a=[1], a_z=[-1], y=[0.5]), "-p", "t.scaler.json")
    assert 'both "a" and "a_z"' in cli(*inverse, code=2).err
    assert cli(*inverse, "-c", "y").out == "a,a_z,y\n1,-1,25.0\n"
    assert "twice" in cli(*inverse, "--map", "a_z=a", "--map", "a_z=y", code=2).err


def test_the_training_rows_themselves_are_held_to_stated_bounds(cli):
    command = "fit-transform", table("t.csv", x=[2, 5, 30]), "-m", "bounds:0:10", "--out-of-range"
    assert cli(*command, "drop").numbers("x").tolist() == [0.2, 0.5]
    assert "line 4" in cli(*command, "error", code=1).err


def test_long_columns_keep_their_groups_and_row_numbers():
    rows = np.arange(150_000)
    frame = pd.DataFrame({"x": rows % 7 + 1.0, "g": rows // 50_000})
    frame["x"] *= 2 ** frame["g"]
    scaler = featscale.fit(frame, method="sqrt+maxabs", by="g")
    assert_allclose(scaler.transform(frame)["x"], np.sqrt((rows % 7 + 1) / 7))
    frame.loc[[140_000, 145_000], "x"] = -1
    with pytest.raises(featscale.FeatscaleError, match="row 140001,"):
        scaler.transform(frame)


def test_after_a_suffix_the_columns_left_scaled_are_those_that_have_it(cli):
    table("train.csv", x=[1.5, 2.5, 4.5], y=[10, 20, 70])
    cli("fit-transform", "train.csv", "--suffix", "_z", "-ps.json", "-o", "scaled.csv")
    result = cli("inverse", "scaled.csv", "-ps.json", "--map", "x_z=x")
    assert "left scaled: y_z; each needs its own --map" in result.err
    both = cli("inverse", "scaled.csv", "-ps.json", "--map", "x_z=x", "--map", "y_z=y")
    assert "left scaled" not in both.err


def test_one_twin_among_fitted_columns_is_no_suffix(cli):
    table("train.csv", a=[1.5, 2.5], price=[10, 20])
    cli("fit", "train.csv", "-ps.json")
    table("new.csv", a=[1], price=[1], price_pred=[0])
    result = cli("inverse", "new.csv", "-ps.json", "--map", "price_pred=price")
    assert "left scaled: a, price; -c" in result.err
