"""What the documents of `inspect` share. `--json` prints them; tables and plots show the same."""

from dataclasses import fields, replace
from typing import Any

from featscale.engine.candidates import make_cache
from featscale.engine.reader import Reader
from featscale.engine.run import Run
from featscale.stats.shape import Shape
from featscale.tables.source import Source

Document = dict[str, Any]


def statistics(shape: Shape, column: int) -> Document | None:
    if not shape.count[column]:
        return None
    entries = {f.name: getattr(shape, f.name)[column].tolist() for f in fields(shape)}
    return entries | {"count": int(entries["count"])}


def cached(run: Run, source: Source, reader: Reader) -> Reader:
    cache = make_cache(run, source, reader.columns) if source.is_text else None
    return replace(reader, cache=cache)
