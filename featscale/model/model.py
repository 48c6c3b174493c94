"""Everything that `fit` learns. Pure data."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from featscale.arrays import Floats, Ints
from featscale.errors import FeatscaleError, UsageError, listing, plural
from featscale.model.chain import Chain
from featscale.model.profile import Profile
from featscale.names import Names, positional_names
from featscale.values.keys import KeyIndex
from featscale.values.marks import Marks


@dataclass(frozen=True)
class Layout:
    """How a CSV file was read. A later file is tried in the same way first."""

    # Empty for a source that is not text.
    delimiter: str = ""
    # None for UTF-8 and the other encodings that a file shows by itself.
    encoding: str | None = None
    guessed: bool = False
    # The line that `--header` named.
    header: int | None = None
    # The cells of the rows that `--header-rows` put below the names.
    subheader: tuple[tuple[str, ...], ...] = ()
    # Version 1 stored marks that say nothing about a file with another separator.
    owns_marks: bool = False


@dataclass(frozen=True)
class Origin:
    """The training data."""

    # An absolute path or a URL; None for stdin and DataFrames.
    path: str | None
    # None if the model was converted from scikit-learn.
    rows: int | None
    # All its columns, scaled or not, in order.
    columns: tuple[str, ...]
    where: tuple[str, ...] = ()
    # The `--na` tokens, and the numbers that they stood for.
    na: tuple[str, ...] = ()
    sentinels: tuple[float, ...] = ()
    no_header: bool = False
    # Scaled columns in which true and false are read as 1 and 0.
    booleans: tuple[str, ...] = ()
    marks: Marks | None = None
    layout: Layout = Layout()
    # The sign or unit that a scaled column's numbers were written with.
    units: Mapping[str, str] = field(default_factory=dict)
    weight: str | None = None
    # The columns of each `--shared`.
    shared: tuple[tuple[str, ...], ...] = ()

    def marks_for(self, separator: str) -> tuple[Marks | None, bool]:
        """The marks that bear on a source with this separator, and whether it is training's."""
        same = separator == self.layout.delimiter
        return self.marks if same or not self.layout.owns_marks else None, same


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups that the chains have parameters for.

    Group 0 is the ungrouped fit, on all the training rows, and the others follow `index`.
    """

    by: tuple[str, ...]
    index: KeyIndex
    # The training extremes, as the model's columns × groups. NaN where they are not known.
    min: Floats
    max: Floats
    # The same for the count, mean and σ, stacked. None without `by`, and from version 1.
    moments: Floats | None = None

    @cached_property
    def own_ends(self) -> Floats:
        """`min` and `max` span a whole pool, but none of n values lies √n σ from their mean."""
        assert self.moments is not None
        count, mean, std = self.moments
        reach = np.sqrt(count) * std
        ends: Floats = np.clip([mean - reach, mean + reach], self.min, self.max)
        return ends


def pool_ends(low: Floats, high: Floats, pools: Iterable[Ints]) -> tuple[Floats, Floats]:
    """The columns of a pool have one training range."""
    low, high = low.copy(), high.copy()
    for columns in pools:
        low[columns], high[columns] = np.fmin.reduce(low[columns]), np.fmax.reduce(high[columns])
    return low, high


@dataclass(frozen=True, eq=False)
class Model:
    origin: Origin
    target: str | None
    chains: tuple[Chain, ...]
    # None if the model was converted from scikit-learn, which keeps none.
    profile: Profile | None
    grouping: Grouping

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The scaled columns, chain by chain. The profile is in this order."""
        return tuple(name for chain in self.chains for name in chain.columns)

    @cached_property
    def trained(self) -> Names:
        """All the training columns, scaled or not."""
        return Names(self.origin.columns, "the sidecar")

    def positions(self, names: Iterable[str]) -> Ints:
        """Where these are among `columns`."""
        return np.array([self._position[name] for name in names], np.intp)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.columns)}

    @property
    def size(self) -> int:
        """Roughly how many numbers it holds. A group's key takes the room of ten."""
        tables = (t for chain in self.chains for step in chain.steps for t in step.tables.values())
        return sum(len(table.flat) for table in tables) + 10 * len(self.grouping.index.keys)

    @property
    def features(self) -> list[str]:
        """The scaled columns that every file must have."""
        return [name for name in self.columns if name != self.target]

    @cached_property
    def methods(self) -> dict[str, str]:
        return {name: chain.method for chain in self.chains for name in chain.columns}

    @property
    def by(self) -> tuple[str, ...]:
        return self.grouping.by

    @cached_property
    def is_positional(self) -> bool:
        """Whether it was fitted on an array, whose columns are x0, x1 and so on."""
        return self.origin.columns == positional_names(len(self.origin.columns))

    def names_by_position(self, width: int) -> tuple[str, ...]:
        """For data without names. A column more or less would shift the others, so none may be."""
        columns = self.origin.columns
        features = tuple(name for name in columns if name != self.target)
        if width != len(features) and not (self.is_positional and width == len(columns)):
            raise UsageError(
                f"the data has {plural(width, 'column')} without names, and the scaler was fitted "
                f"on {len(features)}{' and a target' * (features != columns)}",
                f"In order, they are {listing(features)}.",
            )
        return features if width == len(features) else columns

    def profile_for(self, purpose: str) -> Profile:
        """The profile, for what cannot do without one. `purpose` completes "no profile ..."."""
        if self.profile is None:
            raise FeatscaleError(
                f"the sidecar has no profile {purpose}, because it came from scikit-learn",
                "`featscale fit` on the training data makes one.\n"
                "`featscale inspect DATA -p PARAMS` shows or plots what this one does to data.",
            )
        return self.profile

    @cached_property
    def was_single(self) -> dict[str, bool | None]:
        """Whether each column was trained on float32 values. None where that is not known."""
        if self.profile is None:
            return dict.fromkeys(self.columns)
        return dict(zip(self.columns, self.profile.was_single.tolist(), strict=True))

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The ungrouped training range of each column for which it is known."""
        ends = zip(self.grouping.min[:, 0].tolist(), self.grouping.max[:, 0].tolist(), strict=True)
        pairs = zip(self.columns, ends, strict=True)
        return {name: pair for name, pair in pairs if not math.isnan(pair[0])}
