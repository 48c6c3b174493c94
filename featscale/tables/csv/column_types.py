"""The Parquet type in which an untouched CSV column loses nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from featscale.tables.arrays import from_numbers
from featscale.tables.blocks import Block
from featscale.tables.numbers import Notation, matches, read_numbers

# In order of preference.
TYPES = {"int64": pa.int64(), "float64": pa.float64(), "bool": pa.bool_()}
# What is known of a column so far: the types that hold all its cells, or None before any cell.
Fitting = frozenset[str] | None


def _present(text: Any, notation: Notation) -> Any:
    """Trimmed cells, with null for the missing ones."""
    import pyarrow.compute as pc

    text = pc.utf8_trim_whitespace(text)
    # A number such as --na -999 can be kept, so it is.
    return pc.if_else(pc.is_in(text, pa.array(notation.markers, text.type)), None, text)


def fitting_types(names: Sequence[str], block: Block) -> list[Fitting]:
    cells, notation = block.cells(), block.file.notation
    return [_fitting(_present(cells.text(name), notation).drop_null(), notation) for name in names]


def _fitting(text: Any, notation: Notation) -> Fitting:
    if not len(text):
        return None
    if text[0].as_py().lower() in ("true", "false"):
        return frozenset(["bool"] if matches(text, "^(?i:true|false)$").all() else [])
    if not matches(text[:1], notation.pattern).all():
        return frozenset()
    if matches(text, r"^(0|-?[1-9]\d*)$").all():
        try:
            extremes = np.abs(text.cast(pa.int64()).to_numpy().astype(np.float64))
        except pa.ArrowInvalid:
            return frozenset()
        return frozenset(["int64", "float64"] if extremes.max() < 2**53 else ["int64"])
    x, rejected = read_numbers(text, replace(notation, na=()))
    # Codes, phone numbers and more digits than a float64 holds stay text.
    lossy = r"^(\+|-?0\d|-?\d{16,}$|-?[0.,]*[1-9]([.,]?\d){16,}[.,]?[1-9])"
    lossy += r"|[eE]-([3-9]\d\d|[1-9]\d{3,})$"
    exact = not rejected.any() and np.isfinite(x).all() and not matches(text, lossy).any()
    return frozenset(["float64"] if exact else [])


def merge_types(total: Fitting, block: Fitting) -> Fitting:
    return block if total is None else total if block is None else total & block


def best_type(fitting: Fitting) -> Any:
    return next((kind for name, kind in TYPES.items() if name in (fitting or ())), pa.string())


def convert(text: Any, kind: Any, notation: Notation) -> Any:
    import pyarrow.compute as pc

    if kind == pa.string():
        return pc.if_else(pc.equal(text, ""), None, text).cast(kind)
    if kind == pa.float64():
        return from_numbers(read_numbers(text, replace(notation, na=()))[0])
    return _present(text, notation).cast(kind)
