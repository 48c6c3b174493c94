"""From the first bytes of a file to a `CsvFile`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice

from featscale.errors import FeatscaleError, plural
from featscale.options import Reading
from featscale.tables.blocks import unique_names
from featscale.tables.compression import CHUNK
from featscale.tables.csv import encoding as encodings
from featscale.tables.csv.cutter import MOST_ROW_BYTES, row_too_long
from featscale.tables.csv.dialect import BOM, Dialect
from featscale.tables.csv.file import CsvFile, reading_text
from featscale.tables.csv.header import Top
from featscale.tables.csv.sniff import find_delimiter, find_notation, is_padded, split
from featscale.tables.location import Location
from featscale.tables.numbers import Notation

_EVIDENCE_BYTES = 1 << 17


def open_csv(
    location: Location,
    chunks: Iterator[bytes],
    size: int | None,
    reading: Reading,
    expected: Collection[str],
    scan: bool,
) -> CsvFile:
    """Work out a file's layout. The result's `pending` holds the whole text.

    With `scan`, the encoding is judged on all of `chunks`, which are then used up.
    """
    head = next(chunks, b"")
    stated = encodings.stated(head, reading.encoding)
    encoding = stated or encodings.guess(chain([head], chunks) if scan else [head])
    if encoding is None:
        raise FeatscaleError(
            f"{location.name} is neither text nor Parquet", "Save it as CSV or Parquet."
        )
    recoded = encodings.hides_separators(encoding, reading.delimiter or "|" * (b"|" in head[:4096]))
    chunks = chain([head], chunks)
    chunks = encodings.to_utf8(chunks, encoding) if recoded else chunks
    with reading_text(location, encoding):
        head, whole = _head(chunks, location.name, reading.header or 0)

    bom = len(BOM) if head.startswith(BOM) else 0
    raw = _lines(head[bom:], whole, 1000 + (reading.header or 0))
    dialect = Dialect(encoding=encoding, recoded=recoded, bom=bom > 0)
    lines = [line.decode(dialect.block_encoding, "replace") for line in raw]
    if not any(line.strip() for line in lines):
        raise FeatscaleError(f"{location.name} is empty")
    if (reading.header or 0) > len(lines):
        raise FeatscaleError(f"{location.name} has no line {reading.header} for --header")

    delimiter = reading.delimiter or find_delimiter(lines, reading)
    padded = is_padded(lines, delimiter)
    rows = split(lines, delimiter, padded, (reading.header or 1) - 1)
    if whole and reading.skip_footer and rows[-1].stop == len(lines):
        rows = rows[: max(len(rows) - reading.skip_footer, 1)]
    top = Top(rows, Notation(na=tuple(reading.na)).missing, location.name)
    if reading.no_header:
        first = top.first_data()
        headers, body = [f"c{i + 1}" for i in range(len(first.cells))], first.start
    else:
        first = rows[0] if reading.header else top.header(expected)
        headers, body = first.cells or [""], first.stop
    if not whole and first.stop == len(lines) and len(head) > MOST_ROW_BYTES:
        raise row_too_long(location.name, first.start + 1)

    ending = raw[first.stop - 1]
    line_end = ending[len(ending.rstrip(b"\r\n")) :] or b"\n"
    header = b"".join(raw[first.start : body]).rstrip(b"\r\n")
    if first.stop == len(lines) and any("\n" in cell[-1:] for cell in headers[-1:]):
        raise FeatscaleError(f"{location.name}, line {first.start + 1}: a quote is never closed")
    offset = bom + sum(map(len, raw[:body]))
    evidence = head[offset : offset + _EVIDENCE_BYTES].decode(dialect.block_encoding, "replace")
    if len(head) > offset + _EVIDENCE_BYTES:
        evidence = re.sub(r"[\d.,]*$", "", evidence[-64:]).join([evidence[:-64], "x"])
    notation = find_notation(evidence, delimiter, reading, location.name)

    names, repeated = unique_names(headers)
    notes = [f"read {location.name} as {encoding}; --encoding overrides that"]
    notes *= not stated and encoding != "utf-8"
    if titles := sum(1 for row in rows if row.start < first.start and row.filled):
        notes.append(f"skipped {plural(titles, 'title line')} at the top of {location.name}")
    data = [row.cells for row in rows if row.start >= body and len(row.cells) == len(names)]
    return CsvFile(
        location=location,
        names=names,
        repeated=repeated,
        weight=(size or len(head) * (1 if whole else 1000)) // 8,
        notation=notation,
        notes=tuple(notes),
        dialect=replace(dialect, delimiter=delimiter, padded=padded, line_end=line_end),
        header=header,
        body=offset,
        body_line=body + 1,
        footer=reading.skip_footer,
        wordy=_wordy(names, data, notation),
        size=None if recoded else size,
        pending=chain([head], chunks),
    )


def _head(chunks: Iterator[bytes], name: str, header: int) -> tuple[bytes, bool]:
    """Enough text to hold a few rows, and whether that is all of it."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= CHUNK // 4:
            ends = sum(1 for _ in islice(re.finditer(rb"[\r\n]+", head), header + 4))
            if ends == header + 4 or (ends and len(head) > MOST_ROW_BYTES):
                return head, False
            if len(head) > MOST_ROW_BYTES:
                raise row_too_long(name, 1)
    return head, True


def _lines(head: bytes, whole: bool, most: int) -> list[bytes]:
    """The first whole lines."""
    lines = head[: _EVIDENCE_BYTES + 1].splitlines(keepends=True)
    if len(lines) <= most:
        lines = head.splitlines(keepends=True)
    return lines[:most] if whole or len(lines) > most else lines[:-1]


def _wordy(names: tuple[str, ...], rows: list[list[str]], notation: Notation) -> frozenset[str]:
    plain = re.compile(replace(notation, thousands="").pattern).match
    missing = notation.missing
    return frozenset(
        name
        for row in rows[: max(2, 500 // len(names))]
        for name, cell in zip(names, row, strict=True)
        if not plain(cell.strip()) and cell.strip() not in missing
    )
