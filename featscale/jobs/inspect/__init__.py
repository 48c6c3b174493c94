"""`inspect`. Its result is the document that `--json` prints, and that tables and plots show."""

from dataclasses import asdict
from typing import Any

from featscale.apply.binding import Binding
from featscale.apply.match import bind, bind_pairs
from featscale.errors import UsageError
from featscale.jobs import Document, sidecar_file
from featscale.jobs.inspect.data import describe_data
from featscale.jobs.inspect.effect import describe_effect
from featscale.jobs.inspect.sidecar import describe_model, describe_profile
from featscale.jobs.plot import Plot
from featscale.jobs.session import Session
from featscale.jobs.source_path import relative_source
from featscale.model.model import Model
from featscale.names import Names
from featscale.options import Columns, Filter, Policy, Reading, Recipe
from featscale.scan.notation import where_of
from featscale.tables.location import Location


def inspect(
    session: Session,
    subject: Any,
    params: str | Model | None,
    columns: Columns,
    rows: Filter,
    reading: Reading,
    plot: Plot | None,
) -> Document:
    """`subject` is a path, a table in memory or a model."""
    source, decodes = None, bool(rows.where)
    read = sidecar_file.locations(subject, params)
    place = read[0] if isinstance(subject, str) else Location("the scaler", "-")
    if isinstance(subject, Model) or (isinstance(subject, str) and sidecar_file.is_sidecar(place)):
        if params is not None or rows.where:
            option = "--where" if params is None else "-p"
            raise UsageError(
                f"{option} goes with data", "For example: inspect test.csv -p scaler.json"
            )
        model = sidecar_file.model_of(subject)
        document = describe_model(model, place.name, relative_source(model, place))
        drawn = describe_profile(model) if plot else []
    elif params is not None:
        model = sidecar_file.model_of(params)
        source = (scan := session.open(subject, reading, model, decodes=decodes)).source
        binding = _bind(model, source.names, columns).only(where_of(rows, source))
        document = describe_effect(scan, binding, bool(plot))
        drawn = document["columns"]
    else:
        source = (scan := session.open(subject, reading, decodes=decodes)).source
        document = describe_data(scan, Recipe(**asdict(columns), **asdict(rows)), bool(plot))
        drawn = [c | {"before": c["statistics"]} for c in document["columns"] if c["scaled"]]

    if document["kind"] != "data":
        names = source.names if source else Names(model.origin.columns, place.name)
        shown = _shown(names, columns)
        document["columns"] = [column for column in document["columns"] if column["name"] in shown]
        drawn = [column for column in drawn if column["name"] in shown]
    if plot:
        title = source.location.name if source else f"{place.name}: the training profile"
        plot.save(title, [c for c in drawn if c["before"]], source, read, session.listener)
    return document


def _shown(names: Names, columns: Columns) -> set[str]:
    return set(names.select(columns.columns) or names.names) - set(names.select(columns.exclude))


def _bind(model: Model, names: Names, columns: Columns) -> Binding:
    """Only the columns that are shown are read, and any that a step mixes with the others."""
    whole, shown = bind(model, names, Policy()), _shown(names, columns)
    mixed = {name for chain in model.chains if chain.by_row for name in chain.columns}
    pairs = zip(whole.reader.columns, whole.fitted, strict=True)
    needed = {name: fitted for name, fitted in pairs if name in shown or fitted in mixed}
    return bind_pairs(model, names, needed, whole.policy) if needed else whole
