"""What there is to predict, and which rows can take part."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from featscale.arrays import Floats
from featscale.errors import FeatscaleError, listing, plural, quote
from featscale.jobs.compare.rows import Labelled
from featscale.values.numbers import Notation

FOLDS = 5
_MOST_GUESSED_CLASSES = 10
# R² needs two rows in every test fold.
_FEWEST_ROWS = 2 * FOLDS


@dataclass(frozen=True)
class Problem:
    task: Literal["classify", "regress"]
    x: Floats
    # The values, or each row's class as a number from 0.
    y: NDArray[Any]
    classes: int | None
    notes: list[str]


def pose(data: Labelled, task: str | None) -> Problem:
    values, codes, counts = np.unique(data.y, return_inverse=True, return_counts=True)
    target, labelled = f"the target {quote(data.target)}", data.rows - data.unlabelled
    notes = []
    if data.unlabelled:
        notes.append(f"Left out {plural(data.unlabelled, 'row')} without a label.")
    more = ""
    if len(data.y) < labelled:
        notes.append(f"A seeded sample of {len(data.y):,} of {labelled:,} rows (--max-rows).")
        more = f"\nOnly {len(data.y):,} sampled rows were looked at; --max-rows takes more."
    if len(data.y) < _FEWEST_ROWS:
        raise FeatscaleError(
            f"{target} has a value in {plural(len(data.y), 'row')}, "
            f"and {FOLDS} folds need at least {_FEWEST_ROWS}"
        )
    if len(values) == 1:
        raise FeatscaleError(
            f"{target} has one value, {quote(_spell(values[0]))}, so there is nothing to predict",
            f"Name another column with --target.{more}",
        )

    numeric = data.y.dtype != object
    if task is None and numeric and len(values) > 2:
        whole = bool((values == np.floor(values)).all())
        task = "classify" if whole and len(values) <= _MOST_GUESSED_CLASSES else "regress"
        # Grades, counts and codes look alike, unless most values are too rare to be classes.
        if whole and len(values) * FOLDS <= len(data.y):
            taken, other = (
                ("classes", "regress") if task == "classify" else ("a quantity", "classify")
            )
            notes.append(
                f"Took the target's {len(values):,} integers as {taken}; if not, --task {other}."
            )
    if task == "regress":
        return Problem("regress", data.x, data.y, None, notes)

    tiny, order = counts < FOLDS, [_sort_key(_spell(value)) for value in values]
    kept, classes = ~tiny[codes], int((~tiny).sum())
    names = listing([_spell(value) for value in values[tiny]], 5)
    if classes < 2 or 2 * kept.sum() < len(kept):
        is_worded = max(order)[0] == np.inf
        advice = "Is it the label?" if is_worded else "If it is a quantity, pass --task regress."
        raise FeatscaleError(
            f"{target} has too few rows per class for {FOLDS} folds",
            f"These have fewer than {FOLDS}: {names}.\n{advice}{more}",
        )
    if tiny.any():
        rows = plural(int(counts[tiny].sum()), "row")
        notes.append(f"Left out {rows} in classes of fewer than {FOLDS}: {names}.")
    # Of two classes, a scorer takes the later for the positive one.
    places = np.argsort(sorted(range(len(values)), key=order.__getitem__))
    y = np.unique(places[codes[kept]], return_inverse=True)[1]
    return Problem("classify", data.x[kept], y, classes, notes)


def _sort_key(label: str) -> tuple[float, str]:
    """10 follows 2 and `Yes` follows `no`, whether a file stores them as text or not."""
    number = Notation().number(label)
    return np.inf if number is None else number, label.casefold()


def _spell(label: Any) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)
