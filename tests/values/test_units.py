"""A sign or unit that all of a column's values have."""

import random

import numpy as np
import pandas as pd
import pytest
from support import read_json, table, write

import featscale
from featscale import FeatscaleError

COLUMNS = [
    (["$10.50", "$1,200.25", "-$3", "$-4"], [10.5, 1200.25, -3, -4], []),
    (["1.234,5 €", "13 €", "7,25\u00a0€", "€2"], [1234.5, 13, 7.25, 2], []),
    (["12%", "0.5 %", "NA", "nan%"], [12, 0.5, np.nan, np.nan], []),
    (["R$ 12", "R$ 13", "R$ 7", ""], [12, 13, 7, np.nan], []),
    (["16.2 km", "3km", "1e2 km", "0 km"], [16.2, 3, 100, 0], ["x"]),
    (["-5°C", "2.5 °C", "7°C", "9°C"], [-5, 2.5, 7, 9], ["x"]),
    (["USD 5", "USD 6.5", "7 USD", "?"], [5, 6.5, 7, np.nan], ["x"]),
]


@pytest.mark.parametrize(("cells", "numbers", "named"), COLUMNS)
def test_every_route_reads_the_numbers_as_written(cli, cells, numbers, named):
    frame = pd.DataFrame({"a": list("uvwz"), "x": cells})
    frame.to_csv("in.csv", index=False)
    frame.to_parquet("in.parquet")
    x = np.array(numbers)
    expected = (x - np.nanmean(x)) / np.nanstd(x)
    options = [f"-c{name}" for name in named]
    result = cli("fit-transform", "in.csv", "-p", "p.json", "-o", "out.parquet", *options)
    assert "x: read without the" in result.err
    np.testing.assert_allclose(pd.read_parquet("out.parquet").x, expected)
    np.testing.assert_allclose(
        cli("transform", "in.parquet", "-p", "p.json").numbers("x"), expected
    )
    for scaler in (
        featscale.load("p.json"),
        featscale.fit(frame, columns=named or None),
        featscale.fit("in.parquet", columns="x"),
    ):
        np.testing.assert_allclose(scaler.transform(frame).x, expected)
        np.testing.assert_allclose(scaler.transform(frame.assign(x=x)).x, expected)
        rows = [scaler.transform({"x": cell})["x"] for cell in cells]
        np.testing.assert_allclose(np.array(rows, float), expected)
    np.testing.assert_allclose(
        cli("inverse", "out.parquet", "-p", "p.json").numbers("x"), x, atol=1e-9
    )


@pytest.mark.parametrize(
    ("trained", "later"), [("${}", "€5"), ("${}", "R$5"), ("{} m", "5 km"), ("{}", "5%")]
)
def test_another_unit_stops_every_route(cli, trained, later):
    cli("fit", table("in.csv", x=map(trained.format, [2, 6])), "-c", "x", "-p", "p.json")
    frame, scaler = pd.DataFrame({"x": [later] * 2}), featscale.load("p.json")
    frame.to_parquet("later.parquet")
    for data in (table("later.csv", x=frame.x), "later.parquet"):
        message = cli("transform", data, "-p", "p.json", code=1).err
        assert f'"{later}" is not a number' in message
        assert "--na" not in message
    for data in (frame, {"x": later}):
        with pytest.raises(FeatscaleError, match="is not a number"):
            scaler.transform(data)


@pytest.mark.parametrize("stray", ["0.12", "$5"])
def test_one_value_without_the_sign_stops_a_fit(cli, blocks, stray):
    blocks(8000)
    cells = [f"{i % 90}%" for i in range(5000)]
    cells[4321] = stray
    message = cli("fit", table("in.csv", x=cells, y=range(5000)), "-j", 1, code=1).err
    assert f'line 4323, column "x": "{stray}"' in message
    assert "values are in %" in message


def test_only_training_rows_settle_the_unit(cli):
    table("in.csv", x=["€9", "$2", "$6"], split=["test", "train", "train"])
    cli("fit", "in.csv", "--where", "split=train", "-p", "p.json")
    assert read_json("p.json")["reading"]["units"] == {"x": "$"}


def test_the_unit_follows_a_loosely_matched_name(cli):
    cli("fit", table("in.csv", Price=["$2", "$6", "$0"]), "--na", "$0", "-p", "p.json")
    result = cli("transform", table("later.csv", price=["$8", "$0"]), "-p", "p.json")
    np.testing.assert_array_equal(result.numbers("price"), [2, np.nan])


@pytest.mark.parametrize("seed", range(20))
def test_a_sign_changes_no_result(cli, seed):
    rng = random.Random(seed)
    mark, decimal = rng.choice([(",", "."), (";", ","), ("\t", "."), ("\t", ",")])
    form = rng.choice(["${}", "{} €", "{}%", "£ {}"])
    rows = [
        f"{rng.uniform(-50, 900):.2f}".replace(".", decimal) for _ in range(rng.randint(3, 500))
    ]

    def scale(spell):
        text = f"a{mark}x\n" + "".join(f"u{mark}{spell(cell)}\n" for cell in rows)
        return cli("fit-transform", write("in.csv", text), "--digits", 10).out

    assert scale(form.format) == scale(str)


def test_a_percentage_in_text_needs_its_sign(cli):
    cli("fit", table("in.csv", x=["5%", "6%"]), "-m", "minmax", "-p", "p.json")
    frame, scaler = pd.DataFrame({"x": ["0.07"]}), featscale.load("p.json")
    frame.to_parquet("later.parquet")
    for data in (table("later.csv", x=frame.x), "later.parquet"):
        assert "values are in %" in cli("transform", data, "-p", "p.json", code=1).err
    for data in (frame, {"x": "0.07"}):
        with pytest.raises(FeatscaleError, match="is not a number"):
            scaler.transform(data)
    assert scaler.transform({"x": 7}) == scaler.transform({"x": "7%"}) == {"x": 2}
