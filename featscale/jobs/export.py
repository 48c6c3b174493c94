"""`export`."""

from pathlib import PurePath

from featscale.errors import UsageError
from featscale.export.sql.query import select
from featscale.export.trace import chains_of
from featscale.extras import require
from featscale.jobs import sidecar_file
from featscale.options import Exporting
from featscale.tables.location import Location
from featscale.tables.output import check_outputs, is_data_name
from featscale.tables.staging import save

_TARGETS = {".py": "python", ".onnx": "onnx"}


def export(params: str, options: Exporting) -> None:
    destination = Location.of(options.output, "stdout")
    target = options.to or _TARGETS.get(PurePath(destination.name).suffix.lower(), "sql")
    _check(options, target, destination)
    check_outputs(None, [Location.of(params)], [destination])
    model = sidecar_file.load(Location.of(params))
    absent = model.trained.select(options.exclude)
    chains = chains_of(model, absent, options.inverse)
    if target == "sql":
        content = select(model, chains, absent, options).encode()
    elif target == "python":
        from featscale.export.python.module import module

        # Features that -x takes out of the inverse must still be scaled by `transform`.
        forward = chains_of(model, [name for name in absent if name == model.target], False)
        content = module(model, forward, chains, options.unseen).encode()
    else:
        require("onnx", "export to ONNX")
        from featscale.export.onnx.graph import graph

        content = graph(model, chains, options.inverse)
    save(destination, content)


def _check(options: Exporting, target: str, destination: Location) -> None:
    if (is_data := is_data_name(destination.filename)) or sidecar_file.is_sidecar(destination):
        kind = "data" if is_data else "a sidecar"
        raise UsageError(
            f"-o is where the export goes, and {destination.name} looks like {kind}",
            "Name another file, such as scale.sql, scale.py or scale.onnx.",
        )
    for name in ("dialect", "table"):
        if target != "sql" and getattr(options, name) != getattr(Exporting, name):
            raise UsageError(f"--{name} is for SQL, and this export is to {target}")
