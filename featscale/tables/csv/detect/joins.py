"""Files that were joined end to end, so that the header comes again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from featscale.errors import FeatscaleError, quote
from featscale.tables.csv.detect.first_lines import Head
from featscale.tables.csv.detect.header import Top
from featscale.tables.csv.detect.separator import Row, is_number, is_phrase, split
from featscale.tables.csv.detect.totals import LABEL_COLUMNS, starts_with_label
from featscale.tables.csv.dialect import BOM, Dialect

_APART = "Keep the files apart, and pass their folder or a quoted glob."


@dataclass(frozen=True)
class Joins:
    # The ways to write the row of names, and the lines that no row of data can be equal to.
    names: frozenset[bytes] = frozenset()
    skipped: frozenset[bytes] = frozenset()
    # How many rows the header has below the names, and whether all the top can be skipped.
    height: int = 0
    is_plain: bool = True

    def checked(
        self, chunks: Iterable[bytes], dialect: Dialect, width: int, name: str, keep: bool
    ) -> Iterator[bytes]:
        """Pass the text on, and stop at a join that is more than a header between two rows.

        This is done before the text is cut, because a block may end anywhere near a join.
        `keep` says that a doubtful row is data.
        """
        reach = 4096 + 8 * sum(map(len, self.skipped))
        text, start = b"\n", 0
        for chunk in chain(filter(None, chunks), [b""]):
            text += chunk or dialect.line_end
            stop = max(len(text) - reach, start) if chunk else len(text)
            # One byte is much quicker to find, and rules out most text that is only numbers.
            for line in (line for line in self.names if line[:1] in text):
                needle, at = line + dialect.line_end[:1], start - 1
                while 0 <= (at := text.find(needle, at + 1)) < stop:
                    if text.endswith((b"\n", b"\r", BOM), 0, at):
                        above, below = text[max(at - reach, 0) : at], text[at : at + reach]
                        if problem := self._problem(above, below, dialect, width, keep):
                            raise FeatscaleError(f"{name}: {problem[0]}", problem[1])
            text, start = text[max(stop - reach, 0) :], min(stop, reach)
            if chunk:
                yield chunk

    def _problem(
        self, above: bytes, below: bytes, dialect: Dialect, width: int, keep: bool
    ) -> tuple[str, str] | None:
        def read(line: bytes) -> str:
            return line.decode(dialect.block_encoding, "replace")

        as_data = f"Pass --skip-footer 0 if that row is data.\nIf not: {_APART.lower()}"
        names, *after = below.splitlines()
        if names not in self.skipped:
            cause = f"the row {quote(read(names))} may be data, or the header again"
            return None if keep else (cause, as_data)
        rest = islice((line for line in after if line.strip() and line[:1] != b"#"), self.height)
        if not (self.is_plain and self.skipped.issuperset(rest)):
            return "the header comes again, and the rows around it may or may not be data", _APART
        before = (line.removeprefix(BOM) for line in reversed(above.splitlines()))
        last = next((line for line in before if line.strip() and line not in self.skipped), b"")
        for row in split([read(last)], dialect.delimiter, dialect.padded) if not keep else ():
            if len(row.cells) == width and _may_end_table(row):
                cause = f"{quote(read(last))} looks like a totals row, a note or padding"
                return f"the header comes again, and above it {cause}", as_data
        return None


def _may_end_table(row: Row) -> bool:
    first = row.cells[0].strip()
    is_note = row.filled == 1 and is_phrase(first)
    return is_note or not first or any(map(starts_with_label, row.cells[:LABEL_COLUMNS]))


def find_joins(
    top: Top, header: Sequence[Row], titles: Sequence[Row], head: Head, dialect: Dialect
) -> Joins:
    """What to look for, given the rows at the top of the file."""
    lone = [row for row in titles if len(row.cells) != top.width or row.is_comment]
    skipped = {head.text(row.start, row.stop) for row in lone}
    if not header or not header[0].filled:
        return Joins(skipped=frozenset(skipped))
    (first, *others), is_plain = header, len(lone) == len(titles)
    for row in others:
        if any(cell.strip() not in top.missing and not is_number(cell) for cell in row.cells):
            skipped |= _spellings(row, head, dialect)
        else:
            is_plain = False
    names = _spellings(first, head, dialect)
    if not all(map(is_number, first.cells)):
        skipped |= names
    else:
        # A row may equal a header such as 0,1,2, unless a column always has decimals.
        rows = [row.cells for row in top.rows_below(header[-1], 100) if row.cells != first.cells]
        columns = list(zip(first.cells, *(r for r in rows if len(r) == top.width), strict=False))
        if any(
            below and cell.isdigit() and not any(c.strip("- ").isdigit() for c in below)
            for cell, *below in columns
        ):
            skipped |= names
        elif len(columns) == 1 or all(cell in below for cell, *below in columns):
            names = set()
    return Joins(frozenset(names), frozenset(skipped), len(others), is_plain)


def _spellings(row: Row, head: Head, dialect: Dialect) -> set[bytes]:
    """Its own bytes, and its cells as writers quote them: none, those that are text, or all."""
    ways = [
        row.cells,
        [cell if is_number(cell) else f'"{cell}"' for cell in row.cells],
        [f'"{cell}"' for cell in row.cells],
    ]
    needs_quotes = any(dialect.delimiter in cell for cell in row.cells)
    lines = (
        dialect.joint.decode().join(cells).encode(dialect.block_encoding, "replace")
        for cells in ways[needs_quotes:]
    )
    return {head.text(row.start, row.stop), *lines}
