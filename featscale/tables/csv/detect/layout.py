"""From the first bytes of a file to a `CsvFile`: encoding, separator, header, notation."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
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
from featscale.tables.csv.detect.foreign import refuse_archive, refuse_other_text
from featscale.tables.csv.detect.header import Top
from featscale.tables.csv.detect.joins import find_joins
from featscale.tables.csv.detect.names import column_names, has_row_names
from featscale.tables.csv.detect.separator import (
    Row,
    find_delimiter,
    is_number,
    is_padded,
    split,
    table_width,
)
from featscale.tables.csv.detect.subheader import subheader
from featscale.tables.csv.dialect import Dialect
from featscale.tables.csv.file import CsvFile, Header, reading_text, unclosed_quote
from featscale.tables.csv.grid import count_rows
from featscale.tables.format import Content, Request
from featscale.tables.location import Location
from featscale.values.numbers import Notation


def open_csv(location: Location, request: Request, content: Content) -> CsvFile:
    name, notes, reading, chunks = location.name, [], request.reading, content.chunks
    trained = request.model.origin if request.model else None
    expected = request.model.features if request.model else []
    known = trained.columns if trained else ()
    first = next(chunks, b"")
    refuse_archive(first, name)
    usual = trained.layout if trained else Layout()
    # Where cells will be decoded, the encoding is judged on all of the file.
    scan = request.decodes and content.rereadable and first.isascii() and len(first) >= CHUNK
    candidates: tuple[str, ...] = ()
    encoding = encodings.stated(first, reading.encoding)
    if encoding is None:
        encoding, candidates = _guess_encoding(location, first, scan, usual, known)
        if encoding != "utf-8":
            notes.append(f"read {name} as {encoding}; --encoding overrides that")
    # Of the separators that are found unaided, only the pipe can be half of a character.
    riskiest = reading.delimiter or ("|" if b"|" in first[:4096] else ",")
    recoded = encodings.hides_separators(encoding, riskiest)
    dialect = Dialect(encoding=encoding, candidates=candidates, recoded=recoded)
    chunks = chain([first], chunks)
    if dialect.recoded:
        chunks = encodings.to_utf8(chunks, encoding)
    tall = reading.header_rows or len(usual.subheader)
    with reading_text(location, encoding):
        head = Head.read(chunks, name, (reading.header or 0) + tall)

    dialect, rows = _first_rows(head, dialect, reading, trained, expected, tall, name)
    missing = Notation(na=(*reading.na, *(trained.na if trained else ()))).missing
    top = Top(rows, dialect.delimiter, missing, name).with_marks_joined()
    if reading.no_header or _implies_no_header(reading, trained):
        row = top.first_data()
        if not reading.no_header:
            top.check_unnumbered(row)
        headers, header = [f"c{i + 1}" for i in range(len(row.cells) or 1)], Header()
        _check_complete(row, head, name)
        kept, body = [], row.start
    else:
        row = top.rows[0] if reading.header else top.header(expected, known, usual.header)
        if row.start + 1 != usual.header:
            top.check_titles(row, partial(_rows_from, head, dialect))
        _check_complete(row, head, name)
        whose, like = ("the training data", usual.subheader) if trained else request.first_header
        kept = [row, *subheader(top, row, reading.header_rows, like, whose)]
        headers, header = _name_columns(top, kept, head, dialect, request)
        if header.short:
            notes.append(f"took the first field of each row in {name} for a row name")
        if like is None and any(map(is_number, chain(*header.subheader))):
            notes.append(f"--header-rows put a row with numbers in the header of {name}")
        body = top.end_of_remarks(kept[-1])
    titles = [r for r in top.rows if r.start < body and r.filled and r not in kept]
    if titles:
        notes.append(f"skipped {plural(len(titles), 'title line')} at the top of {name}")
    names, repeated = unique_names(headers)

    line_end = head.lines[row.stop - 1].removeprefix(head.lines[row.stop - 1].rstrip(b"\r\n"))
    joins = find_joins(top, kept, titles, head, dialect)
    dialect = replace(dialect, line_end=line_end or b"\n", bom=head.has_bom)
    # A stream of unknown length is taken to be long.
    length = content.size or len(head.data) * (1 if head.whole else 1000)
    return CsvFile(
        location=location,
        names=names,
        repeated=repeated,
        weight=length // 8,
        notes=tuple(notes),
        dialect=replace(dialect, top_lines=joins.skipped),
        joins=joins,
        missing=missing,
        header=header,
        body=head.offset(body),
        body_line=body + 1,
        footer=reading.skip_footer,
        header_line=reading.header,
        is_training=trained is None,
        size=None if dialect.recoded else content.size,
        rereadable=content.rereadable,
        pending=None if content.rereadable else chain([head.data], chunks),
    )


def _implies_no_header(reading: Reading, trained: Origin | None) -> bool:
    return bool(trained and trained.no_header and not (reading.header or reading.header_rows))


def _guess_encoding(
    location: Location, first: bytes, scan: bool, usual: Layout, known: Sequence[str]
) -> tuple[str, tuple[str, ...]]:
    """The encoding, and the candidates that it was picked from. `known` are a sidecar's names."""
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
    telling = [name for name in known if not name.isascii()][:20]

    def fit(encoding: str) -> tuple[int, bool]:
        text = first.decode(encoding, "ignore") if telling else ""
        return sum(name in text for name in telling), encoding == usual.encoding

    return max(likely, key=fit), tuple(likely)


