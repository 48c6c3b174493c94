"""The decimal and thousands marks rest on the scaled columns' training cells alone."""

import runpy

import pandas as pd
import pytest
from support import read_json, spawn, write

import featscale


@pytest.fixture
def profile(cli):
    def fit(text, column, *options):
        cli("fit", write("in.csv", text), *options)
        return read_json("in.scaler.json")["profiles"][column]

    return fit


PUMPS = 'price,pumps\n1.499,"1,2"\n1.529,3\n1.610,4\n'


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (PUMPS, ()),
        (PUMPS, ("-c", "price")),
        ('price,pumps\n1.499,"1,2"\n1.529,"3,4"\n1.610,"4,5"\n', ()),
        ("price\tpumps\n1.499\t1,2\n1.529\t3\n1.610\t4\n", ("-c", "price")),
        ("price\tpumps\n1.499\t1,2\n1.529\t3\n1.610\t4\n", ("-x", "pumps")),
        ("price\tpumps\n1.499\t1,2\n1.529\t3\n1.610\t4\n", ("-t", "pumps")),
    ],
)
def test_a_list_in_another_column_does_not_multiply_prices(profile, text, options):
    assert profile(text, "price", *options)["mean"] == pytest.approx(1.546)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("price;pumps\n1.499;1,2\n1.529;3\n", "--decimal . or --thousands ."),
        ("price\tpumps\n1.499\t1,2\n1.529\t3\n", "--decimal . or --thousands ."),
        ("version;x\n1.2;1,000\n1.3;2,000\n", "--decimal , or --thousands ,"),
        ("version;x\n1.2;0,5\n1.3;2,5\n", "--decimal . or --decimal ,"),
        ("price\n" + "1.499\n" * 20 + '"1,61"\n', '"1,61" is not a number'),
        ('age,answers\n34,"1,3"\n51,2\n28,4\n', "-x"),
    ],
)
def test_what_the_cells_cannot_settle_stops(cli, text, hint):
    assert hint in cli("fit", write("in.csv", text), code=1).err


@pytest.mark.parametrize("separator", ",\t|")
def test_an_untouched_list_does_not_set_the_mark_of_the_output(cli, separator):
    text = 'age_answers\n30_"1,3"\n50_2\n'.replace("_", separator)
    out = cli("fit-transform", write("in.csv", text), "-c", "age").out
    assert out == 'age_answers\n-1.0_"1,3"\n1.0_2\n'.replace("_", separator)


