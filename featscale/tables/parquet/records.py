"""What other libraries note in a footer about the columns' types, and trust over the file's."""

import base64
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from featscale.arrays import Ints
from featscale.tables.arrow import from_numbers
from featscale.tables.blocks import Kind
from featscale.tables.writer import with_floats

ARROW = b"ARROW:schema"
_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
_UNMENDED = (b"huggingface", b"parquet.avro.schema", b"avro.schema", b"iceberg.schema")


def pandas_record(records: dict[bytes, bytes] | None) -> dict[str, Any]:
    """Empty unless it has a list of columns."""
    try:
        record = json.loads((records or {})[b"pandas"])
        return {**record, "columns": [{**column} for column in record["columns"]]}
    except KeyError, ValueError, TypeError:
        return {}


def pandas_kinds(record: dict[str, Any]) -> dict[str, Kind]:
    """Categories that are numbers, and indexes, are known only to pandas' own record."""
    kinds: dict[str, Kind] = {}
    with suppress(KeyError, TypeError):
        kinds |= {name: Kind.INDEX for name in record["index_columns"] if isinstance(name, str)}
        for column in record["columns"]:
            if column["pandas_type"] == "categorical":
                kinds.setdefault(column["field_name"], Kind.CATEGORY)
    return kinds


class RangeIndex(NamedTuple):
    """An index that only pandas' record holds. It needs a column once rows go, or the record."""

    name: str | None
    start: int
    step: int

    @classmethod
    def of(cls, record: dict[str, Any], rows: int) -> Self | None:
        with suppress(KeyError, TypeError, ValueError):
            (index,) = record["index_columns"]
            if len(range(index["start"], index["stop"], index["step"])) == rows:
                name = index["name"]
                return cls(None if name is None else str(name), index["start"], index["step"])
        return None

    @property
    def is_shifted(self) -> bool:
        return (self.start, self.step) != (0, 1)

    def column_name(self, taken: Collection[str]) -> str:
        return "__index_level_0__" if self.name is None or self.name in taken else self.name

    def at(self, rows: Ints) -> Any:
        return from_numbers((self.start + self.step * rows).astype(np.int64, copy=False))

    def added_to(self, schema: Any, column: str) -> Any:
        """With that column at the end, recorded as pandas would record it."""
        record: dict[str, Any] = pandas_record(schema.metadata) | {"index_columns": [column]}
        kind = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        record["columns"].append({"name": self.name, "field_name": column} | kind)
        metadata = schema.metadata | {b"pandas": json.dumps(record).encode()}
        return schema.append(pa.field(column, pa.int64())).with_metadata(metadata)


def retyped(records: dict[bytes, bytes], names: Sequence[str], dtype: str) -> dict[bytes, bytes]:
    """For a file in which the columns `names` are floats, in their places or added at the end."""
    records = {key: value for key, value in records.items() if key not in _UNMENDED}
    if pandas := pandas_record(records):
        entries = {entry.get("field_name", entry.get("name")): entry for entry in pandas["columns"]}
        for name in names:
            entry = entries.get(name, {"name": name, "field_name": name})
            entries[name] = entry | {"pandas_type": dtype, "numpy_type": dtype, "metadata": None}
        if len(entries) > len(pandas["columns"]):
            pandas["column_indexes"] = []  # Labels that were numbers are now text.
        records[b"pandas"] = json.dumps(pandas | {"columns": list(entries.values())}).encode()
    with suppress(KeyError, ValueError, TypeError):
        spark = json.loads(records[_SPARK])
        entries = {entry["name"]: entry for entry in spark["fields"]}
        kind = {"type": "double" if dtype == "float64" else "float", "nullable": True}
        for name in names:
            entries[name] = entries.get(name, {"name": name, "metadata": {}}) | kind
        records[_SPARK] = json.dumps(spark | {"fields": list(entries.values())}).encode()
    if stored := records.pop(ARROW, None):
        schema = with_floats(
            pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))), names, dtype
        )
        schema = schema.with_metadata(retyped(schema.metadata or {}, names, dtype))
        records[ARROW] = base64.b64encode(schema.serialize())
    return records
