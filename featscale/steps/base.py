"""What every step is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from featscale.arrays import Floats, Ints, Mask
from featscale.stats.need import Fit
from featscale.stats.ragged import Ragged
from featscale.stats.training import Training


@dataclass(frozen=True, eq=False)
class Step:
    """One fitted operation on a columns × rows array. Its fields are the sidecar's.

    A `Floats` field is shaped columns × groups and is NaN where a group has no value. A `Ragged`
    one has a list in each of those places. A field whose default is None may be left out.
    """

    # Completes "outside the domain of log, which needs ...".
    domain: ClassVar[str] = ""
    # What to do about a value outside it.
    advice: ClassVar[str] = (
        "asinh and yeojohnson take any number. In transform, --out-of-range clip also helps."
    )
    # Whether a result depends on the other columns of its row.
    by_row: ClassVar[bool] = False
    invertible: ClassVar[bool] = True
    # The arguments that it has when none are written.
    defaults: ClassVar[tuple[float, ...]] = ()
    most_columns: ClassVar[int | None] = None
    # Whether `fit` limits a grouped fit's size, for which it must see all of its columns at once.
    limits_groups: ClassVar[bool] = False
    # Whether fitting takes more than moments, so that parsed text is worth keeping.
    rereads: ClassVar[bool] = False
    # Whether the result leaps at some values, which `ties` then lists.
    jumps: ClassVar[bool] = False
    # Whether it gives its training values a σ of 1.
    standardises: ClassVar[bool] = False
    # Whether values that differ only by rounding come out so too. `fit` may name exceptions.
    keeps_constant: ClassVar[bool] = True
    # Fields that `apply` divides by. A sidecar in which one is not positive is damaged.
    divisors: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def fit(cls, data: Training, *args: Any) -> Fit[Self]:
        """Learn from `data`. The default is for steps that have nothing to learn."""
        yield from ()
        return cls(*args)

    @classmethod
    def takes_weights(cls, *args: Any) -> bool:
        """Whether `fit` is right with `--weight`. By default, only if there is nothing to learn."""
        return all(field.type is float for field in fields(cls))

    def apply(self, x: Floats) -> Floats:
        """Scale `x` without changing it. `export` traces this same code."""
        raise NotImplementedError

    def apply_alike(self, x: Floats) -> Floats:
        """`apply`, with the same last bit for a row wherever it stands, as a later leap needs."""
        return self.apply(x)

    def invert(self, y: Floats) -> Floats:
        """Undo `apply`; NaN where `y` cannot have come from it."""
        raise NotImplementedError

    @staticmethod
    def outside(x: Floats) -> Mask:
        """Where `x` is outside the domain. Asked only of steps that state a `domain`."""
        raise NotImplementedError

    def ties(self) -> tuple[Ints, Floats, Floats, Floats]:
        """For one column, each leap's group, and its value between the nearest known ones."""
        raise NotImplementedError

    def where(self, chosen: Mask, other: Self, names: Iterable[str] | None = None) -> Self:
        """With the parameters of `other`, or only `names`, in the columns × groups `chosen`."""
        changed: dict[str, Any] = {}
        for name in self.tables if names is None else names:
            mine, theirs = getattr(self, name), getattr(other, name)
            is_ragged = isinstance(mine, Ragged)
            changed[name] = (
                mine.where(chosen, theirs) if is_ragged else np.where(chosen, theirs, mine)
            )
        return replace(self, **changed)

    def borrow(self, ungrouped: Self, flat: Mask) -> Self:
        """Take the ungrouped spread in the columns × groups `flat`, which have none."""
        return self.where(flat, ungrouped, self.divisors)

    def is_finite(self) -> Mask:
        """For each column, whether all of its parameters are."""
        tables = (
            t.is_finite() if isinstance(t, Ragged) else np.isfinite(t) for t in self.tables.values()
        )
        finite: Mask = np.all([table.all(axis=1) for table in tables], axis=0)
        return finite

    def damage(self) -> str | None:
        """What is wrong with parameters that were loaded, if anything."""
        wrong = (name for name in self.divisors if not (getattr(self, name) > 0).all())
        return next((f"{name} is not positive" for name in wrong), None)

    def limits(self) -> tuple[float, float] | None:
        """The range that `--out-of-range` uses instead of the training extremes."""
        return None

    @property
    def parameters(self) -> dict[str, Any]:
        return {f.name: v for f in fields(self) if (v := getattr(self, f.name)) is not None}

    @property
    def tables(self) -> dict[str, Any]:
        """The parameters that each column and group has its own of."""
        return {n: v for n, v in self.parameters.items() if isinstance(v, np.ndarray | Ragged)}

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """One step for the columns of each in turn."""
        tables: dict[str, Any] = {}
        for name, first in parts[0].tables.items():
            stack: Any = Ragged.stacked if isinstance(first, Ragged) else np.concatenate
            tables[name] = stack([getattr(part, name) for part in parts])
        return replace(parts[0], **tables)

    def take(self, columns: Ints | slice) -> Self:
        return self.map(lambda values: values[columns])

    def for_rows(self, group: Ints) -> Self:
        """The same step with each row's own parameters, so that `apply` knows no groups."""
        return self.map(lambda values: values.take(group, axis=1))

    def map(self, change: Callable[[Any], Any]) -> Self:
        return replace(self, **{name: change(values) for name, values in self.tables.items()})


def divisor(spread: Floats) -> Floats:
    """A spread of 0 becomes 1, so that constant training values are only shifted."""
    return np.where(spread == 0, 1.0, spread)
