"""The rows that `compare` learns from: a seeded sample of the features, with their labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featscale.engine import guards
from featscale.engine.candidates import select, survey_candidates
from featscale.engine.choose import Judge
from featscale.engine.plan import make_plan
from featscale.engine.reader import Reader
from featscale.engine.run import Run
from featscale.engine.survey import Survey
from featscale.errors import CellError, FeatscaleError, quote
from featscale.options import Recipe
from featscale.stats.need import Floats
from featscale.stats.sample import Lottery, Sample, Tickets
from featscale.tables.blocks import NOT_A_NUMBER, Block
from featscale.tables.source import Source
from featscale.values.keys import canonical
from featscale.values.numbers import MISSING, way_out

# As a label, "None" is far more often a class (None, Mild, Severe) than a gap.
_NO_LABEL = frozenset(token for token in MISSING if token.lower() != "none")


@dataclass(frozen=True)
class Labelled:
    target: str
    columns: tuple[str, ...]
    # Rows × columns, as scikit-learn wants it.
    x: Floats
    # Floats, or strings where the target is not a number.
    y: NDArray[Any]
    # In the whole source.
    rows: int
    unlabelled: int


@dataclass(frozen=True)
class _Draw:
    """A block's winning rows. The last column is the target, or its index in the list of labels."""

    reader: Reader
    lottery: Lottery

    def __call__(self, block: Block) -> tuple[int, Tickets, Floats, list[str]]:
        parsed = self.reader.read(block)
        x, labels = parsed.x, []
        if parsed.keys:
            missing = _NO_LABEL.union(map(canonical, block.file.notation.na))
            labels = [label for (label,) in parsed.keys.distinct]
            known = np.array([label not in missing for label in labels], np.bool_)
            x = np.vstack([x, np.where(known[parsed.keys.codes], parsed.keys.codes, np.nan)])
        x = x[:, ~np.isnan(x[-1])]
        tickets, won = self.lottery.draw(x, block.span.seed)
        if parsed.keys:
            used, won[-1] = np.unique(won[-1].astype(np.intp), return_inverse=True)
            labels = [labels[code] for code in used.tolist()]
        return x.shape[1], tickets, won, labels


def read(run: Run, source: Source, recipe: Recipe, task: str | None, most: int) -> Labelled:
    """At most `most` labelled rows, of the columns that `fit` would scale."""
    plan = make_plan(recipe, source)
    target = plan.target
    assert target is not None
    _guard(run, source)
    extra = [] if target in source.passed_over else [target]
    found = survey_candidates(
        run,
        source,
        replace(plan, automatic=[*plan.automatic, *extra]),
        False,
        guards.split_columns(source),
    )
    for note in found.notes:
        run.listener.note(note)
    try:
        guards.check_split_columns(source, plan, found, force=False)
    except FeatscaleError as error:
        raise FeatscaleError(
            error.message, "Compare on a file of the training rows alone."
        ) from None
    columns = tuple(select(source, plan, Judge(source, found))[0])

    numeric = _is_numeric(source, found, target, task)
    reader = (
        Reader((*columns, target), booleans=found.reader.booleans)
        if numeric
        else Reader(columns, by=(target,), booleans=found.reader.booleans)
    )
    draw = _Draw(reader, Lottery(most))
    sample, labelled = Sample(draw.lottery), 0
    codes: dict[str, int] = {}
    parts = source.parts(reader.names)
    for rows, tickets, won, labels in run.map(source, "sampling", draw, parts, text=source.is_text):
        if labels:
            shared = np.array([codes.setdefault(label, len(codes)) for label in labels])
            won[-1] = shared[won[-1].astype(np.intp)]
        sample.add((tickets, won))
        labelled += rows
    if not labelled:
        raise FeatscaleError(f"{source.location.name}, column {quote(target)} has no values")
    values = sample.values()
    y = values[-1] if numeric else np.array(list(codes), object)[values[-1].astype(np.intp)]
    return Labelled(target, columns, values[:-1].T, y, found.rows, found.rows - labelled)


def _guard(run: Run, source: Source) -> None:
    """Choosing a method on held-out rows leaks them as surely as fitting on them."""
    try:
        held_out = guards.check_pooling(source, source.files, force=False)
    except FeatscaleError as error:
        hint = "Select the training files with a quoted glob."
        raise FeatscaleError(error.message, hint) from None
    if held_out:
        run.listener.note(f"note: {source.location.name} is named like held-out data; is it?")


def _is_numeric(source: Source, found: Survey, target: str, task: str | None) -> bool:
    """Whether to read the target as numbers, rather than as the names of classes."""
    if target in source.passed_over:
        if task == "regress":
            raise FeatscaleError(
                f"{source.location.name}, column {quote(target)} cannot be the target of a "
                f"regression: {source.passed_over[target]}",
                "Pass --task classify.",
            )
        return False
    column, facts = found.reader.columns.index(target), found.facts
    if text := int(facts.text[column]):
        mostly_numbers = found.basics.moments.count[column, 0] >= 9 * text
        if task == "regress" or (task is None and mostly_numbers):
            place, (example, *_) = facts.first_text[column]
            hint = f"{way_out(example)}\nIf the values are classes, pass --task classify."
            raise CellError(0, 0, NOT_A_NUMBER, hint).at(place, target, example)
        return False
    coded = not facts.fractional[column] and (facts.zero_padded[column] or facts.huge[column])
    return task == "regress" or not coded
