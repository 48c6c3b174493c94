"""The way of a row through an exported module, which carries this code and all that it imports."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import hypot, isfinite, isnan, nan
from typing import Any, NamedTuple, NoReturn

from featscale.apply.match import find_columns, refuse_suffixed
from featscale.errors import FeatscaleError, listing, quote
from featscale.names import Names
from featscale.values.keys import Key, Meaning, Spellings, of_value
from featscale.values.marks import Marks
from featscale.values.numbers import Notation
from featscale.values.row import read_value, row_notation

Cells = dict[str, float]


def refuse(name: str, value: object, problem: str) -> NoReturn:
    raise ValueError(f"column {quote(name)}: {quote(str(value))} {problem}")


class Chain(NamedTuple):
    columns: Sequence[str]
    # None in the inverse of a chain that has none.
    steps: Sequence[Callable[[Cells, int], Cells]] | None
    # Whether a result depends on the chain's other columns.
    by_row: bool = False
    # Corrects the results for tied training values that come in the other float precision.
    ties: Callable[[Cells, Cells, int], Cells] | None = None


@dataclass(frozen=True, eq=False)
class KnownKeys(Spellings):
    by_meaning: dict[Meaning, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Groups:
    # Group 0, which has no key, is the ungrouped fit.
    numbers: Mapping[Key, int]
    spellings: Mapping[str, KnownKeys]
    allows_unseen: bool

    def group_of(self, values: Sequence[Any], cells: Cells, notation: Notation) -> int:
        key, typed = zip(*map(of_value, values), strict=True)
        if group := self.numbers.get(key):
            return group
        parts = zip(self.spellings.values(), key, typed, strict=True)
        found = tuple(known.find(part, is_typed, notation) for known, part, is_typed in parts)
        group = self.numbers.get(found, 0)
        # A row with neither a key nor a value needs no parameters.
        if group or self.allows_unseen or (not any(key) and all(map(isnan, cells.values()))):
            return group
        named = (f"{name} = {quote(part)}" for name, part in zip(self.spellings, key, strict=True))
        raise ValueError(f"the row is in a group that training lacked: {', '.join(named)}")


@dataclass(frozen=True)
class Reading:
    """What the fit was told or has settled about values."""

    told: Notation
    marks: Marks | None
    same_separator: bool
    # The numbers that stand for a missing value, with their float32 twins.
    blanks: frozenset[float]
    booleans: Collection[str]

    def cells(self, names: Collection[str], given: Sequence[Any]) -> tuple[Cells, Notation]:
        if _are_plain(given) and not (self.blanks and self.blanks.intersection(map(float, given))):
            return dict(zip(names, map(float, given), strict=True)), self.told
        values = dict(zip(names, given, strict=True))
        notation = row_notation(values, self.told, self.marks, self.same_separator)
        cells = {}
        for name, value in values.items():
            is_boolean = name in self.booleans
            x = value if type(value) is float else read_value(value, notation, name, is_boolean)
            if x is None:
                refuse(name, value, "is not a number")
            if x in self.blanks:
                x = nan
            elif not (isfinite(x) or isnan(x)):
                refuse(name, value, "is not a finite number")
            cells[name] = x
        return cells, notation


@dataclass(frozen=True, eq=False)
class Route:
    """The transform or its inverse."""

    chains: Sequence[Chain]
    is_inverse: bool
    reading: Reading
    # All the training columns, which are matched by position if they had no names.
    trained: Sequence[str]
    no_header: bool
    target: str | None
    by: Sequence[str] = ()
    group_of: Callable[[Sequence[Any], Cells, Notation], int] | None = None

    def run(self, row: Mapping[Any, Any]) -> dict[Any, Any]:
        try:
            chains, labels, keys = self._match(tuple(row))
            cells, notation = self.reading.cells(labels, [row[at] for at in labels.values()])
        except FeatscaleError as error:
            raise ValueError(error.message) from None
        group = self.group_of([row[key] for key in keys], cells, notation) if self.group_of else 0
        result = dict(row)
        for chain in chains:
            raw = {name: cells[name] for name in chain.columns} if len(chains) > 1 else cells
            scaled = raw
            for step in chain.steps or ():
                scaled = step(scaled, group)
            if chain.ties:
                scaled = chain.ties(raw, scaled, group)
            for name, y in scaled.items():
                result[labels[name]] = y if y == y else None
        return result

    @lru_cache(16)  # noqa: B019
    def _match(self, given: tuple[Any, ...]) -> tuple[list[Chain], dict[str, Any], list[Any]]:
        """The chains that a row needs, its label for each of their columns, and those for `by`."""
        labels = {str(label): label for label in given}
        names = Names(list(map(str, given)), "the row")
        scaled = [name for chain in self.chains for name in chain.columns]
        found = find_columns([*scaled, *self.by], self.trained, self.no_header, names)
        needed = [*self.by, *(n for n in scaled if not self.is_inverse and n != self.target)]
        chains = []
        for chain in self.chains:
            if own := [name for name in chain.columns if name in found]:
                if chain.steps is None:
                    raise ValueError(f"{listing(own)}: a row norm has no inverse")
                needed += chain.columns if chain.by_row else []
                chains.append(chain._replace(columns=own))
        if absent := [name for name in dict.fromkeys(needed) if name not in found]:
            raise ValueError(f"the row lacks {listing(absent)}")
        if not chains:
            raise ValueError(f"the row has none of the scaled columns ({listing(scaled)})")
        present = {name: found[name] for name in scaled if name in found}
        if self.is_inverse:
            refuse_suffixed(list(present.values()), names, Names(self.trained, ""))
        keys = [labels[found[name]] for name in self.by]
        return chains, {name: labels[real] for name, real in present.items()}, keys


def _are_plain(values: Sequence[Any]) -> bool:
    """Whether all are finite floats or integers, which need no reading."""
    try:
        return {float, int}.issuperset(map(type, values)) and isfinite(hypot(*values))
    except OverflowError:
        return False
