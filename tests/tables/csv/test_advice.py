"""The option that a refusal names gives the table that the clean file holds."""

import csv
import random
import threading

import numpy as np
import pandas as pd
import pytest
from support import read_json, spawn, write

import featscale

ROWS = [(f"2024-03-{day + 10}", 10.5 + day * day, 7 * day % 11 + 2) for day in range(12)]
HEADER = "day,x,y\n"
BODY = "".join(f"{day},{x},{y}\n" for day, x, y in ROWS)
CLEAN = HEADER + BODY
TOTAL = f"Total,{sum(row[1] for row in ROWS)},{sum(row[2] for row in ROWS)}\n"
LONG = HEADER + BODY * 10
TABS = LONG.replace(",", "\t")

# The refused text, and the clean one if it is not CLEAN.
LAYOUTS = {
    "no header": BODY,
    "aligned, with quoted names": "".join(f'{x:<8}{y:3}\t"on {day}"\n' for day, x, y in ROWS),
    "a row of units": HEADER + ",kg,m/s\n" + BODY,
    "one unit": HEADER + ",kg,\n" + BODY,
    "units below a title": "Survey\n\n" + HEADER + "-,%,°C\n" + BODY,
    "tickers": HEADER + "Ticker,ZZZ,ZZZ\nDate,,\n" + BODY,
    "tickers with digits": HEADER + "Ticker,0700.HK,7203.T\nDate,,\n" + BODY,
    "tickers with digits, and no index name": HEADER + "Ticker,0700.HK,7203.T\n" + BODY,
    "tickers that are numbers": HEADER + "Ticker,7203,7203\nDate,,\n" + BODY,
    "types and units": HEADER + "date,float,int\n,kg,m\n" + BODY,
    "a note": CLEAN + "Source: the survey\n",
    "notes after a gap": CLEAN + "\nSource: us, them, others\n\nMade in 2024\n",
    "notes with a number": CLEAN + "\nNotes\nYear,2024,final\n",
    "padded notes": CLEAN + ",,\nSource: the survey,,\nAll rights reserved,,\n",
    "totals above notes": CLEAN + TOTAL + "\nSource: the survey\n",
    "a narrower table": CLEAN + "\nsite,n\nu,3\nv,4\n",
    "a table as wide": CLEAN + "\nsite,low,high\nu,3,5\nv,4,6\n",
    "a table as wide with a title": CLEAN + "Sites\nsite,low,high\nu,3,5\nv,4,6\n",
    "a longer table": CLEAN + "\nsite,low,high\n" + "u,3,5\n" * 300,
    "a table after a long one": (LONG + "\nsite,n\n" + "u,3\n" * 300, LONG),
    "a late doubled tab": (TABS + "z\t\t5\t6\n", LONG + "z,5,6\n"),
    "two tickers": "Price,Close,Close\nTicker,YYY,ZZZ\nDate,,\n" + BODY,
    "a unit that starts with a digit": HEADER + ",1/s,\n" + BODY,
    "one column of decimal commas": ("x\n1.234,5 €\n3,5 €\n7,25 €\n", "x\n1234.5\n3.5\n7.25\n"),
    "thousands in amounts": ('x\n"$1,500"\n"$2,250"\n$7\n', "x\n1500\n2250\n7\n"),
}


def scaled(cli, name, *options):
    cli("fit-transform", name, "-o", "out.parquet", "-j", 1, *options)
    return pd.read_parquet("out.parquet").select_dtypes("number").to_numpy()


def expected(text):
    x = pd.read_csv(write("clean.csv", text)).select_dtypes("number")
    return ((x - x.mean()) / x.std(ddof=0)).to_numpy()


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("size", [1 << 22, 1000])
def test_the_named_option_gives_the_clean_result(cli, blocks, layout, size):
    text, clean = (layout, CLEAN) if isinstance(layout, str) else layout
    blocks(size)
    refusal = cli("fit", write("in.csv", text), "-j", 1, code=1)
    assert "--na" not in refusal.err
    np.testing.assert_allclose(scaled(cli, "in.csv", *refusal.advice), expected(clean))


