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
    selected = {name: f'"{name}"' for name in db.sql("FROM data").columns}
    features = [name for name in selected if name.startswith(prefix)]
    statistics, parameters = METHODS[method]
    wanted = ", ".join(statistics.format(selected[name]) for name in features)
    (values,) = db.execute(f"SELECT {wanted} FROM data").fetchall()
    # A plain list and DOUBLE literals: REPLACE with casts takes ten times as long to plan.
    for name, found in zip(features, values, strict=True):
        centre, spread = parameters(*found)
        selected[name] = f'("{name}" - {centre:.17e}) / {spread:.17e} AS "{name}"'
    layout = "FORMAT csv" if is_csv else "FORMAT parquet, COMPRESSION snappy"
    query = f"SELECT {', '.join(selected.values())} FROM data"
    db.execute(f"COPY ({query}) TO ? ({layout})", [target])


if __name__ == "__main__":
    main(*sys.argv[1:])
