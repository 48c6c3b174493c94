"""Everything that `fit` learns. Pure data."""

from dataclasses import dataclass
from functools import cached_property

from featscale.model.chain import Chain
from featscale.model.profile import Profile
from featscale.stats.need import Floats

# A group's value in each `--by` column, as text; "" is missing.
Key = tuple[str, ...]
# Formats spell one instant in several ways. In a key that starts like this, these edits are made.
TIMESTAMP = "[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}"
TIMESTAMP_EDITS = (
    ("T", " "),
    ("(Z|[+]00:?00|[+]00)$", ""),
    ("([.][0-9]*[1-9])0+$", r"\1"),
    ("[.]0+$", ""),
    (" 00:00:00$", ""),
)


@dataclass(frozen=True)
class Origin:
    """The training data."""

    # An absolute path or a URL; None for stdin and DataFrames.
    path: str | None
    rows: int
    # All its columns, scaled or not, in order.
    columns: tuple[str, ...]
    where: tuple[str, ...] = ()
    na: tuple[str, ...] = ()
    no_header: bool = False
    # Scaled columns in which true and false are read as 1 and 0.
    booleans: tuple[str, ...] = ()
    # The separator, decimal mark and thousands marks of a CSV file that left no doubt about them.
    marks: tuple[str, str, str] | None = None


@dataclass(frozen=True, eq=False)
class Grouping:
    """The same chains again, with parameters for each key."""

    by: tuple[str, ...]
    keys: tuple[Key, ...]
    chains: tuple[Chain, ...]
    # The training extremes, as the model's columns × groups.
    min: Floats
    max: Floats

    @cached_property
    def index(self) -> dict[Key, int]:
        return {key: group for group, key in enumerate(self.keys)}


@dataclass(frozen=True, eq=False)
class Model:
    origin: Origin
    target: str | None
    # Fitted on all the training rows together, also where there is a grouping.
    chains: tuple[Chain, ...]
    profile: Profile
    grouping: Grouping | None = None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The scaled columns, chain by chain. The profile is in this order."""
        return tuple(name for chain in self.chains for name in chain.columns)

    @property
    def features(self) -> list[str]:
        """The scaled columns that every file must have."""
        return [name for name in self.columns if name != self.target]

    @property
    def methods(self) -> dict[str, str]:
        return {name: chain.method for chain in self.chains for name in chain.columns}

    @property
    def by(self) -> tuple[str, ...]:
        return self.grouping.by if self.grouping else ()
