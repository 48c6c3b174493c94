"""The Parquet type in which an untouched CSV column loses nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from featscale.tables.arrow import from_numbers, to_mask
from featscale.tables.numbers import matches, plain_numerals, read_numbers
from featscale.values.keys import Spellings, canonical
from featscale.values.numbers import DOUBTFUL, OTHER_MARK, Notation, one_of

# In order of preference.
TYPES = {"int64": pa.int64(), "float64": pa.float64(), "bool": pa.bool_()}
# Phone numbers, codes such as 007 and 12E3, and more digits or less size than a float64 holds.
_LOSSY = (
    r"^(\+|-?0\d|\d+[eE]\d+$|-?\d{16,}$|-?[0.,]*[1-9]([.,]?\d){16,}[.,]?[1-9])"
    r"|[eE]-([3-9]\d\d|[1-9]\d{3,})$"
)
_MOST_SPELLINGS = 1000
_PLAIN_KEY = re.compile(r"-?\d+|true|false|")


@dataclass(frozen=True)
class Fitting:
    """What is known of a column from some of its cells. The defaults describe no cell at all."""

    types: frozenset[str] | None = None
    # Whether it has a cell such as 1,234 that needs a proof, and one such as 0.5 that gives it.
    doubted: bool = False
    proved: bool = False
    # The rest tells whether two spellings would become one float, as the versions 3.1 and 3.10.
    padded: bool = False
    places: frozenset[int] = frozenset()
    spellings: frozenset[str] | None = field(default_factory=frozenset)

    def __add__(self, other: "Fitting") -> "Fitting":
        if self.types is None or other.types is None:
            return other if self.types is None else self
        spellings = None
        if self.spellings is not None and other.spellings is not None:
            spellings = self.spellings | other.spellings
        return Fitting(
            self.types & other.types,
            self.doubted or other.doubted,
            self.proved or other.proved,
            self.padded or other.padded,
            self.places | other.places,
            spellings if spellings is None or len(spellings) <= _MOST_SPELLINGS else None,
        )

    @property
    def best(self) -> Any:
        types = set(self.types or ())
        if self._merges() or (self.doubted and not self.proved):
            types.discard("float64")
        return next((kind for name, kind in TYPES.items() if name in types), pa.string())

    def _merges(self) -> bool:
        if not self.padded or len(self.places) < 2:
            return False
        if self.spellings is None:
            return True  # With too many to compare, text is what is sure to lose nothing.
        return len(set(map(float, self.spellings))) < len(set(map(canonical, self.spellings)))


TEXT = Fitting(frozenset())


def _present(text: Any, notation: Notation) -> Any:
    """Trimmed cells, with null for the missing ones."""
    import pyarrow.compute as pc

    text = pc.utf8_trim_whitespace(text)
    # A number such as --na -999 can be kept, so it is.
    return pc.if_else(pc.is_in(text, pa.array(notation.markers, text.type)), None, text)


def _untouched(notation: Notation) -> Notation:
    """Such a column may group its digits even if the scaled ones do not, given its own proof."""
    return Notation(notation.decimal, notation.thousands or OTHER_MARK[notation.decimal])


def find_types(
    names: Sequence[str], keys: dict[str, Spellings], each: Callable[..., Iterator[Any]]
) -> dict[str, Any]:
    found = [Fitting()] * len(names)
    for more in each(partial(_fittings, names), names) if names else ():
        found = list(map(Fitting.__add__, found, more))
    # As a number, the key 1.50 would become 1.5 and NA would become null.
    coded = {
        name for name, values in keys.items() if not all(map(_PLAIN_KEY.fullmatch, values.known))
    }
    return {
        n: (TEXT if n in coded else fitting).best for n, fitting in zip(names, found, strict=True)
    }


def _fittings(names: Sequence[str], block: Any) -> list[Fitting]:
    cells, notation = block.cells(), block.file.notation
    return [_fitting(_present(cells.exact(name), notation).drop_null(), notation) for name in names]


def _fitting(text: Any, notation: Notation) -> Fitting:
    import pyarrow.compute as pc

    if not len(text):
        return Fitting()
    if text[0].as_py().lower() in ("true", "false"):
        return Fitting(frozenset(["bool"])) if matches(text, "^(?i:true|false)$").all() else TEXT
    wary, stated, notation = notation.wary, notation.stated, _untouched(notation)
    if not matches(text[:1], notation.pattern).all():
        return TEXT
    if matches(text, r"^(0|-?[1-9]\d*)$").all():
        try:
            extremes = np.abs(text.cast(pa.int64()).to_numpy().astype(np.float64))
        except pa.ArrowInvalid:
            return TEXT
        return Fitting(frozenset(["int64", "float64"] if extremes.max() < 2**53 else ["int64"]))
    text = text.unique()
    x, rejected = read_numbers(text, notation)
    if rejected.any() or not np.isfinite(x).all() or matches(text, _LOSSY).any():
        return TEXT
    plain = plain_numerals(text, notation)
    if not _reads_back(plain, x):
        return TEXT
    doubtful = matches(text, DOUBTFUL)
    fractions = plain.filter(matches(plain, r"\.\d+$"))
    places = pc.subtract(pc.binary_length(fractions), pc.find_substring(fractions, "."))
    return Fitting(
        frozenset(["float64"]),
        doubted=not stated
        and bool((doubtful & wary | matches(text, one_of(notation.thousands))).any()),
        proved=bool((matches(text, one_of(notation.decimal)) & ~doubtful).any()),
        padded=bool(matches(fractions, r"\.\d+0$").any()),
        places=frozenset(places.unique().to_pylist()),
        spellings=frozenset(fractions.to_pylist()) if len(fractions) <= _MOST_SPELLINGS else None,
    )


def _reads_back(plain: Any, x: Any) -> bool:
    """Whether each float, printed to as many digits as its cell has, is that cell."""
    import pyarrow.compute as pc

    long = matches(plain, r"^-?[0.]*[1-9](\.?\d){15}")
    plain, x = plain.filter(long), x[long]
    differs = to_mask(pc.not_equal(plain, from_numbers(x).cast(plain.type)))
    for cell, value in zip(plain.filter(differs).to_pylist(), x[differs].tolist(), strict=True):
        written = Decimal(cell).normalize()
        if Decimal(f"{value:.{len(written.as_tuple().digits) - 1}e}") != written:
            return False
    return True


def convert(text: Any, kind: Any, notation: Notation) -> Any:
    import pyarrow.compute as pc

    if kind == pa.string():
        return pc.if_else(pc.equal(text, ""), None, text).cast(kind)
    if kind == pa.float64():
        return from_numbers(read_numbers(text, _untouched(notation))[0])
    return _present(text, notation).cast(kind)