def test_either_of_two_joined_tables_can_be_kept(cli):
    second = "a,b,c,d\n" + "u,3,5,7\nv,4,9,8\n" * 100
    message = cli("fit", write("in.csv", CLEAN + TOTAL + "\nSites\n" + second), code=1).err
    assert "--header 17 to drop them, or --skip-footer 203" in message
    np.testing.assert_allclose(scaled(cli, "in.csv", "--header", 17), expected(second))
    np.testing.assert_allclose(scaled(cli, "in.csv", "--skip-footer", 203), expected(CLEAN))


@pytest.mark.parametrize("broken", ["z,5\n", "z,5,6,7\n", "# one\n# two\n", "\nz\n"])
def test_good_rows_below_a_broken_one_are_no_footer(cli, broken):
    assert "--skip-footer" not in cli("fit", write("in.csv", CLEAN + broken + BODY), code=1).err


@pytest.mark.parametrize("cell", ["125 b", "<5", "$7", "12-14", "2024-01-05", "about 72.5"])
def test_a_flawed_value_is_not_offered_as_missing(cli, cell):
    cli("fit", write("clean.csv", CLEAN), "-p", "p.json")
    for command in ("fit", "transform"):
        message = cli(command, write("in.csv", f"{CLEAN}z,{cell},3\n"), "-p", "p.json", code=1).err
        assert f'"{cell}" is not a number' in message
        assert "--na" not in message


@pytest.mark.parametrize("cell", ["unknown", "-", "n.d.", "#DIV/0!"])
def test_a_word_for_missing_in_the_first_row_is_no_unit(cli, cell):
    write("in.csv", f"{HEADER}z,{cell},\n{BODY}")
    assert "--na" in cli("fit", "in.csv", code=1).err
    clean = f"{HEADER}z,,\n{BODY}"
    np.testing.assert_allclose(scaled(cli, "in.csv", f"--na={cell}"), expected(clean))


YAHOO = "Price,Close\nTicker,ZZZ\nDate,\n2024-03-01,10.5\n2024-03-04,12.5\n"


def test_a_tall_header_is_kept_and_remembered(cli):
    assert cli("fit", write("in.csv", YAHOO), code=1).advice == ["--header-rows", "3"]
    result = cli("fit-transform", "in.csv", "--header-rows", 3, "-p", "p.json")
    assert result.out == YAHOO.replace("10.5", "-1.0").replace("12.5", "1.0")
    assert cli("inverse", write("out.csv", result.out), "-p", "p.json").out == YAHOO
    for top in ("Price,Close\nTicker,YYY\nDate,\n", "Price,Close\n"):
        later = write("later.csv", top + "2024-04-01,\n2024-04-02,13.5\n2024-04-03,9.5\n")
        rows = "2024-04-01,\n2024-04-02,2.0\n2024-04-03,-2.0\n"
        assert cli("transform", later, "-p", "p.json").out == top + rows
    cli("transform", "in.csv", "-p", "p.json", "--suffix", "_z", "-o", "out.tsv")
    frame = pd.read_csv("out.tsv", sep="\t", header=None, keep_default_na=False)
    assert frame[:3].to_numpy().tolist() == [
        ["Price", "Close", "Close_z"],
        ["Ticker", "ZZZ", ""],
        ["Date", "", ""],
    ]


def test_numbers_in_a_tall_header_are_never_guessed_at(cli):
    cli("fit", write("in.csv", "x,y\n450,550\n2,3\n6,7\n"), "--header-rows", 2, "-p", "p.json")
    assert cli("transform", "in.csv", "-p", "p.json").out == "x,y\n450,550\n-1.0,-1.0\n1.0,1.0\n"
    later = "transform", write("later.csv", "x,y\n2,3\n6,7\n"), "-p", "p.json"
    assert "--header-rows 1 if it is data" in cli(*later, code=1).err
    assert cli(*later, "--header-rows", 1).out == "x,y\n-1.0,-1.0\n1.0,1.0\n"


def test_header_rows_must_be_there(cli):
    assert "ends before" in cli("fit", write("in.csv", YAHOO), "--header-rows", 9, code=1).err
    assert "contradict" in cli("fit", "in.csv", "--header-rows", 2, "--no-header", code=2).err


