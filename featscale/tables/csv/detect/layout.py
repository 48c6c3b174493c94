"""From the first bytes of a file to a `CsvFile`: encoding, separator, header, notation."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

from featscale.errors import FeatscaleError, plural
from featscale.model.model import Layout, Origin
from featscale.names import fold
from featscale.options import Reading
from featscale.tables.blocks import check_width, unique_names
from featscale.tables.compression import CHUNK, unpack
from featscale.tables.csv.cutter import MOST_ROW_BYTES, row_too_long
from featscale.tables.csv.detect import encoding as encodings
from featscale.tables.csv.detect.first_lines import Head
from featscale.tables.csv.detect.header import Top
from featscale.tables.csv.detect.separator import Row, find_delimiter, is_padded, split, table_width
from featscale.tables.csv.dialect import Dialect
from featscale.tables.csv.file import CsvFile, reading_text, unclosed_quote
from featscale.tables.format import Content, Request
from featscale.tables.location import Location
from featscale.values.numbers import Notation


def open_csv(location: Location, request: Request, content: Content) -> CsvFile:
    name, notes, reading, chunks = location.name, [], request.reading, content.chunks
    trained, expected = (
        (request.model.origin, request.model.features) if request.model else (None, [])
    )
    first = next(chunks, b"")
    if first.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FeatscaleError(
            f"{name} is a spreadsheet or a zip archive", "Save or unpack it as CSV."
        )
    usual = trained.layout if trained else Layout()
    # Where cells will be decoded, the encoding is judged on all of the file.
    scan = request.decodes and content.rereadable and first.isascii() and len(first) >= CHUNK
    candidates: tuple[str, ...] = ()
    encoding = encodings.stated(first, reading.encoding)
    if encoding is None:
        encoding, candidates = _guess_encoding(location, first, scan, usual)
        if encoding != "utf-8":
            notes.append(f"read {name} as {encoding}; --encoding overrides that")
    # Of the separators that are found unaided, only the pipe can be half of a character.
    riskiest = reading.delimiter or ("|" if b"|" in first[:4096] else ",")
    recoded = encodings.hides_separators(encoding, riskiest)
    dialect = Dialect(encoding=encoding, candidates=candidates, recoded=recoded)
    chunks = chain([first], chunks)
    if dialect.recoded:
        chunks = encodings.to_utf8(chunks, encoding)
    with reading_text(location, encoding):
        head = Head.read(chunks, name, reading.header or 0)

    dialect, rows = _first_rows(head, dialect, reading, trained, expected, name)
    top, headers = _top_row(rows, reading, expected, usual, name)
    _check_complete(top, head, name)
    if titles := sum(1 for row in rows if row.start < top.start and row.filled):
        notes.append(f"skipped {plural(titles, 'title line')} at the top of {name}")
    body = top.start if reading.no_header else top.stop
    names, repeated = unique_names(headers)

    line_end = head.lines[top.stop - 1].removeprefix(head.lines[top.stop - 1].rstrip(b"\r\n"))
    # A stream of unknown length is taken to be long.
    length = content.size or len(head.data) * (1 if head.whole else 1000)
    return CsvFile(
        location=location,
        names=names,
        repeated=repeated,
        weight=length // 8,
        notes=tuple(notes),
        dialect=replace(dialect, line_end=line_end or b"\n", bom=head.has_bom),
        header=b"".join(head.lines[top.start : body]).rstrip(b"\r\n"),
        body=head.offset(body),
        body_line=body + 1,
        footer=reading.skip_footer,
        header_line=reading.header,
        size=None if dialect.recoded else content.size,
        rereadable=content.rereadable,
        pending=None if content.rereadable else chain([head.data], chunks),
    )


def _guess_encoding(
    location: Location, first: bytes, scan: bool, usual: Layout
) -> tuple[str, tuple[str, ...]]:
    """The encoding, and the candidates that it was picked from."""
    if scan:
        with location.open() as stream:
            likely = encodings.guess(unpack(stream)[1])
    else:
        likely = encodings.guess([first])
    if not likely:
        raise FeatscaleError(
            f"{location.name} is neither text nor Parquet",
            "Save it as CSV or Parquet. If it is text, name its encoding with --encoding.",
        )
    if usual.encoding and not usual.guessed and not likely[0].startswith("utf"):
        return usual.encoding, ()
    return usual.encoding if usual.encoding in likely else likely[0], tuple(likely)


def _fits_training(lines: list[str], trained: Origin, expected: Collection[str]) -> bool:
    """Whether the training file's separator uncovers the training file's columns here."""
    mark = trained.layout.delimiter
    rows = split(lines[:20], mark, is_padded(lines, mark)) if mark else []
    if trained.no_header:
        return table_width(rows) == len(trained.columns) > 1
    known = set(map(fold, expected))
    # A single column shows no separator, and must not take on the marks that go with one.
    rows = [row for row in rows if len(row.cells) > 1 or len(trained.columns) == 1]
    return bool(known) and any(known <= set(map(fold, row.cells)) for row in rows)


def _first_rows(
    head: Head,
    dialect: Dialect,
    reading: Reading,
    trained: Origin | None,
    expected: Collection[str],
    name: str,
) -> tuple[Dialect, list[Row]]:
    """The dialect with its separator, and some rows from the top or from `--header`."""
    lines = [line.decode(dialect.block_encoding, "replace") for line in head.lines]
    skip = (reading.header or 1) - 1
    if not any(line.strip() for line in lines):
        raise FeatscaleError(f"{name} is empty")
    if reading.header and not "".join(lines[skip : skip + 1]).strip():
        raise FeatscaleError(f"{name} has nothing on line {reading.header}, which --header names")
    delimiter = reading.delimiter
    if not delimiter and trained and _fits_training(lines[skip:], trained, expected):
        delimiter = trained.layout.delimiter
    delimiter = delimiter or find_delimiter(lines, reading)
    padded = is_padded(lines, delimiter)
    rows = split(lines, delimiter, padded, skip)
    check_width(table_width(rows), name)
    if reading.skip_footer and head.whole and rows[-1].stop == len(lines):
        footer = [row for row in rows[1:] if row.cells][-reading.skip_footer :]
        rows = rows[: rows.index(footer[0])] if footer else rows
    return replace(dialect, delimiter=delimiter, padded=padded), rows


def _top_row(
    rows: list[Row], reading: Reading, expected: Collection[str], usual: Layout, name: str
) -> tuple[Row, list[str]]:
    """The table's first row, which is its header if it has one, and the names of its columns."""
    top = Top(rows, Notation(na=tuple(reading.na)).missing, name)
    if reading.no_header:
        row = top.first_data()
        return row, [f"c{i + 1}" for i in range(len(row.cells) or 1)]
    row = rows[0] if reading.header else top.header(expected)
    if row.start + 1 != usual.header:
        top.check_titles(row)
    return row, row.cells


def _check_complete(top: Row, head: Head, name: str) -> None:
    """Refuse a first row that is cut off by the end of the lines at hand."""
    if top.stop == len(head.lines) and top.cells and top.cells[-1].endswith(("\n", "\r")):
        raise unclosed_quote(f"{name}, line {top.start + 1}")
    if head.offset(top.stop) - head.offset(top.start) > MOST_ROW_BYTES:
        raise row_too_long(name, top.start + 1)
