"""A guess about the layout never shifts a column, loses a row or fits what is no data."""

import pytest
from support import read_json, write


def lines(text, name="in.csv"):
    return write(name, text.replace(" / ", "\n") + "\n")


@pytest.mark.parametrize(
    "text",
    [
        "date,price / 2024-01-01,1,200.50 / 2024-01-02,1,300.25 / 2024-01-03,2,100.75",
        "t,x / a,$1,200 / b,$2,300",
        "t,x / a,1,5% / b,2,5%",
        "name,age,income / ann,34,5000.5,yes / bo,45,6000.5,no / cy,50,100.5,no",
    ],
)
def test_rows_that_are_too_long_have_no_row_names(cli, text):
    assert "fields where the table has" in cli("fit", lines(text), code=1).err


@pytest.mark.parametrize("later", ["t,x / a,1.5,2.5 / b,3.5,4.5", "t,x / a,$1,200 / b,$2,300"])
def test_a_sidecar_without_row_names_expects_none(cli, later):
    cli("fit", lines("t,x / a,1.5 / b,2 / c,4"), "-p", "p.json")
    assert "3 fields where" in cli("transform", lines(later), "-p", "p.json", code=1).err


def test_row_names_are_told_and_remembered(cli):
    assert "for a row name" in cli("fit", lines('"x" / "u" 2 / "v" 6')).err
    cli("fit", lines("x,y / u,2,3 / v,6,7"), "--header", 1, "-p", "p.json")
    result = cli("transform", lines("x,y / w,6,3"), "-p", "p.json")
    assert result.out == "x,y\nw,1.0,-1.0\n"
    assert "for a row name" in result.err


@pytest.mark.parametrize("rest", ["", " / c\t3\t4 / d\t7\t1", " / c\t\t3\t4"])
@pytest.mark.parametrize("cell", ["Route 66", "1 000"])
def test_a_short_row_between_tabs_is_not_cut_at_its_spaces(cli, cell, rest):
    message = cli("fit", lines(f"name\tx\ty / a\t1.5\t2 / {cell}\t2.5{rest}"), code=1).err
    assert "2 fields where the table has 3" in message
    assert "--delimiter space" not in message


def test_a_bad_first_row_is_not_the_trained_header(cli):
    cli("fit", lines("date,x / Ticker,AAA / 01-01,2 / 01-02,6"), "--header-rows", 2, "-p", "p.json")
    later = "transform", lines("date,x / 01-04,halted / 01-05,6"), "-p", "p.json", "--na=lost"
    for options in ([], ["--header-rows", 2]):
        assert cli(*later, *options, code=1).advice == ["--header-rows", "1"]
    assert cli(*later, "--header-rows", 1, "--na=halted").cells("x") == ["", "1.0"]


def test_a_shorter_header_than_the_trained_one_takes_no_row(cli):
    lines("Price,x / Ticker,AAA / Date, / 01-01,2 / 01-02,6")
    cli("fit", "in.csv", "--header-rows", 3, "-m", "minmax", "-p", "p.json")
    later = "transform", "in.csv", "-p", "p.json"
    lines("Price,x / Ticker,ZZZ / 03-01, / 03-02,6")
    assert cli(*later).cells("x") == ["ZZZ", "", "1.0"]
    lines("Price,x / Ticker,7203 / Date, / 03-02,6")
    assert cli(*later, *cli(*later, code=1).advice).cells("x") == ["7203", "", "1.0"]


@pytest.mark.parametrize("trained", ["t,x / s,m / a,1.5 / b,2", "t,x / a,1.5 / b,2"])
def test_header_rows_takes_no_data_from_a_later_file(cli, trained):
    cli("fit", lines(trained), "--header-rows", 1 + ("s,m" in trained), "-p", "p.json")
    later = "transform", lines("t,x / c,100 / d,4"), "-p", "p.json"
    assert "line 2: this may be data" in cli(*later, "--header-rows", 2, code=1).err
    assert cli(*later).cells("t") == ["c", "d"]


