"""What the documents of `inspect` share."""

from dataclasses import fields, replace
from typing import Any

from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.stats.shape import Shape

Document = dict[str, Any]


def statistics(shape: Shape, column: int) -> Document | None:
    if not shape.count[column]:
        return None
    entries = {f.name: getattr(shape, f.name)[column].tolist() for f in fields(shape)}
    return entries | {"count": int(entries["count"])}


def cached(scan: Scan, reader: Reader) -> Reader:
    """Exact statistics take several passes."""
    worth_keeping = scan.source.is_slow_to_read or reader.where
    return replace(reader, cache=scan.new_cache(reader.columns) if worth_keeping else None)
