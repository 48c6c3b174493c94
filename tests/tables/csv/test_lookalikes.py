"""Rows and bytes that could pass for something else."""

import gzip

import numpy as np
import pandas as pd
import pytest
from support import read_json, table, write

import featscale


def means(*args, **options):
    params = featscale.fit(*args, **options).params
    return {name: steps[-1]["mean"] for name, steps in params.items()}


@pytest.mark.parametrize("word", ["-", "T", "XL", "A/5 21171"])
def test_a_word_in_the_first_row_does_not_make_it_the_header(word):
    write("a.csv", f"#,size,points\n1,{word},90\n2,38,80\n3,40,70\n4,42,60\n")
    assert means("a.csv") == {"points": 75}


@pytest.mark.parametrize("top", ["a,b,c\n\n", "# Source: census, table 4, in thousands\n"])
def test_a_row_of_words_and_numbers_below_one_of_words(cli, top):
    rows = "\n5,1,3\n6,2,4\n10,6,8\n"
    write("a.csv", f"{top}pop,area,year{rows}")
    assert means("a.csv") == {"pop": 7, "area": 3, "year": 5}
    write("a.csv", f"{top}-,3,5{rows}")
    assert list(means("a.csv").values()) == [3, 5]
    for row in ("T,450,620", "pop,area,2020", "unknown,unknown,unknown"):
        write("a.csv", top + row + rows)
        assert "unclear whether line 1 or line" in cli("fit", "a.csv", code=1).err


def test_all_beside_the_first_column_is_a_category():
    table("a.csv", k=range(300), size=["S"] * 299 + ["all"], x=[0.5, 2.5] * 150)
    assert means("a.csv", columns="x") == {"x": 1.5}


@pytest.mark.parametrize("gap", [".", "-", "n.a.", "unknown"])
def test_numbers_around_a_gap_are_no_header(cli, gap):
    write("a.csv", f"5.1,3.5,{gap},0.2\n4.9,3.1,1.4,0.3\n4.7,3.2,1.3,0.2\n")
    assert "--no-header" in cli("fit", "a.csv", code=1).err


@pytest.mark.parametrize("title", ["Sales\n", "Sales,,\n", "Parameter,Sales\n"])
def test_a_title_with_the_name_of_the_scaled_column_is_no_header(cli, title):
    write("a.csv", f"{title}\nMonth,Sales,Flag\nJan,1.5,a\nFeb,2.5,b\n")
    cli("fit", "a.csv", "-p", "p.json")
    assert cli("transform", "a.csv", "-p", "p.json").numbers("Sales").tolist() == [-1, 1]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_quote_with_no_partner_does_not_swallow_rows(cli, separator):
    text = 'n,title,price\n1,a,10\n2,"Big box,20\n3,nail,30\n4,5" pipe,40\n5,nut,50\n'
    write("a.csv", text.replace(",", separator))
    assert "line 3: a quote opens here" in cli("fit", "a.csv", code=1).err


def test_spaces_may_follow_a_quoted_cell_of_several_lines():
    write("a.csv", 'title,price\n"a\nb"  ,10\nc,20\n')
    assert means("a.csv") == {"price": 15}


@pytest.mark.parametrize("amount", ["£{}", "{} €"])
def test_a_currency_sign_alone_is_read_as_western(amount):
    rows = (f"0{day}/02/2024,{amount.format(day + 0.5)}\n" for day in (1, 2, 3))
    write("a.csv", "".join(["Date,Amount\n", *rows]).encode("cp1252"))
    assert means("a.csv") == {"Amount": 2.5}


def test_a_sidecar_picks_the_encoding_that_shows_its_names(cli):
    text = "Date,Price (£),Qty\nx,1.5,3\ny,2.5,5\n"
    cli("fit", write("a.csv", text), "-p", "p.json")
    scaled = cli("transform", write("b.csv", text.encode("cp1252")), "-p", "p.json")
    assert scaled.stdout.decode("cp1252") == "Date,Price (£),Qty\nx,-1.0,-1.0\ny,1.0,1.0\n"


@pytest.mark.parametrize(
    "last",
    [
        ["All,135,67.5"],
        ["All,12.1,7"],
        ["Total,135,67.5", "N,10,10"],
        ["Gesamtergebnis,135,67.5"],
        ["总计,135,67.5"],
        ["Total,135,67.5", "Count,10,10"],
        ["Total,135,67.5", "Average,13.5,6.75", "Max,18,9"],
        ["Mean,13.5,6.75", "SD,3.03,1.51"],
    ],
)
def test_a_summary_below_the_table_is_refused_whole(cli, last):
    rows = [f"r{x},{x},{x / 2}" for x in range(9, 19)]
    write("a.csv", "\n".join(["k,x,y", *rows, *last, ""]))
    assert cli("fit", "a.csv", code=1).advice == ["--skip-footer", str(len(last))]


@pytest.mark.parametrize("name", ["N", "Max", "All Saints"])
@pytest.mark.parametrize("rows", [10, 300])
def test_a_last_row_with_such_a_name_and_other_numbers_is_data(name, rows):
    x = [*range(rows), rows // 2]
    table("a.csv", k=[*map("r{}".format, range(rows)), name], x=x)
    assert means("a.csv") == {"x": pytest.approx(np.mean(x))}


@pytest.mark.parametrize("size", [30, 1 << 20])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("columns", [["x"], ["k", "x"], ["x", "k"]])
@pytest.mark.parametrize("rows", [3, 3000])
def test_a_doubled_return_is_one_line_end(cli, blocks, size, pack, columns, rows):
    blocks(size * rows // 3)
    frame = pd.DataFrame({"k": "a,b", "x": np.arange(rows) + 0.5})[columns]
    outputs = []
    for end in ("\n", "\r\r\n"):
        write("a.csv", pack(frame.to_csv(index=False).replace("\n", end).encode()))
        scaled = cli("fit-transform", "a.csv", "-m", "fill:mean+standard", "-p", "p.json")
        outputs.append((scaled.out.split(end), read_json("p.json")))
    assert outputs[0][0] == outputs[1][0]
    assert outputs[0][1]["chains"] == outputs[1][1]["chains"]


def test_a_header_that_comes_again_in_other_letter_case_is_named(cli):
    write("a.csv", "Age,Inc\n1,2\n3,5\nage,inc\n4,6\n")
    assert "header again" in cli("fit", "a.csv", "-c", "Age", code=1).err
