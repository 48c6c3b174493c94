"""`export`."""

from featscale.errors import UsageError
from featscale.export.sql.dialects import DIALECTS
from featscale.export.sql.query import select
from featscale.jobs import sidecar_file
from featscale.names import Names
from featscale.options import Exporting
from featscale.tables.location import Location
from featscale.tables.output import check_outputs
from featscale.tables.staging import save


def export(params: str, options: Exporting) -> None:
    destination = Location.of(options.output, "stdout")
    if sidecar_file.is_sidecar(destination):
        raise UsageError(
            f"-o is where the query goes, and {destination.name} looks like a sidecar",
            "Name another file, such as scale.sql.",
        )
    check_outputs(None, [Location.of(params)], [destination])
    model = sidecar_file.load(Location.of(params))
    absent = Names(model.origin.columns, "the sidecar").select(options.exclude)
    query = select(model, DIALECTS[options.dialect], options.table, absent, options.unseen)
    save(destination, query.encode())
