"""Public files, against a reading of them by pandas, pyarrow or their published JSON."""

import csv
import io
import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import read_json, write

# For each file: how many columns hold quantities, and what pandas must be told.
REAL = {
    "API_SP.POP.TOTL_DS2_en_csv_v2.csv": (57, {"skiprows": 4}),
    "AirQualityUCI.csv": (13, {}),
    "SeoulBikeData.csv": (10, {"encoding": "cp1252"}),
    "Telco-Customer-Churn.csv": (3, {}),
    "adult.test": (6, {"skiprows": 1, "header": None}),
    "auto-mpg.data": (8, {"sep": r"\s+", "header": None}),
    "bank_marketing.csv": (10, {}),
    "credit_default.csv": (23, {"header": [0, 1]}),
    "horse-colic.data": (25, {"sep": r"\s+", "header": None}),
    "kc_house_data.csv": (17, {}),
    "penguins.csv": (5, {}),
    "penguins_raw.csv": (7, {}),
    "sao_paulo_traffic.csv": (10, {"sep": ";"}),
    "sonar.csv": (60, {"header": None}),
    "unisex_names_table.csv": (4, {}),
    "wine.data": (14, {"header": None}),
    "winequality-red.csv": (12, {"sep": ";"}),
    "zipcodes.csv": (2, {}),
}


def numbers(cells):
    return cells.str.strip().str.replace(",", ".").replace(["", "?", "NA"], "nan").astype(float)


@pytest.mark.parametrize("name", REAL)
def test_real_files(cli, corpus, name):
    count, reading = REAL[name]
    command = ["fit-transform", corpus / "real" / name, "-p", "p.json"]
    if "header" in reading:
        command += cli(*command, code=1).advice
    out = io.BytesIO(cli(*command).stdout)
    reading = reading | {"dtype": str, "na_filter": False}
    before, after = (
        pd.read_csv(command[1], **reading),
        pd.read_csv(out, **reading | {"skiprows": 0}),
    )
    assert list(after.columns) == list(before.columns)
    changed = [column for column in before if not before[column].equals(after[column])]
    assert len(changed) == count
    for column in changed:
        x = numbers(before[column])
        expected = (x - x.mean()) / x.std(ddof=0)
        np.testing.assert_allclose(numbers(after[column]), expected, atol=1e-11)


def test_every_real_file_is_listed(corpus):
    assert {path.name for path in (corpus / "real").iterdir()} == set(REAL)


def test_csv_spectrum_keeps_its_cells(cli, corpus):
    paths = sorted((corpus / "csv-spectrum" / "csvs").glob("*.csv"))
    assert paths
    for path in paths:
        # Put a number in front of each record, and leave the file's own bytes as they are.
        lines = io.StringIO(path.read_bytes().decode(), newline="").readlines()
        reader = csv.reader(lines.copy())
        for row, start in enumerate([0, *(reader.line_num for _ in reader)][:-1]):
            lines[start] = f"{row or 'added'},{lines[start]}"
        write("in.csv", "".join(lines))
        command = "fit-transform", "in.csv", "-c", "added", "-m", "bounds:0:4"
        expected = read_json(corpus / "csv-spectrum" / "json" / f"{path.stem}.json")
        expected = [{"added": str(row / 4)} | cells for row, cells in enumerate(expected, 1)]
        assert list(csv.DictReader(io.StringIO(cli(*command).out, newline=""))) == expected


def read(path):
    return pq.read_table(path, coerce_int96_timestamp_unit="us")


def floats(column):
    return np.array([np.nan if value is None else float(value) for value in column.to_pylist()])


def test_parquet_files_are_scaled_or_refused_by_name(cli, corpus):
    refused = []
    for path in sorted((corpus / "parquet").glob("*.parquet")):
        before = read(path)
        kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
        numeric = [f.name for f in before.schema if any(kind(f.type) for kind in kinds)]
        name = (numeric or before.column_names)[0]
        options = "-c", name, "-m", "maxabs", "-p", "p.json", "-o", "out.parquet"
        result = cli("fit-transform", path, *options, code=None)
        if result.code:
            assert f"column {json.dumps(name)}" in result.err
            refused.append(path.stem)
            continue
        after, x = read("out.parquet"), floats(before[name])
        np.testing.assert_allclose(floats(after[name]), x / (np.nanmax(abs(x)) or 1), rtol=1e-15)
        assert after.column_names == before.column_names
        assert after.drop_columns(name).equals(before.drop_columns(name)), path.name
        for other in (pl.read_parquet, lambda file: duckdb.read_parquet(str(file)).pl()):
            try:
                theirs = other(path)
            except pl.exceptions.PolarsError, duckdb.Error:
                continue  # It cannot read the input either.
            ours = other("out.parquet")
            assert ours.drop(name).equals(theirs.drop(name)), path.name
            assert ours[name].to_list() == after[name].to_pylist()
    # These have no number at all.
    assert refused == ["int96_from_spark", "nulls.snappy", "single_nan"]


def test_sparks_int96_beside_a_scaled_column(cli, corpus):
    spark = read(corpus / "parquet" / "int96_from_spark.parquet")
    table = spark.append_column("x", [np.arange(2.0, 2 + len(spark))])
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    # The last value is beyond INT96 as pyarrow knows it.
    assert "INT96" in cli("fit-transform", "in.parquet", "-o", "out.csv", code=1).err
    cli("fit-transform", "in.parquet", "-o", "out.parquet")
    after = read("out.parquet")["a"]
    assert after.equals(read("in.parquet")["a"])
    assert after[2].as_py().year == 9999
