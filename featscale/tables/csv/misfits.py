"""Refusing rows that are no part of the table, with the option that gets past them."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import TYPE_CHECKING

from featscale.errors import FeatscaleError, plural
from featscale.tables.blocks import Block, Span
from featscale.tables.csv.cells import CsvCells
from featscale.tables.csv.detect.footer import ends_table, footer_start
from featscale.tables.csv.detect.separator import cuts_words, split
from featscale.tables.csv.detect.totals import refuse_totals
from featscale.tables.csv.dialect import count_lines
from featscale.tables.csv.grid import Grid, blanks, count_rows

if TYPE_CHECKING:
    from featscale.tables.csv.file import CsvFile

_OTHER_DELIMITER = {
    "\t": (" ", "If any run of spaces and tabs separates two cells, pass --delimiter space."),
    " ": ("\t", "If each tab separates two cells, pass --delimiter tab."),
}


def refuse_footer(cells: CsvCells, span: Span) -> None:
    """For rows below the table that have as many fields as it does."""
    if (row := footer_start(cells, span.closes)) is not None:
        raise FeatscaleError(
            f"{cells.place(row)}: this looks like notes or a second table",
            f"Pass {_skip_option(cells, span, row)} to drop the rows from here on, "
            "or --skip-footer 0 to keep them as data.",
        )
    if span.closes:
        _refuse_totals(cells, span, span.rows_after)


def misfit(above: CsvCells, span: Span, rest: bytes, fields: int) -> FeatscaleError:
    """For a row with another number of fields. It starts `rest`, which ends the block."""
    file, data = above.file, above.grid.data
    dialect, width = file.dialect, len(file.names)
    lines = [str(line, dialect.block_encoding, "replace") for line in rest.splitlines(True)]
    after_gap = not b"".join(data.splitlines()[-1:]).strip(blanks(dialect, width))
    other, advice = _OTHER_DELIMITER.get(dialect.delimiter, ("", ""))
    if fields < width:
        hint = "Is the file cut short? Every row needs a field for each column."
    else:
        hint = "Quote cells that hold the separator, and give the header a field for each column."
    mends = other and "\t" in lines[0] and not (other == " " and cuts_words(lines[0]))
    if mends and len(split(lines[:1], other, False)[0].cells) == width:
        hint = advice
    elif not above.rows and span.start == file.body:
        hint += "\nIf the header or separator was misjudged, pass --header LINE or --delimiter."
    elif ends_table(split(lines, dialect.delimiter, dialect.padded), width, after_gap):
        row = footer_start(above, closes=True, cut=True) or above.rows
        option = _skip_option(above, span, row, rest)
        hint = f"If these are notes or a second table, pass {option} to drop them.\n{hint}"
    return FeatscaleError(
        f"{file.location.name}, line {span.line + count_lines(data, len(data))}: "
        f"{plural(fields, 'field')} where the table has {width}",
        hint,
    )


def _skip_option(cells: CsvCells, span: Span, row: int, rest: bytes = b"") -> str:
    """The option that drops these cells from `row` on, the text `rest` and the later blocks."""
    file, grid = cells.file, cells.grid
    unknown = "--skip-footer with their number"
    if not (span.closes or file.rereadable):
        return unknown
    end = grid.stops[row - 1] if row else 0
    later = () if span.closes else (b for b in file.blocks() if b.span.start > span.start)
    texts = chain([grid.data[end:], rest], map(file.content, later))
    footer = span.rows_after + sum(count_rows(text, file.dialect) for text in texts)
    # The option turns off the search for a totals row, so it has to cover one.
    text, empty = grid.data[:end], blanks(file.dialect, len(file.names))
    while not text.strip(empty) and span.start > file.body:
        if not file.rereadable:
            return unknown
        (block,) = deque(_blocks_above(file, span), maxlen=1)
        footer += count_rows(text, file.dialect)
        span, text = block.span, file.content(block)
    table = CsvCells(file, Grid.scan(text, file.dialect, len(file.names)), span.line)
    table.padding = table.grid.empty_rows_at_end()
    _refuse_totals(table, span, footer)
    return f"--skip-footer {footer + table.padding}"


def _blocks_above(file: CsvFile, span: Span) -> Iterator[Block]:
    return takewhile(lambda other: other.span.start < span.start, file.blocks())


def _refuse_totals(cells: CsvCells, span: Span, footer: int) -> None:
    file, whole = cells.file, span.start == cells.file.body
    earlier = (file.read(other, None) for other in _blocks_above(file, span))
    refuse_totals(cells, earlier if file.rereadable and not whole else None, whole, footer)