def test_a_commented_header_names_its_columns(cli):
    write("in.csv", "# title\n# STN,DAY,TX\n#\n101,1,55\n103,2,65\n")
    out = cli("fit-transform", "in.csv", "-c", "STN", "-p", "p.json").out
    assert read_json("p.json")["source"]["columns"] == ["STN", "DAY", "TX"]
    assert cli("inverse", write("out.csv", out), "-p", "p.json").numbers("# STN").tolist() == [
        101,
        103,
    ]
    cli("fit", write("in.csv", "# of items,x\n2,3\n6,7\n"), "-c", "# of items")


@pytest.mark.parametrize("top", ["", "\ufeff", "Survey\n# by us\n"])
def test_joined_files_are_one_table(cli, blocks, top):
    blocks(300)
    write("in.csv", (top + CLEAN) * 6)
    result = spawn("fit-transform", "in.csv", "-j", 2, "-p", "p.json")
    assert result.err.count("skipped the header where it comes again in in.csv") == 1
    np.testing.assert_allclose(result.numbers("x"), expected(HEADER + BODY * 6)[:, 0])
    again = spawn("transform", "-", "-p", "p.json", input=((top + CLEAN) * 6).encode())
    assert again.out == result.out
    assert "skipped the header" in again.err


@pytest.mark.parametrize("last", ["average,2", "mean,2.25", "total,4"])
def test_a_category_among_a_few_new_rows_is_no_total(cli, last):
    cli("fit", write("train.csv", "a,x\nu,0\nv,8\n"), "-m", "minmax", "-p", "p.json")
    result = cli("transform", write("in.csv", f"a,x\ngood,1.5\npoor,3\n{last}\n"), "-p", "p.json")
    assert (8 * result.numbers("x")).tolist() == [1.5, 3, float(last.split(",")[1])]


def test_a_label_that_stands_once_in_a_long_table_is_no_category(cli):
    assert cli("fit", write("in.csv", LONG + "Average,40,5\n"), code=1).advice[1] == "1"


def test_a_sidecar_given_as_data_is_named(cli):
    cli("fit", write("in.csv", CLEAN), "-p", "p.json")
    assert "is a featscale sidecar" in cli("transform", "p.json", "-p", "p.json", code=1).err


def test_the_hosts_limit_on_a_field_is_untouched():
    seen, done = {csv.field_size_limit()}, threading.Event()

    def watch():
        while not done.wait(0.0001):
            seen.add(csv.field_size_limit())

    (watcher := threading.Thread(target=watch)).start()
    try:
        scaler = featscale.fit(write("in.csv", f"a,x\n{'w' * 500_000},2\nv,6\n"))
    finally:
        done.set()
        watcher.join()
    assert list(scaler.methods) == ["x"]
    assert seen == {csv.field_size_limit()} == {131072}


def dressed(rng, x):
    """The rows of `x` in a random layout."""
    mark = rng.choice([",", ";", "\t", " "])
    row_names, units = rng.choice([(False, False), (True, False), (False, True)])
    names = mark.join(f'"x{i}"' for i in range(x.shape[1]))

    def line(number, row):
        cells = [f'"r{number}"'] * row_names + [f"{value:.2f}" for value in row]
        gaps = [rng.choice([" ", "   ", "\t", " \t"]) if mark == " " else mark for _ in cells]
        return "".join(gap + cell for gap, cell in zip(gaps, cells, strict=True))[len(gaps[0]) :]

    top = [*rng.choice([[], ["# made by us"]]), names, *rng.choice([[], ["#"]])]
    top += [mark.join(["kg"] * x.shape[1])] * units
    lines = [line(number, row) for number, row in enumerate(x)]
    if rng.random() < 0.3:
        lines[3:3] = top
    footer = rng.choice([[], ["Source:us"], ["", "Notes", "None."]])
    return rng.choice(["\n", "\r\n"]).join([*top, *lines, *footer, ""])


@pytest.mark.parametrize("seed", range(40))
def test_following_the_messages_always_ends_at_the_numbers(cli, seed):
    rng = random.Random(seed)
    x = np.random.default_rng(seed).normal(50, 9, (rng.randint(8, 150), rng.randint(2, 4))).round(2)
    write("in.csv", dressed(rng, x))
    options = []
    while (result := cli("fit", "in.csv", *options, code=None)).code:
        assert result.advice[0] not in options, result.err
        options += result.advice
    np.testing.assert_allclose(
        scaled(cli, "in.csv", *options), (x - x.mean(0)) / x.std(0), atol=1e-9
    )
