"""CSV and its relatives, parsed by pandas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from featscale.options import Writing
from featscale.tables.format import Content, Format, Request
from featscale.tables.location import Location
from featscale.workers.pool import Work

if TYPE_CHECKING:
    from featscale.tables.blocks import File
    from featscale.tables.writer import Writer


class Csv(Format):
    name = "csv"
    suffixes = (".csv", ".tsv", ".tab", ".psv", ".txt")
    work = Work.TEXT

    @staticmethod
    def open(location: Location, request: Request, content: Content) -> File:
        import pandas  # noqa: F401  Once here, rather than once in each forked worker.

        from featscale.tables.csv.detect.layout import open_csv

        return open_csv(location, request, content)

    @staticmethod
    def writer(
        file: File, scaled: Sequence[str], writing: Writing, name: str, drops: bool
    ) -> Writer:
        from featscale.tables.csv.writer import CsvWriter

        return CsvWriter(file, scaled, writing, name)
