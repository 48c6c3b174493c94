"""DuckDB: with_duckdb.py SOURCE TARGET standard|robust COLUMN_PREFIX"""

import sys

import duckdb

# For each method: a list of statistics, and the centre and spread that follow from it.
METHODS = {
    "standard": ("[avg({0}), stddev_pop({0})]", lambda mean, std: (mean, std)),
    "robust": ("quantile_cont({0}, [0.25, 0.5, 0.75])", lambda low, mid, high: (mid, high - low)),
}


def main(source: str, target: str, method: str, prefix: str) -> None:
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    is_csv = source.endswith(".csv")
    if is_csv:
        db.read_csv(source).create("data")  # Parsed once for both passes.
    else:
        db.read_parquet(source).create_view("data")
    data = db.sql("FROM data")
    columns = [f'"{name}"' for name in data.columns if name.startswith(prefix)]
    statistics, parameters = METHODS[method]
    (values,) = data.aggregate(", ".join(map(statistics.format, columns))).fetchall()
    formulas = [
        "({0} - '{1!r}'::DOUBLE) / '{2!r}'::DOUBLE AS {0}".format(column, *parameters(*found))
        for column, found in zip(columns, values, strict=True)
    ]
    scaled = db.sql(f"SELECT * REPLACE ({', '.join(formulas)}) FROM data")
    if is_csv:
        scaled.write_csv(target)
    else:
        scaled.write_parquet(target, compression="snappy")


if __name__ == "__main__":
    main(*sys.argv[1:])
