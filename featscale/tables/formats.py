"""The formats that there are."""

from featscale.tables import csv, parquet  # noqa: F401
from featscale.tables.format import Format

FORMATS = {format.name: format for format in Format.__subclasses__()}
TEXT = next(format for format in FORMATS.values() if not format.is_typed())


def by_suffix(suffix: str) -> type[Format] | None:
    return next((format for format in FORMATS.values() if suffix in format.suffixes), None)
