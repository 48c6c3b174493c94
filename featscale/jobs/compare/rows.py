"""The rows that `compare` learns from: a seeded sample of the features, with their labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats
from featscale.errors import FeatscaleError, quote
from featscale.fitting import leaks
from featscale.fitting.plan import make_plan
from featscale.fitting.select import select
from featscale.fitting.survey import Survey
from featscale.options import Recipe
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.stats.sample import Lottery, Sample, Tickets
from featscale.tables.blocks import Block
from featscale.tables.source import Source
from featscale.values.keys import canonical, key_of
from featscale.values.numbers import MISSING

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
            labels = [label for (label,) in map(key_of, parsed.keys.spelt())]
            known = np.array([label not in missing for label in labels], np.bool_)
            x = np.vstack([x, np.where(known[parsed.keys.codes], parsed.keys.codes, np.nan)])
        kept = parsed.chosen.kept
        x = x[:, ~np.isnan(x[-1]) & (True if kept is None else kept)]
        tickets, won = self.lottery.draw(x, block.span.seed)
        if parsed.keys:
            used, won[-1] = np.unique(won[-1].astype(np.intp), return_inverse=True)
            labels = [labels[code] for code in used.tolist()]
        return x.shape[1], tickets, won, labels


def read(scan: Scan, recipe: Recipe, task: str | None, most: int) -> Labelled:
    """At most `most` labelled rows, of the columns that `fit` would scale."""
    source, plan = scan.source, make_plan(recipe, scan.source)
    target = plan.target
    assert target is not None
    also = [] if target in source.passed_over else [target]
    selection = select(
        scan, replace(plan, automatic=[*plan.automatic, *also]), leaks.split_columns(source, plan)
    )
    found = selection.found
    if selection.ruling.note:
        scan.listener.note(selection.ruling.note)
    # Choosing a method on held-out rows leaks them as surely as fitting on them.
    if leaks.check_training_rows(source, plan, found, force=None):
        scan.listener.note(f"note: {leaks.held_out_note(source)}")
    columns = tuple(selection.choices()[0])

    numeric = _is_numeric(source, found, target, task)
    reader = Reader((*columns, target), (), plan.where, found.reader.booleans)
    reader = reader if numeric else replace(reader, columns=columns, by=(target,))
    draw = _Draw(reader, Lottery(most))
    sample, labelled = Sample(most), 0
    codes: dict[str, int] = {}
    for rows, tickets, won, labels in scan.blocks("sampling", draw, reader.names):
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


def _is_numeric(source: Source, found: Survey, target: str, task: str | None) -> bool:
    """Whether to read the target as numbers, rather than as the names of classes."""
    if target in source.passed_over:
        if task == "regress":
            raise FeatscaleError(
                f"{source.location.name}, column {quote(target)} cannot be the target of a "
                f"regression: {source.passed_over[target].value}",
                "Pass --task classify.",
            )
        return False
    column = found.column(target)
    if column.text:
        error = found.error(target, "If the values are classes, pass --task classify.")
        if error and (task == "regress" or (task is None and column.count >= 9 * column.text)):
            raise error
        return False
    coded = not column.fractional and (column.zero_padded or column.huge)
    return task == "regress" if task else not coded
