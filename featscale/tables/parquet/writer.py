"""Writing Parquet, one row group for each block."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from featscale.errors import FeatscaleError, quote
from featscale.options import Writing
from featscale.tables.arrow_cells import is_numeric
from featscale.tables.blocks import File
from featscale.tables.parquet.file import ParquetFile, open_parquet, pandas_metadata
from featscale.tables.writer import TypedWriter
from featscale.workers.ordered import Sink

_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
_VARIANT = re.compile(r"group field_id=\S+ (.*) \(Variant")


class ParquetWriter(TypedWriter):
    def __init__(self, file: File, scaled: Sequence[str], writing: Writing) -> None:
        super().__init__(file, scaled, writing)
        schema, written = self.schema, [name + self.suffix for name in self.scaled]
        metadata = _retype(schema.metadata or {}, pandas_metadata(schema), written, writing.dtype)
        self.schema = pa.schema(list(schema), metadata or None)
        self.footer: dict[bytes, bytes] = {}
        words = [field.name for field in schema if field.type == pa.string()]
        self.options: dict[str, Any] = {"compression": "snappy", "use_dictionary": words}
        if isinstance(file, ParquetFile):
            with open_parquet(file.location, int96=file.int96.unit) as parquet:
                self._imitate(parquet, file)

    def _imitate(self, parquet: Any, file: ParquetFile) -> None:
        """Take over the input's compression, dictionaries, timestamp layout and footer."""
        metadata = parquet.metadata
        leaves = [parquet.schema.column(i) for i in range(metadata.num_columns)]
        group = metadata.row_group(0) if metadata.num_row_groups else None
        chunks = [group.column(i) for i in range(len(leaves))] if group else []
        codec = chunks[0].compression if chunks else "SNAPPY"
        numeric = {field.name for field in parquet.schema_arrow if is_numeric(field.type)}
        # A dictionary halves the speed of writing numbers unless they repeat a lot.
        coded = [
            leaf.path
            for leaf, chunk in zip(leaves, chunks, strict=False)
            if leaf.path not in numeric
            or (
                chunk.has_dictionary_page and chunk.total_uncompressed_size < 1.5 * chunk.num_values
            )
        ]
        others = [leaf for leaf in leaves if leaf.path not in numeric]
        times = [leaf.logical_type for leaf in others if leaf.logical_type.type == "TIME"]
        self.options = {
            "compression": {"UNCOMPRESSED": "NONE", "UNKNOWN": "LZ4"}.get(codec, codec),
            "use_dictionary": coded,
            "use_deprecated_int96_timestamps": any(c.physical_type == "INT96" for c in others)
            and not any(leaf.logical_type.type == "TIMESTAMP" for leaf in others)
            and file.int96.overflowed is None,
            "write_time_adjusted_to_utc": any(map(_in_utc, times)),
        }
        stored = self.schema.metadata or {}
        extra = {k: v for k, v in (metadata.metadata or {}).items() if k not in stored}
        self.footer = {key: value for key, value in extra.items() if key != b"ARROW:schema"}
        self._refuse_changed_types(parquet.schema, leaves, file.location.name)

    def _refuse_changed_types(self, before: Any, leaves: list[Any], name: str) -> None:
        """Write the schema alone, and see what becomes of the logical types."""

        def refusal(column: str, kind: object) -> FeatscaleError:
            return FeatscaleError(
                f"{name}, column {quote(column)}: pyarrow cannot carry over its type, {kind}",
                "Convert the column with the tool that wrote the file.",
            )

        trial = pa.BufferOutputStream()
        pq.ParquetWriter(trial, self.schema, **self.options).close()
        after = pq.ParquetFile(trial.getvalue()).schema
        replaced = set(self.names).difference(self.untouched)
        for position, leaf in enumerate(leaves):
            old, new = leaf.logical_type, after.column(position).logical_type
            # pyarrow has one setting for whether all the times of day in a file are in UTC.
            other_clock = old.type == "TIME" and _in_utc(old) != _in_utc(new)
            changed = other_clock or old.type not in ("NONE", "INT", new.type)
            if changed and leaf.path not in replaced:
                raise refusal(leaf.path, old)
        # The type of a group shows only in the schema's text.
        if (variant := _VARIANT.search(str(before))) and not _VARIANT.search(str(after)):
            raise refusal(variant[1], "Variant")

    @contextmanager
    def sink(self, stream: BinaryIO) -> Iterator[Sink]:
        # Version 1 pages are the ones that every reader takes.
        writer = pq.ParquetWriter(stream, self.schema, data_page_version="1.0", **self.options)

        def write(columns: list[Any]) -> None:
            if len(columns[0]):
                writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=self.schema))

        try:
            yield Sink(write)
        except BaseException:
            # A footer would make the rows so far pass for a whole file.
            with suppress(OSError):
                stream.close()
            with suppress(Exception):
                writer.close()
            writer.is_open = False
            raise
        if self.footer:
            writer.add_key_value_metadata(self.footer)
        writer.close()


def _in_utc(logical_type: Any) -> bool:
    return "isAdjustedToUTC=true" in str(logical_type)


def _retype(
    metadata: dict[bytes, bytes], pandas: dict[str, Any], names: Sequence[str], dtype: str
) -> dict[bytes, bytes]:
    """pandas and Spark trust their own record of the types over the file's."""
    metadata = dict(metadata)
    if pandas:
        entries = {entry.get("field_name", entry.get("name")): entry for entry in pandas["columns"]}
        for name in names:
            entry = entries.get(name, {"name": name, "field_name": name})
            entries[name] = entry | {"pandas_type": dtype, "numpy_type": dtype, "metadata": None}
        if len(entries) > len(pandas["columns"]):
            pandas["column_indexes"] = []  # Labels that were numbers are now text.
        metadata[b"pandas"] = json.dumps(pandas | {"columns": list(entries.values())}).encode()
    with suppress(KeyError, ValueError, TypeError):
        spark = json.loads(metadata[_SPARK])
        entries = {entry["name"]: entry for entry in spark["fields"]}
        kind = {"type": "double" if dtype == "float64" else "float", "nullable": True}
        for name in names:
            entries[name] = entries.get(name, {"name": name, "metadata": {}}) | kind
        metadata[_SPARK] = json.dumps(spark | {"fields": list(entries.values())}).encode()
    return metadata
