"""DuckDB and PostgreSQL behind one face. Tables are loaded without featscale's own quoting."""

import os
from contextlib import contextmanager

import duckdb
import psycopg
import pyarrow as pa
import pytest
from psycopg import sql

_POSTGRES_TYPES = {
    pa.float64(): "float8",
    pa.float32(): "float4",
    pa.int64(): "bigint",
    pa.int8(): "smallint",
    pa.string(): "text",
    pa.bool_(): "boolean",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
    pa.duration("us"): "interval",
    pa.date32(): "date",
    pa.decimal128(8, 2): "numeric(8, 2)",
}


class Database:
    def __init__(self, connection):
        self.connection = connection

    def query(self, text):
        """The result's columns by name, in the order of its `id` column."""
        cursor = self.connection.execute(text)
        names = [column[0] for column in cursor.description]
        assert len(set(names)) == len(names)
        rows = sorted(cursor.fetchall(), key=lambda row: row[names.index("id")])
        return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


class DuckDB(Database):
    dialect = "duckdb"
    error = duckdb.Error

    def load(self, rows, name=("data",)):
        target = sql.Identifier(*name).as_string()
        self.connection.register("loaded", rows)
        self.connection.execute(f"CREATE OR REPLACE TABLE {target} AS FROM loaded")


class Postgres(Database):
    dialect = "postgres"
    error = psycopg.Error

    def load(self, rows, name=("data",)):
        target = sql.Identifier(*name).as_string()
        columns = (
            f"{sql.Identifier(f.name).as_string()} {_POSTGRES_TYPES[f.type]}" for f in rows.schema
        )
        self.connection.execute(f"DROP TABLE IF EXISTS {target}")
        self.connection.execute(f"CREATE TABLE {target} ({', '.join(columns)})")
        with self.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows.to_pylist():
                copy.write_row(list(row.values()))


@contextmanager
def connect(dialect):
    """An empty database that is gone afterwards."""
    if dialect == "duckdb":
        with duckdb.connect(config={"threads": 1}) as connection:
            yield DuckDB(connection)
        return
    address = os.environ.get("FEATSCALE_POSTGRES") or pytest.skip("FEATSCALE_POSTGRES is not set")
    name = f"featscale_{os.urandom(6).hex()}"
    with psycopg.connect(address, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            # Compiling a query takes far longer than running it on a few rows.
            with psycopg.connect(address, autocommit=True, dbname=name, options="-c jit=off") as db:
                yield Postgres(db)
        finally:
            server.execute(f"DROP DATABASE {name}")
