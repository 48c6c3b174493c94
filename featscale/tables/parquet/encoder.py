"""Writing Parquet, one row group for each block."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featscale.errors import FeatscaleError, quote
from featscale.options import Writing
from featscale.stats.need import Ints, Mask
from featscale.tables.arrays import from_numbers
from featscale.tables.arrow_cells import ArrowCells, is_numeric
from featscale.tables.blocks import Cells, File
from featscale.tables.csv.column_types import convert
from featscale.tables.csv.grid import adjacent_runs
from featscale.tables.encoder import Encoder
from featscale.tables.parquet.file import ParquetFile, open_parquet, pandas_metadata

_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
_VARIANT = re.compile(r"group field_id=\S+ (.*) \(Variant")


class ParquetEncoder(Encoder):
    def __init__(
        self, file: File, scaled: Sequence[str], writing: Writing, types: dict[str, Any]
    ) -> None:
        """`types` has the types of a CSV file's untouched columns."""
        super().__init__(file, scaled, writing.suffix)
        self.notation = file.notation
        self.types = types
        self.footer: dict[bytes, bytes] = {}
        if isinstance(file, ParquetFile):
            with open_parquet(file.location, int96=file.int96.unit) as parquet:
                self._lay_out(_with_index(parquet.schema_arrow, file), writing.dtype)
                self._imitate(parquet, file)
        else:
            file.check_names()
            fields = [(name, types.get(name, pa.float64())) for name in self.names]
            self._lay_out(pa.schema(fields), writing.dtype)
            words = [name for name in self.untouched if types[name] == pa.string()]
            self.options: dict[str, Any] = {"compression": "snappy", "use_dictionary": words}

    def _lay_out(self, schema: Any, dtype: str) -> None:
        kind, fields = pa.type_for_alias(dtype), list(schema)
        for position in self.positions if not self.suffix else ():
            fields[position] = fields[position].with_type(kind).with_nullable(True)
        fields += [pa.field(name, kind) for name in self.added]
        written = [name + self.suffix for name in self.scaled]
        metadata = _retype(schema.metadata or {}, pandas_metadata(schema), written, dtype)
        self.schema = pa.schema(fields, metadata or None)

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

    def encode(self, cells: Cells, y: NDArray[Any], kept: Mask | None) -> Any:
        if isinstance(cells, ArrowCells):
            columns = {name: cells.column(name) for name in self.untouched}
        else:
            columns = {
                n: convert(cells.exact(n), self.types[n], self.notation) for n in self.untouched
            }
        if kept is not None:
            rows = np.flatnonzero(kept)
            columns = {name: _take(column, rows) for name, column in columns.items()}
        for name, values in zip(self.scaled, np.ascontiguousarray(y), strict=True):
            columns[name + self.suffix] = from_numbers(values)
        return [columns[name] for name in self.schema.names]

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Callable[[Any], object]]:
        # Version 1 pages are the ones that every reader takes.
        writer = pq.ParquetWriter(stream, self.schema, data_page_version="1.0", **self.options)

        def write(columns: list[Any]) -> None:
            if len(columns[0]):
                writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=self.schema))

        try:
            yield write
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


def _with_index(schema: Any, file: ParquetFile) -> Any:
    """The schema with the column that `store_index` made, recorded as pandas would record it."""
    if not (file.implied and file.index_column):
        return schema
    record: dict[str, Any] = pandas_metadata(schema) | {"index_columns": [file.index_column]}
    kind = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    record["columns"].append({"name": file.implied[0], "field_name": file.index_column} | kind)
    metadata = schema.metadata | {b"pandas": json.dumps(record).encode()}
    return schema.append(pa.field(file.index_column, pa.int64())).with_metadata(metadata)


def _take(column: Any, rows: Ints) -> Any:
    try:
        return column.take(from_numbers(rows))
    except pa.ArrowNotImplementedError:  # String and binary views can only be sliced.
        runs = zip(*adjacent_runs(rows), strict=False)
        slices = (column.slice(rows[first], stop - first) for first, stop in runs)
        return pa.concat_arrays([column.slice(0, 0), *slices])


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
