"""The whole SELECT: the table, stages of named values, the groups' parameters, the results."""

import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from featscale.errors import FeatscaleError, quote
from featscale.export.expression import Expr, Identifier, case
from featscale.export.sql import groups, rules
from featscale.export.sql.dialects import DIALECTS, DUCKDB, Dialect, identifier, table_parts
from featscale.export.sql.writer import Sql, Writer
from featscale.model.chain import Chain
from featscale.model.model import Grouping, Model, Origin
from featscale.options import Exporting
from featscale.stats.ragged import Ragged
from featscale.values.numbers import twins
from featscale.values.precision import single

# PostgreSQL puts all that a lateral subquery reads in one tuple, which holds at most 1,664 values.
_MOST_MENTIONS = 1000


@dataclass
class _Lookup:
    """How the rows get their groups' parameters. It is empty for an ungrouped model."""

    tables: list[str] = field(default_factory=list)
    joins: list[str] = field(default_factory=list)
    # The columns that the joins add.
    names: list[str] = field(default_factory=list)


def select(
    model: Model, chains: Sequence[Chain], absent: Collection[str], options: Exporting
) -> str:
    """A query that runs `chains`, for a table that lacks the columns `absent`."""
    dialect, table = DIALECTS[options.dialect], options.table
    columns = [name for name in model.origin.columns if name not in absent]
    _check_names(model, dialect, columns)
    parts = table_parts(table)
    taken = [name.lower() for name in (*columns, *parts)]
    prefixes = (f"_{n}_" if n else "_" for n in count())
    prefix = next(p for p in prefixes if not any(name.startswith(p) for name in taken))

    tracer = rules.tracer(options.inverse)
    # `--na` and booleans describe raw data.
    origin = replace(model.origin, sentinels=(), booleans=()) if options.inverse else model.origin
    inputs = {name: _read(name, origin) for chain in chains for name in chain.columns}
    results: dict[str, Expr] = {}
    for chain in chains:
        xs = [inputs[name] for name in chain.columns]
        for i, (x, y) in enumerate(zip(xs, tracer.chain(chain, xs), strict=True)):
            results[chain.columns[i]] = tracer.on_ties(model, chain.take(np.array([i])), x, y)

    keys = [groups.key(name, dialect).named() for name in model.by]
    strict = keys and options.unseen == "error"
    fallback = [groups.unseen(keys, list(inputs.values()))] if strict else []
    columns_of_keys = model.grouping.index.columns
    meanings = {
        position: meaning.named()
        for position, (key, known) in enumerate(zip(keys, columns_of_keys, strict=True))
        if (meaning := groups.meaning(key, known)) is not None
    }
    writer = Writer(dialect, prefix, [*keys, *fallback, *meanings.values(), *results.values()])
    writer.labels = _labels(chains)
    joined = [writer.write(node) for node in (*keys, *fallback)]
    meant = {position: writer.write(node) for position, node in meanings.items()}
    writer.join_stage = max((sql.stage + 1 for sql in (*joined, *meant.values())), default=0)
    outputs = {
        name: f"{writer.write(results[name]).text} AS {identifier(name)}"
        for name in columns
        if name in results
    }
    lookup = _Lookup()
    if model.by:
        texts = [sql.text for sql in joined]
        lookup = _lookup(
            writer, model.grouping, texts[: len(keys)], texts[-1] if fallback else "0", meant
        )

    source = ".".join(map(identifier, parts))
    if dialect is DUCKDB:
        body = _stacked(writer, lookup, source, list(outputs.values()))
    else:
        listed = [outputs.get(name) or identifier(name) for name in columns]
        body = _lateral(writer, lookup, source, listed)
    return f"-- Written by featscale export for {dialect.name}.\n{body}\n"


def _check_names(model: Model, dialect: Dialect, columns: Sequence[str]) -> None:
    used = {*model.columns, *model.by}
    seen: dict[bytes, str] = {}
    for name in columns:
        twin = seen.setdefault(dialect.fold(name), name)
        if twin != name and used & {twin, name}:
            raise FeatscaleError(
                f"{dialect.name} cannot tell column {quote(twin)} from {quote(name)}",
                "Rename one of them and fit again.",
            )


def _read(name: str, origin: Origin) -> Expr:
    """The column as a double, so that no integer division can follow, with NaN as NULL."""
    cell = Identifier(name)
    number = Expr("double", Expr("integer", cell) if name in origin.booleans else cell)
    for sentinel in dict.fromkeys(origin.sentinels):
        for twin in twins(sentinel):
            number = Expr("nullif", number, twin)
        narrowed = float(single(np.float64(sentinel)))
        if np.isfinite(narrowed) and narrowed not in twins(sentinel):
            is_single = Expr("matches", Expr("type", cell), "^(float|real)$")
            number = Expr("nullif", number, case((is_single, narrowed)))
    return Expr("nullif", number, np.nan)