def test_the_files_of_a_dataset_have_alike_headers(cli):
    lines("t,x / Ticker,AAA / a,1.5 / b,2", "a.csv")
    fit = "fit", "?.csv", "--header-rows", 2, "-p", "p.json"
    lines("t,x / c,100 / d,4", "b.csv")
    assert "b.csv, line 2: this may be data" in cli(*fit, code=1).err
    lines("t,x / Ticker,ZZZ / c,100 / d,4", "b.csv")
    cli(*fit)
    assert read_json("p.json")["source"]["rows"] == 4


@pytest.mark.parametrize("cell", ["-", "halted"])
def test_a_full_row_with_a_number_is_no_comment(cli, cell):
    lines(f"tag,x,y / # 1 pick,{cell},3 / b,2,4 / c,3,5 / d,5,6")
    assert cli("fit-transform", "in.csv", "-c", "y").cells("tag") == ["# 1 pick", "b", "c", "d"]


@pytest.mark.parametrize("size", [1 << 22, 24, 48])
@pytest.mark.parametrize("end", ["Total,4", "Total sales,4", ",4", ", / ,", "Source: us,"])
def test_what_ends_a_joined_table_is_not_fitted(cli, blocks, size, end):
    blocks(size)
    lines(f"n,a / p,1.5 / q,2.5 / {end} / n,a" + " / r,3" * 30)
    for options in ([], ["--skip-footer", 1]):
        assert "the header comes again" in cli("fit", "in.csv", "-j1", *options, code=1).err
    cli("fit", "in.csv", "-j1", "--skip-footer", 0)


@pytest.mark.parametrize("size", [1 << 22, 36, 72])
def test_a_tall_header_is_skipped_whole_or_not_at_all(cli, blocks, size):
    blocks(size)
    text = "t,x,y / depth,10,20 / a,1.5,2 / b,2.5,3 / t,x,y / depth,{},20" + " / c,3,4" * 30
    command = "fit-transform", "in.csv", "--header-rows", 2, "-j1"
    lines(text.format(10))
    assert cli(*command).cells("t") == ["depth", "a", "b", *"c" * 30]
    lines(text.format(11))
    assert "the header comes again" in cli(*command, code=1).err


def test_a_join_is_checked_wherever_the_text_is_read_in_two(cli):
    from featscale.tables.compression import CHUNK

    for shift in (-5000, -4128, -10, -2, 0, 3):
        rows = "p,1.5\n" * (CHUNK // 6 - 1000)
        pad = "w" * (CHUNK + shift - len(rows) - len("n,a\n,2\nTotal,4\n"))
        write("in.csv", f"n,a\n{rows}{pad},2\nTotal,4\nn,a\n" + "r,3\n" * 3000)
        assert "the header comes again" in cli("fit", "in.csv", "-j1", code=1).err


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2 / 1.5,2.5,3 / 0,1,2 / 4.5,5.0,7",
        'name,2019,2020 / a,1,2 / "name","2019","2020" / b,3,4',
        '"name","2019","2020" / a,1,2 / name,2019,2020 / b,3,4',
        'name,2019,2020 / a,1,2 / "name",2019,2020 / b,3,4',
    ],
)
def test_a_repeated_header_with_numbers_is_no_row(cli, text):
    assert "skipped the header" in cli("fit", lines(text), "-p", "p.json").err
    assert read_json("p.json")["source"]["rows"] == 2


def test_a_missing_value_below_a_gap_starts_no_second_table(cli):
    lines("name,x / a,0.5 / b,1.5 / c,2.5 /  / zed,<LOD / q,1.5")
    assert len(cli("fit-transform", "in.csv", "--na", "<LOD", "-p", "p.json").cells("x")) == 5
    assert len(cli("transform", "in.csv", "-p", "p.json").cells("x")) == 5


