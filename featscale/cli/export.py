"""`export`."""

from typing import Annotated, Literal

import typer

from featscale.errors import UsageError
from featscale.options import Unseen


def export(
    params: Annotated[str, typer.Argument(metavar="PARAMS", help="The sidecar.")],
    to: Annotated[Literal["sql"], typer.Option("--to", help="What to write.")],
    dialect: Annotated[
        Literal["duckdb", "postgres"], typer.Option("--dialect", help="The database.")
    ] = "duckdb",
    table: Annotated[
        str, typer.Option("--table", metavar="T", help="The table to read: TABLE or SCHEMA.TABLE.")
    ] = "data",
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            "-x", "--exclude", metavar="COLS", help="Columns that the table lacks, like the target."
        ),
    ] = None,
    unseen: Annotated[Unseen, typer.Option("--unseen", help="As in transform.")] = "error",
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="OUT", help="Where it goes; - is stdout.")
    ] = "-",
    quiet: Annotated[bool, typer.Option("-q", "--quiet", hidden=True)] = False,
) -> None:
    """Write a sidecar as an SQL query that does what transform does."""
    from featscale.engine import guards, sidecars
    from featscale.model.sql.dialects import DIALECTS
    from featscale.model.sql.query import select
    from featscale.names import Names
    from featscale.tables.location import Location
    from featscale.tables.staging import StagedFile, commit

    destination = Location.of(output, "stdout")
    if sidecars.is_sidecar(destination):
        raise UsageError(
            f"-o is where the query goes, and {destination.name} looks like a sidecar",
            "Name another file, such as scale.sql.",
        )
    guards.check_outputs(None, [Location.of(params)], [destination])
    model = sidecars.load(Location.of(params))
    absent = Names(model.origin.columns, "the sidecar").select(exclude or ())
    query = select(model, DIALECTS[dialect], table, absent, unseen)
    with StagedFile(destination) as staged:
        staged.write(query.encode())
        commit(staged)
