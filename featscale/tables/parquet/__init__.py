"""Parquet, through pyarrow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from featscale.options import Writing
from featscale.tables.format import Content, Format, Request
from featscale.tables.location import Location

if TYPE_CHECKING:
    from featscale.tables.blocks import File
    from featscale.tables.writer import Writer


class Parquet(Format):
    name = "parquet"
    suffixes = (".parquet", ".parq", ".pq")
    magic = rb"PAR1[^\t\r\n -~]"

    @staticmethod
    def open(location: Location, request: Request, content: Content) -> File:
        from featscale.tables.parquet.file import ParquetFile

        return ParquetFile.of(location)

    @staticmethod
    def writer(
        file: File, scaled: Sequence[str], writing: Writing, name: str, drops: bool
    ) -> Writer:
        from featscale.tables.parquet.writer import ParquetWriter

        return ParquetWriter(file, scaled, writing, drops)