def _trained_delimiter(lines: list[str], trained: Origin, expected: Collection[str]) -> str | None:
    """Runs of spaces take in tabs too, but would cut the cells of a table that tabs separate."""
    usual = trained.layout.delimiter
    marks = ["\t", usual] if usual == " " and _needs_tabs(lines) else [usual]
    return next((mark for mark in marks if _fits_training(lines, mark, trained, expected)), None)


def _fits_training(lines: list[str], mark: str, trained: Origin, expected: Collection[str]) -> bool:
    """Whether this separator uncovers the training file's columns here."""
    rows = split(lines[:20], mark, is_padded(lines, mark)) if mark else []
    if trained.no_header:
        return table_width(rows) == len(trained.columns) > 1
    if mark == " " and "\t" in "".join(lines[:20]) and _is_ragged(split(lines, mark, False)):
        return False  # Its tabs stand around empty cells, or around cells with spaces.
    known = set(map(fold, expected))
    # A single column shows no separator, and must not take on the marks that go with one.
    rows = [row for row in rows if len(row.cells) > 1 or len(trained.columns) == 1]
    return bool(known) and any(row.has(known) for row in rows)


def _needs_tabs(lines: list[str]) -> bool:
    """Whether tabs alone make a whole table, whose cells spaces would cut or shift."""
    if not any("\t" in line for line in lines):
        return False
    tabbed, spaced = ([r for r in split(lines, mark, False) if r.filled] for mark in "\t ")
    is_table = {len(row.cells) for row in tabbed} == {row.filled for row in tabbed[:1]} != {1}
    cells = [[cell.strip() for cell in row.cells] for row in tabbed]
    return is_table and cells != [row.cells for row in spaced]


def _is_ragged(rows: Sequence[Row]) -> bool:
    return len({len(row.cells) for row in rows[1:] if row.filled and not row.is_comment}) > 1


def _first_rows(
    head: Head,
    dialect: Dialect,
    reading: Reading,
    trained: Origin | None,
    expected: Collection[str],
    tall: int,
    name: str,
) -> tuple[Dialect, list[Row]]:
    """The dialect with its separator, and some rows from the top or from `--header`."""
    table = head.above_footer(reading.skip_footer or 0)
    lines = [line.decode(dialect.block_encoding, "replace") for line in table]
    skip = (reading.header or 1) - 1
    if not any(line.strip() for line in lines):
        raise FeatscaleError(f"{name} is empty")
    if reading.header and not "".join(lines[skip : skip + 1]).strip():
        raise FeatscaleError(f"{name} has nothing on line {reading.header}, which --header names")
    delimiter = reading.delimiter
    if not delimiter and trained:
        delimiter = _trained_delimiter(lines[skip:], trained, expected)
    if not delimiter:
        refuse_other_text(lines[skip:], name)
        delimiter = find_delimiter(lines, reading)
    padded = is_padded(lines, delimiter)
    rows = split(lines, delimiter, padded, skip, tall)
    check_width(table_width(rows), name)
    last = "".join(lines[rows[-1].start : rows[-1].stop + 1]).strip()
    tabbed = delimiter == " " and "\t" in last and " " not in last
    return replace(dialect, delimiter=delimiter, padded=padded, tabbed=tabbed), rows


def _name_columns(
    top: Top, rows: Sequence[Row], head: Head, dialect: Dialect, request: Request
) -> tuple[list[str], Header]:
    """From the header's rows."""
    row, model = rows[0], request.model
    known = model.origin.columns if model else ()
    # A lone `# of items` is a name. Beside other comments, or apart from its name, # is a mark.
    neighbours = [*head.lines[: row.start][-1:], *head.lines[row.stop :][:1]]
    is_apart = head.lines[row.start].startswith(b"#" + dialect.delimiter.encode())
    commented = is_apart or any(line.startswith(b"#") for line in neighbours)
    # pandas leaves its index unnamed too, so that alone is no sign that training had row names.
    told = bool(request.reading.header or (model and model.origin.layout.header and known[0] == ""))
    short = has_row_names(row, top.rows_below(rows[-1], 20), told, top.name)
    cells = [[""] * short + r.cells for r in rows]
    names = column_names(cells, commented, model)
    spelt = {name: cell for name, cell in zip(names, cells[0], strict=True) if name != cell}
    lines = tuple(head.text(r.start, r.stop) for r in rows)
    return names, Header(lines, tuple(tuple(r.cells) for r in rows[1:]), spelt, short)


def _rows_from(head: Head, dialect: Dialect, line: int) -> int | None:
    return count_rows(head.data[head.offset(line) :], dialect) if head.whole else None


def _check_complete(top: Row, head: Head, name: str) -> None:
    """Refuse a first row that is cut off by the end of the lines at hand."""
    if top.stop == len(head.lines) and top.cells and top.cells[-1].endswith(("\n", "\r")):
        raise unclosed_quote(f"{name}, line {top.start + 1}")
    if head.offset(top.stop) - head.offset(top.start) > MOST_ROW_BYTES:
        raise row_too_long(name, top.start + 1)