@pytest.mark.parametrize("size", [1 << 22, 100, 300])
@pytest.mark.parametrize("total", ["", " / Total,190"])
@pytest.mark.parametrize("note", ["", " / Source: us"])
def test_the_advised_footer_is_the_same_for_any_block_size(cli, blocks, size, total, note):
    blocks(size)
    lines("n,x" + "".join(f" / u,{x}" for x in range(20)) + total + " / ," * 40 + note)
    if total or note:
        advice = cli("fit", "in.csv", "-j1", code=1).advice
        assert advice == ["--skip-footer", str(40 + bool(total) + bool(note))]
        assert cli("fit-transform", "in.csv", "-j1", *advice).cells("n") == ["u"] * 20


@pytest.mark.parametrize(
    ("train", "later"),
    [
        (",rooms,price / 0,1,900 / 1,2,1500 / 2,4,4000", "rooms,price / 3,2,500"),
        ('"";"a" / "1";1,5 / "2";2,5 / "3";4', '"a" / 1,5 / 2,5'),
    ],
)
def test_an_index_in_training_is_no_sign_of_row_names(cli, train, later):
    cli("fit", lines(train), "-p", "p.json")
    assert "fields where" in cli("transform", lines(later), "-p", "p.json", code=1).err


@pytest.mark.parametrize("row", ["Route 66\t\t3", "2024-02-01 10:00\t\t3", "Bob\t\t3"])
def test_a_table_of_tabs_is_not_cut_at_the_spaces_of_training(cli, row):
    cli("fit", lines("name x y / a 30 1.5 / b 40 4.5"), "-p", "p.json")
    result = cli("transform", lines(f"name\tx\ty / {row}"), "-p", "p.json")
    assert result.out == f"name\tx\ty\n{row[:-1]}0.0\n"


@pytest.mark.parametrize("options", [[], ["--no-header"]])
def test_spaces_beside_one_tab_are_read_as_in_training(cli, options):
    data = lines("x y\tz / " * (not options) + "1.5 2\t3 / 2.5 4\t7")
    fitted = cli("fit-transform", data, "--delimiter=space", "-p", "p.json", *options).out
    assert cli("transform", data, "-p", "p.json").out == fitted
    assert fitted.split()[-3:] == ["1.0"] * 3


def test_a_row_like_the_header_of_a_series_is_still_a_row(cli):
    cli("fit", lines("x,y /  / ,0 / 1,3.5 / 2,7.5"))
    assert read_json("in.scaler.json")["source"]["rows"] == 3
    assert "looks like data" in cli("fit", lines(",0 / 1.5,3 / 2.5,7"), code=1).err


def test_numbered_columns_are_no_row_for_a_sidecar_without_a_header(cli):
    cli("fit", lines("0.5,0.5,0.5 / 2.5,2.5,2.5"), "--no-header", "-p", "p.json")
    later = "transform", lines("0,1,2 / 2.5,0.5,1.5"), "-p", "p.json"
    assert cli(*later, *cli(*later, code=1).advice).out == "0,1,2\n1.0,-1.0,0.0\n"
    assert cli(*later, "--no-header").out == "-1.5,-0.5,0.5\n1.0,-1.0,0.0\n"
    assert cli("transform", lines("0,1,2"), "-p", "p.json").out == "-1.5,-0.5,0.5\n"


def test_a_series_that_pandas_wrote_has_a_header(cli):
    cli("fit", lines("b / 0.5 / 2.5"), "-p", "p.json")
    result = cli("inverse", lines(",0 / 0,1.0 / 1,-1.0"), "-p", "p.json", "--map", "0=b")
    assert result.out == ",0\n0,2.5\n1,0.5\n"


@pytest.mark.parametrize(
    ("trained", "later"), [("# a", "a"), ("Prix\u00a0HT", "Prix HT"), ("a b", "a\u3000b")]
)
def test_a_name_is_found_without_its_mark_or_its_odd_space(cli, trained, later):
    assert trained in cli("fit", lines(f"{trained},c / 0.5,2 / 2.5,4"), "-p", "p.json").err
    result = cli("transform", lines(f"{later},c / 2.5,2"), "-p", "p.json")
    assert result.out == f"{later},c\n1.0,-1.0\n"
