"""`--config`."""

from pathlib import Path

import pytest
from support import read_json, table, write

import featscale

RECIPE = """\
method = "minmax"
exclude = ["skip"]
where = "day<3"
na = [-9]
out-of-range = "clip"
params = "s.json"

[scale]
"px_*" = "maxabs"
px_b = "log"
"""
FLAGS = ["-m", "minmax", "-x", "skip", "--where", "day<3", "--na=-9", "--out-of-range", "clip"]
FLAGS += ["-s", "px_*=maxabs", "-s", "px_b=log"]


@pytest.fixture
def data():
    write("scale.toml", RECIPE)
    cells = [2, -9, 4, 80]
    return table("t.csv", day=range(4), x=cells, px_a=cells, px_b=cells, skip=cells)


def test_a_file_gives_what_its_flags_give(cli, data):
    expected = cli("fit-transform", data, *FLAGS, "-p", "flags.json")
    assert expected.cells("px_a") == ["0.5", "", "1.0", "1.0"]
    assert cli("fit-transform", data, "--config", "scale.toml").out == expected.out
    cli("fit", data, "--config", "scale.toml")
    assert cli("transform", data, "--config", "scale.toml").out == expected.out
    featscale.fit(data, config="scale.toml").save("python.json")
    assert len({Path(name).read_bytes() for name in ("s.json", "flags.json", "python.json")}) == 1


def test_the_command_line_wins_even_with_a_default_value(cli, data):
    options = ["--config=scale.toml", "-mstandard", "--out-of-range=keep", "-pother.json"]
    assert cli("fit-transform", data, *options).numbers("x")[-1] == 77
    assert not Path("s.json").exists()
    assert featscale.fit(data, config="scale.toml", method="standard").methods["x"] == "standard"


def test_the_command_line_wins_over_an_exclusion_and_with_one(cli, data):
    def scaled(**options):
        return set(featscale.fit(data, config="scale.toml", **options).methods)

    assert scaled(columns="skip") == {"skip", "px_a", "px_b"}
    assert scaled(scale="skip=log") == {"x", "skip", "px_a", "px_b"}
    assert scaled(columns="*p*") == {"px_a", "px_b"}
    assert scaled(exclude="px_b") == {"x", "skip", "px_a"}
    assert "both" in cli("fit", data, "--config=scale.toml", "-cx", "-xx", code=2).err
    write("both.toml", 'columns = "x"\nexclude = "x"\n')
    assert "both" in cli("fit", data, "--config=both.toml", code=2).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('metod = "log"', 'line 2: unknown key "metod"\n  Did you mean method?'),
        ('out_of_range = "clip"', "Did you mean out-of-range?"),
        ('method = "robus"', 'line 2: unknown step "robus"'),
        ("method = robust", "is not valid TOML: Invalid value (at line 2"),
        ('digits = "3"', "line 2: digits takes a whole number"),
        ("digits = 40", "line 2: --digits takes a whole number from 1 to 17"),
        ("force = 1", "line 2: force takes true or false"),
        ('unseen = "skip"', "line 2: --unseen takes error or global"),
        ('where = ["day<01/02/2024"]', 'line 2: the bound "01/02/2024"'),
        ('[scale]\nx = "log"\n"px_*" = "lg"', 'line 4: unknown step "lg"'),
        ('[scale]\nx = "log"\nby = ["day"]', 'line 4: "by" in [scale] takes a chain'),
    ],
)
def test_a_bad_entry_is_named_by_its_line(cli, data, text, message):
    result = cli("fit", data, "--config", write("bad.toml", f"# px_* = 1\n{text}\n"), code=2)
    assert result.err.startswith("error: bad.toml")
    assert message in result.err


def test_a_condition_replaces_only_its_like(cli, data):
    for where, rows in [("skip>0", 2), ("day<4", 4), ("day>=1", 2)]:
        result = cli("fit", data, "--config=scale.toml", "--where", where, "-s", "px_b=sqrt")
        assert f"on {rows} rows" in result.err
        assert "maxabs: px_a\n  sqrt: px_b" in result.err
        assert f"on {rows} rows" in featscale.fit(data, config="scale.toml", where=where).notes[0]


def test_the_training_footer_costs_another_file_no_row(cli):
    write("c.toml", 'params = "s.json"\nskip-footer = 1\n')
    cli("fit", write("train.csv", "k,x\na,2\nb,4\nTotal,6\n"), "--config", "c.toml")
    new = write("new.csv", "k,x\nc,2\nd,5\n")
    assert cli("transform", new, "--config", "c.toml").cells("x") == ["-1.0", "2.0"]


@pytest.mark.parametrize(
    ("in_file", "typed", "methods"),
    [
        ("a", "a:b", {"a": "minmax", "b": "minmax", "c": "standard"}),
        ('"a,b"', "a", {"a": "minmax", "b": "log", "c": "standard"}),
        ('"*"', "b,a", {"a": "minmax", "b": "minmax", "c": "log"}),
    ],
)
def test_a_chain_on_the_command_line_wins_for_its_columns(cli, in_file, typed, methods):
    write("c.toml", f'[scale]\n{in_file} = "log"\n')
    data = write("t.csv", "a,b,c\n2,3,4\n5,7,9\n")
    cli("fit", data, "--config", "c.toml", "-s", f"{typed}=minmax")
    assert featscale.load("t.scaler.json").methods == methods
    assert featscale.fit(data, config="c.toml", scale={typed: "minmax"}).methods == methods


def test_rows_that_the_file_leaves_out_stay_out(cli):
    table("a.csv", x=[0.5, 1.5, 2.5, 9], k=[0, 1, 2, -1])
    write("c.toml", 'where = ["k!=-1"]\n')
    assert "on 2 rows" in cli("fit", "a.csv", "--config", "c.toml", "--where", "k!=0").err


def test_transform_does_not_replace_the_scaled_training_data(cli):
    write("c.toml", 'output = "scaled.csv"\nparams = "p.json"\n')
    cli("fit-transform", table("a.csv", x=[0.5, 2.5]), "--config", "c.toml")
    command = "transform", table("b.csv", x=[1.5]), "--config", "c.toml"
    assert "Name this one with -o" in cli(*command, code=2).err
    assert cli(*command, "-o", "-").out == "x\n0.0\n"
    assert Path("scaled.csv").read_text() == "x\n-1.0\n1.0\n"


def test_a_condition_on_another_column_stays_if_both_names_hold_a_sign(cli):
    write("t.csv", "a>b,a>c,x\n1,1,1\n1,1,2\n2,1,30\n1,2,40\n")
    cli("fit", "t.csv", "--config", write("c.toml", 'where = "a>b<2"'), "--where", "a>c<2")
    assert read_json("t.scaler.json")["source"]["rows"] == 2


def test_a_chain_that_is_overridden_need_not_take_weights(cli):
    config = write("c.toml", 'weight = "w"\n[scale]\nx = "robust"')
    command = "fit-transform", table("t.csv", x=[1.5, 3.5], w=[2, 2]), "--config", config
    assert "robust cannot be fitted with --weight" in cli(*command, code=2).err
    assert cli(*command, "-s", "x=standard").numbers("x").tolist() == [-1, 1]
