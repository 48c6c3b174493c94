"""`compare`: which method suits a prediction problem."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from featscale.errors import UsageError
from featscale.extras import require
from featscale.fitting.plan import parse_choices
from featscale.jobs.compare import rows
from featscale.jobs.compare.problem import Problem, pose
from featscale.jobs.session import Session
from featscale.options import Comparing, Reading, Recipe
from featscale.tables.source import Source

if TYPE_CHECKING:
    from featscale.jobs.compare.scores import Comparison


@dataclass(frozen=True)
class Compared:
    source: Source
    recipe: Recipe
    data: rows.Labelled
    problem: Problem
    result: Comparison


def compare(session: Session, train: str, options: Comparing, reading: Reading) -> Compared:
    require("sklearn", "compare")
    recipe = Recipe(
        columns=tuple(options.columns),
        exclude=tuple(options.exclude),
        target=options.target,
        where=tuple(options.where),
        date_format=options.date_format,
    )
    candidates = list(dict.fromkeys(map(_candidate, options.method)))
    scan = session.open(train, reading, decodes=True)
    data = rows.read(scan, recipe, options.task, options.max_rows)
    problem = pose(data, options.task)
    # scikit-learn is slow to load, so it waits until the input has proved usable.
    from featscale.jobs.compare.scores import cross_validate

    result = cross_validate(problem, candidates, options.metric, session.listener)
    return Compared(scan.source, recipe, data, problem, result)


def _candidate(text: str) -> str:
    """The chain in its usual spelling. A misspelt one is reported before any data is read."""
    choice = None if text.strip().lower() == "raw" else parse_choices(Recipe(method=text))[0]
    if choice is None:
        raise UsageError("-m takes a way to scale; raw data is always among the candidates")
    return str(choice)