def test_whole_numbers_among_decimal_commas_are_written_with_commas(cli):
    command = "fit-transform", write("in.csv", "age;kg\n30;70,5\n50;81,25\n"), "-c", "age"
    assert cli(*command).out == "age;kg\n-1,0;70,5\n1,0;81,25\n"
    assert read_json("in.scaler.json")["reading"]["marks"] is None
    cli(*command, "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["kg"].tolist() == [70.5, 81.25]


@pytest.mark.parametrize("others", [1, 30_000])
@pytest.mark.parametrize("row", ['test,9.000,"1,2"', 'test,"9,5",u', 'test,"1.234,5",u'])
def test_a_row_that_is_left_out_has_no_say(profile, row, others):
    text = "split,x,tags\n" + f"{row}\n" * others + "train,1.250,a\ntrain,2.500,b\ntrain,4.125,c\n"
    assert profile(text, "x", "--where", "split=train")["mean"] == 2.625


def test_a_column_that_turns_out_to_be_text_has_no_say(cli):
    text = "x\tnote\n" + "1.500\t1.000,5\n" + "1.500\t7\n" * 2100 + "2.500\tu\n" * 3000
    assert "note: text" in cli("fit", write("in.csv", text)).err
    assert read_json("in.scaler.json")["profiles"]["x"]["max"] == 2.5


def test_transform_keeps_the_mark_that_fit_was_told(cli):
    write("in.csv", "version;x\n1.2;1,000\n1.3;2,000\n1.3;1,500\n")
    cli("fit", "in.csv", "--decimal", ",", "-m", "minmax", "-c", "x")
    expected = "version;x\n1.2;0,0\n1.3;1,0\n1.3;0,5\n"
    assert cli("transform", "in.csv", "-p", "in.scaler.json").out == expected
    with open("in.csv") as stdin:
        assert spawn("transform", "-", "-p", "in.scaler.json", stdin=stdin).out == expected
    assert cli("check", "in.csv", "-p", "in.scaler.json", "--json").out.count('"value": 0.0') == 2

    write("typo.csv", "version;x\n1.2;1,000\n1.3;1.5\n")
    assert '"1.5" is not' in cli("transform", "typo.csv", "-p", "in.scaler.json", code=1).err
    scaler = featscale.load("in.scaler.json")
    for value in ("1,250", "1.25", 1.25):
        assert scaler.transform({"x": value}) == {"x": 0.25}
    mixed = pd.DataFrame({"x": ["1,250", 1.125, None]})
    assert scaler.transform(mixed)["x"].tolist()[:2] == [0.25, 0.125]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_the_files_of_a_dataset_are_read_alike(cli, names):
    write(f"data/{names[0]}.tsv", "x\tk\n1.234,5\tu\n2.000\tu\n")
    write(f"data/{names[1]}.tsv", "x\tk\n1.500\tu\n3.000\tu\n")
    cli("fit", "data")
    assert read_json("data.scaler.json")["profiles"]["x"]["min"] == 1234.5


def test_a_doubtful_point_far_down_a_pipe_stops(cli, blocks):
    cli("fit", write("in.csv", "x;y\n2;3\n4;5\n"))
    blocks(100)
    text = "x;y\n" + "250;7\n" * 100 + "1.000;7\n"
    result = spawn("transform", "-", "-p", "in.scaler.json", "-j1", input=text.encode(), code=1)
    assert "--thousands . or --decimal ." in result.err


def test_the_sidecar_remembers_the_separator_and_the_header_line(cli):
    text = "gain:2\nrate:100\na:x\nu:2\nv:6\n"
    cli("fit", write("in.csv", text), "--delimiter", ":", "--header", 3, "-m", "minmax")
    assert cli("transform", "in.csv", "-p", "in.scaler.json").out == "a:x\nu:0.0\nv:1.0\n"
    assert (
        cli("transform", write("new.csv", "a,x\nu,3\n"), "-pin.scaler.json").out[4:] == "u,0.25\n"
    )


@pytest.mark.parametrize(
    ("text", "options", "sentinel", "other"),
    [
        ("x;k\n0,5;u\n-99,9;u\n2,5;u\n", ["--na=-99,9"], -99.9, -999.0),
        ('x,k\n0.5,u\n"9,999",u\n2.5,u\n', ["--thousands", ",", "--na", "9,999"], 9999.0, 9.999),
        ("x,k\n0.5,u\ninf,u\n2.5,u\n", ["--na", "inf"], float("inf"), 1e308),
    ],
)
def test_a_token_is_stored_as_the_number_that_it_meant(cli, text, options, sentinel, other):
    cli("fit", write("in.csv", text), *options)
    pd.DataFrame({"x": [sentinel, other]}).to_parquet("new.parquet")
    result = cli("transform", "new.parquet", "-p", "in.scaler.json")
    assert result.cells("x")[0] == "NaN"
    assert result.numbers("x")[1] == other - 1.5
    assert featscale.load("in.scaler.json").transform({"x": sentinel}) == {"x": None}


def test_decimal_commas_in_an_untouched_column_put_a_point_in_doubt(cli):
    data = write("in.tsv", "x\ty\n1.500\t0,5\n2.000\t1,25\n950\t3,5\n")
    assert "--decimal . or --thousands ." in cli("fit", data, "-t", "y", code=1).err


def test_addresses_are_no_evidence(profile):
    text = "x,ip\n1.499,192.168.100.100\n1.529,192.168.100.101\n1.610,192.168.100.102\n"
    assert profile(text, "x")["mean"] == pytest.approx(1.546)


def test_a_single_column_does_not_take_on_the_marks_of_a_separator(cli):
    cli("fit", write("in.csv", "k;x\na;0,0\nb;1.000,0\n"), "-m", "minmax")
    write("new.csv", "x\n1.125\n2\n")
    assert cli("inverse", "new.csv", "-p", "in.scaler.json").out == "x\n1125.0\n2000.0\n"


def test_text_in_a_frame_is_read_as_in_its_file():
    scaler = featscale.fit(write("in.csv", "k;x\na;1.500\nb;2.000\nc;1.000,0\n"), method="minmax")
    frame = pd.read_csv("in.csv", sep=";", dtype=str)
    assert scaler.transform(frame)["x"].tolist() == [0.5, 1, 0]
    with pytest.raises(featscale.FeatscaleError, match="Give it as a number"):
        scaler.transform({"x": "1.500"})


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("held_out", [["0,5"], ["0,5"] * 9, ["1.234,5"] * 9])
def test_a_point_read_as_a_decimal_stays_one_beside_later_commas(cli, separator, held_out):
    rows = [("split", "x"), ("train", "1.250"), ("train", "2.500")]
    rows += [("test", f'"{cell}"') for cell in held_out]
    write("d.txt", "".join(separator.join(row) + "\n" for row in rows))
    cli("fit", "d.txt", "--where", "split=train", "-p", "s.json")
    for command in (["fit-transform", "d.txt", "--where=split=train"], ["transform", "d.txt"]):
        assert "--decimal" in cli(*command, "-p", "s.json", "-o", "out.csv", code=1).err


def test_a_guessed_point_is_guarded_on_every_route(cli):
    cli("fit", write("in.csv", "x\n1.250\n2.500\n"), "-m", "minmax")
    cli("export", "in.scaler.json", "-o", "scale.py")
    scaler, exported = featscale.load("in.scaler.json"), runpy.run_path("scale.py")["transform"]
    write("later.csv", 'x\n"1.234,5"\n')
    assert "--decimal ," in cli("transform", "later.csv", "-p", "in.scaler.json", code=1).err
    for data in ({"x": "1.234,5"}, pd.DataFrame({"x": ["1.234,5"]})):
        with pytest.raises(featscale.FeatscaleError, match="points between thousands"):
            scaler.transform(data)
    with pytest.raises(ValueError, match="points between thousands"):
        exported({"x": "1.234,5"})
    assert scaler.transform({"x": "1.875"}) == exported({"x": "1.875"}) == {"x": 0.5}
