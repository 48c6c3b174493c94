"""The Parquet type in which an untouched CSV column loses nothing.

Many columns are judged and converted as one long array, so that width costs nothing by itself.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featscale.arrays import Mask
from featscale.tables.arrow import from_numbers, take, to_mask, view
from featscale.tables.numbers import matches, plain_numerals, read_numbers
from featscale.values.keys import Spellings, canonical
from featscale.values.numbers import DOUBTFUL, OTHER_MARK, Notation, one_of

# What a cell shows, as bits. A column has the bits of all its cells.
type Traits = NDArray[np.int64]
_NO_INTEGER, _NO_FLOAT, _NO_BOOLEAN = 1, 2, 4
# For each decimal mark: a cell such as 1,234 that needs a proof, and one such as 0.5 that gives it.
_DOUBTED_AND_PROVED = {".": (8, 16), ",": (32, 64)}
# A last decimal that is 0. The bits above it stand for the number of decimals.
_PADDED = 128
_TEXT = _NO_INTEGER | _NO_FLOAT | _NO_BOOLEAN

# Phone numbers, codes such as 007 and 12E3, and more digits or less size than a float64 holds.
_LOSSY = (
    r"^(\+|-?0\d|\d+[eE]\d+$|-?[0.,]*[1-9]([.,]?\d){16,}[.,]?[1-9])"
    r"|[eE]-([3-9]\d\d|[1-9]\d{3,})$"
)
_SHAPES = bytes.maketrans(b"23456789", b"1" * 8)
_GLANCE_ROWS = 4
_MOST_SPELLINGS = 1000
_PLAIN_KEY = re.compile(r"-?\d+|true|false|")


def find_types(
    names: Sequence[str], keys: dict[str, Spellings], each: Callable[..., Iterator[Any]]
) -> dict[str, Any]:
    """`keys` are the trained ones, and `each` makes a pass."""
    if not names:
        return {}
    found = each(partial(_column_traits, names), names)
    columns = reduce(np.bitwise_or, found, np.zeros(len(names), np.int64)).tolist()
    types = {name: _best(traits) for name, traits in zip(names, columns, strict=True)}
    uneven = [
        name
        for name, traits in zip(names, columns, strict=True)
        if types[name] == pa.float64() and traits & _PADDED and (traits // _PADDED).bit_count() > 2
    ]
    # As a number, the key 1.50 would become 1.5 and NA would become null.
    coded = [name for name, key in keys.items() if not all(map(_PLAIN_KEY.fullmatch, key.known))]
    return types | {
        name: pa.string() for name in (*_merging(uneven, each), *coded) if name in types
    }


def _best(traits: int) -> Any:
    if any(
        traits & doubted and not traits & proved for doubted, proved in _DOUBTED_AND_PROVED.values()
    ):
        traits |= _NO_FLOAT
    choices = (_NO_INTEGER, pa.int64()), (_NO_FLOAT, pa.float64()), (_NO_BOOLEAN, pa.bool_())
    return next((kind for bar, kind in choices if traits and not traits & bar), pa.string())


def _present(text: Any, notation: Notation) -> Any:
    """Trimmed cells, with null for the missing ones."""
    import pyarrow.compute as pc

    text = pc.utf8_trim_whitespace(text)
    # A number such as --na -999 can be kept, so it is.
    return pc.if_else(pc.is_in(text, pa.array(notation.markers, text.type)), None, text)


def _untouched(notation: Notation) -> Notation:
    """Such a column may group its digits even if the scaled ones do not, given its own proof."""
    return Notation(notation.decimal, notation.thousands or OTHER_MARK[notation.decimal])


def _column_traits(names: Sequence[str], block: Any) -> Traits:
    cells, notation = block.cells(), block.file.notation
    # A folder's key may be a column of only some files too. It then stays text.
    traits = np.array([_TEXT * (name not in block.file.index) for name in names], np.int64)
    # A few rows rule out most columns of text.
    for some in (cells.top(_GLANCE_ROWS), cells):
        if len(open_ := np.flatnonzero(traits & _TEXT != _TEXT)) and some.rows:
            strips = some.in_strips([names[column] for column in open_.tolist()])
            by_cell = (_by_shape(text, notation).reshape(-1, some.rows) for _, text in strips)
            traits[open_] = np.concatenate([np.bitwise_or.reduce(t, axis=1) for t in by_cell])
    return traits


def _by_shape(text: Any, notation: Notation) -> Traits:
    """Cells that differ only in their digits from 1 to 9 are judged once, unless size matters."""
    valid, offsets, data = text.buffers()
    buffers = [valid, offsets, pa.py_buffer(data.to_pybytes().translate(_SHAPES))]
    coded = pa.Array.from_buffers(text.type, len(text), buffers).dictionary_encode()
    shapes, codes = coded.dictionary, view(coded.indices)
    traits: Traits = _traits(shapes, notation)[codes]
    # A marker such as N5 has the shape of words that are not missing.
    worded = r"|\d" * any(re.search(r"\d", marker) for marker in notation.markers)
    if (exact := matches(shapes, r"(\d\D?){16}|[eE][+-]?\d{3}" + worded)).any():
        rows = np.flatnonzero(exact[codes])
        traits[rows] = _traits(take(text, rows), notation)
    return traits


def _traits(text: Any, notation: Notation) -> Traits:
    import pyarrow.compute as pc

    text = _present(text, notation)
    wary, stated = notation.wary, notation.stated and bool(notation.thousands)
    notation = _untouched(notation)
    x = read_numbers(text, notation)[0]
    plain = plain_numerals(text, notation)
    whole = matches(text, r"^(0|-?[1-9]\d*)$")
    inexact = whole & (np.abs(x) >= 2**53)
    whole[inexact] = [
        -(2**63) <= Decimal(cell) < 2**63 for cell in text.filter(inexact).to_pylist()
    ]
    lossy = ~np.isfinite(x) | inexact | matches(text, _LOSSY)
    doubtful, fraction = matches(text, DOUBTFUL), matches(plain, r"\.\d+$")
    places = view(pc.subtract(pc.binary_length(plain), pc.find_substring(plain, ".")))
    doubted, proved = _DOUBTED_AND_PROVED[notation.decimal]
    traits: Traits = (
        ~whole * _NO_INTEGER
        | (lossy | _rounds(plain, x, ~lossy)) * _NO_FLOAT
        | ~matches(text, "^(?i:true|false)$") * _NO_BOOLEAN
        | (doubtful & wary | matches(text, one_of(notation.thousands))) * doubted * (not stated)
        | (matches(text, one_of(notation.decimal)) & ~doubtful) * proved
        | matches(plain, r"\.\d+0$") * _PADDED
        | fraction * (_PADDED << places.clip(1, 50))
    )
    return traits * to_mask(text.is_valid())


def _rounds(plain: Any, x: Any, wanted: Mask) -> Mask:
    """Whether each float, printed to as many digits as its cell has, is other than that cell."""
    import pyarrow.compute as pc

    rounds = wanted & matches(plain, r"^-?[0.]*[1-9](\.?\d){15}")
    shortest = from_numbers(x[rounds]).cast(plain.type)
    rounds[rounds] = to_mask(pc.not_equal(plain.filter(rounds), shortest))
    written = (Decimal(cell).normalize() for cell in plain.filter(rounds).to_pylist())
    rounds[rounds] = [
        Decimal(f"{value:.{len(cell.as_tuple().digits) - 1}e}") != cell
        for cell, value in zip(written, x[rounds].tolist(), strict=True)
    ]
    return rounds


def _merging(names: Sequence[str], each: Callable[..., Iterator[Any]]) -> list[str]:
    """Those in which two spellings would become one float, as the versions 3.1 and 3.10 would."""
    spellings: list[set[str]] = [set() for _ in names]
    for found in each(partial(_fractions, names), names) if names else ():
        for known, more in zip(spellings, found, strict=True):
            known.update(more if len(known) <= _MOST_SPELLINGS else ())
    # With too many to compare, text is what is sure to lose nothing.
    return [
        name
        for name, known in zip(names, spellings, strict=True)
        if len(known) > _MOST_SPELLINGS
        or len(set(map(float, known))) < len(set(map(canonical, known)))
    ]


def _fractions(names: Sequence[str], block: Any) -> list[list[str]]:
    cells, notation = block.cells(), block.file.notation

    def distinct(name: str) -> list[str]:
        plain = _numerals(cells.stacked([name]).unique(), notation)
        fractions = plain.filter(matches(plain, r"\.\d+$"))
        found: list[str] = fractions[: 2 * _MOST_SPELLINGS].to_pylist()
        return found

    return list(map(distinct, names))


def _numerals(text: Any, notation: Notation) -> Any:
    return plain_numerals(_present(text, notation), _untouched(notation))


def convert(text: Any, kind: Any, notation: Notation) -> Any:
    import pyarrow.compute as pc

    if kind == pa.string():
        return pc.if_else(pc.equal(text, ""), None, text).cast(kind)
    return (_numerals if kind == pa.float64() else _present)(text, notation).cast(kind)