def _labels(chains: Sequence[Chain]) -> dict[bytes, str]:
    return {
        (row.padded() if isinstance(row, Ragged) else row).tobytes(): name
        for chain in chains
        for step in chain.steps
        for name, values in step.tables.items()
        for row in (values[column] for column in range(len(chain.columns)))
    }


def _lookup(
    writer: Writer, grouping: Grouping, keys: list[str], fallback: str, meant: dict[int, Sql]
) -> _Lookup:
    table, number, found = (writer.prefix + word for word in ("groups", "group", "found"))
    stored = [f"{writer.prefix}key{i}" for i in range(1, len(keys) + 1)]
    matched = [f"{name}found" for name in stored]
    header = [number, *stored, *writer.parameters]
    spelt = [["NULL"] * len(keys), *(map(writer.dialect.text, key) for key in grouping.index.keys)]
    rows = [
        f"({', '.join([str(i), *key, *(values[i] for values in writer.parameters.values())])})"
        for i, key in enumerate(spelt)
    ]
    values = (
        f"{table} ({', '.join(header)}) AS (\n"
        f"  -- Group 0 is the ungrouped fit.\n  VALUES\n{_lines(rows, 4)}\n)"
    )
    lookup, keys = _Lookup([values]), list(keys)
    for position, meaning in meant.items():
        alias, means, spelling = (
            f"{stored[position]}{word}" for word in ("spellings", "means", "is")
        )
        rows = groups.spellings(grouping.index.columns[position], writer.dialect)
        lookup.tables.append(f"{alias} ({means}, {spelling}) AS (\n  VALUES\n{_lines(rows, 4)}\n)")
        lookup.joins.append(f"LEFT JOIN {alias} ON {means} = {meaning.text}")
        lookup.names += [means, spelling]
        keys[position] = f"coalesce({spelling}, {keys[position]})"
    same = " AND ".join(f"{a} = {b}" for a, b in zip(matched, keys, strict=True))
    lookup.joins += [
        f"LEFT JOIN (SELECT {', '.join([number, *stored])} FROM {table})"
        f" AS {writer.prefix}known ({', '.join([found, *matched])}) ON {same}",
        f"JOIN {table} ON {number} = coalesce({found}, {fallback})",
    ]
    lookup.names += [found, *matched, *header]
    return lookup


def _lines(items: Sequence[str], indent: int) -> str:
    # Not `textwrap.indent`, which would change a name or a key that holds a line break.
    return ",\n".join(" " * indent + item for item in items)


def _stages(writer: Writer, lookup: _Lookup) -> list[tuple[str, list[str], list[str]]]:
    """Each stage's name, the joins that come first in it, and its definitions."""
    return [
        (
            f"{writer.prefix}stage{n}",
            lookup.joins if n == writer.join_stage else [],
            [f"{text} AS {name}" for name, text in writer.stages.get(n, {}).items()],
        )
        for n in range(1, max(writer.join_stage, *writer.stages) + 1)
    ]


def _stacked(writer: Writer, lookup: _Lookup, source: str, outputs: list[str]) -> str:
    """For DuckDB: each stage adds columns to the one before, and the last drops them again."""
    tables = list(lookup.tables)
    for name, joins, definitions in _stages(writer, lookup):
        origin = "\n  ".join([source, *joins])
        tables.append(
            f"{name} AS (\n  SELECT\n{_lines(['*', *definitions], 4)}\n  FROM {origin}\n)"
        )
        source = name
    added = [*(name for stage in writer.stages.values() for name in stage), *lookup.names]
    dropped = textwrap.fill(", ".join(added), 100, initial_indent="  ", subsequent_indent="  ")
    return (
        f"WITH {', '.join(tables)}\n"
        f"SELECT * EXCLUDE (\n{dropped}\n) REPLACE (\n{_lines(outputs, 2)}\n)\nFROM {source}"
    )


def _batches(definitions: list[str], prefix: str) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for definition in definitions:
        mentions = len(re.findall(rf"\b{prefix}", definition))
        if mentions > room:
            batches.append([])
            room = _MOST_MENTIONS
        batches[-1].append(definition)
        room -= mentions
    return batches


def _lateral(writer: Writer, lookup: _Lookup, source: str, outputs: list[str]) -> str:
    """For PostgreSQL, where stacked stages would soon pass the limit on a SELECT's columns."""
    lines = [f"WITH {', '.join(lookup.tables)}"] if lookup.tables else []
    lines += ["SELECT", _lines(outputs, 2), f"FROM {source}"]
    for name, joins, definitions in _stages(writer, lookup):
        lines += joins
        for i, batch in enumerate(_batches(definitions, writer.prefix)):
            alias, listed = f"{name}part{i + 1}" if i else name, _lines(batch, 4)
            # Without OFFSET the planner would paste each definition into every use of it.
            lines.append(f"CROSS JOIN LATERAL (\n  SELECT\n{listed}\n  OFFSET 0\n) AS {alias}")
    return "\n".join(lines)
