"""Blocks as the first pass parsed them, so that text is parsed once."""

import os
import pickle
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from featscale.arrays import Floats, Mask, adjacent_runs
from featscale.tables.blocks import Span
from featscale.tables.keys import Keys
from featscale.tables.where import Seen


class Chosen(NamedTuple):
    """A block's training rows."""

    # None unless `--where`, a weight or empty rows below the table can leave some out.
    kept: Mask | None
    seen: Seen
    weights: Floats | None


@dataclass(frozen=True)
class Parsed:
    x: Floats
    keys: Keys | None
    chosen: Chosen
    outline: Any = None


@dataclass(frozen=True)
class Cache:
    """A miss only means parsing again."""

    columns: tuple[str, ...]
    # Where they are kept; None means in memory, for small inputs.
    folder: str | None
    # Set for the last pass, which deletes as it reads, so that the output can take the room.
    drain: bool = False
    _memory: dict[Span, tuple[Parsed, Mask]] = field(default_factory=dict)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.columns)}

    def _path(self, span: Span) -> str:
        return os.path.join(self.folder or "", f"block-{span.stem}")

    def store(self, span: Span, parsed: Parsed, clean: Mask) -> None:
        """`clean` marks the columns that hold only finite numbers and missing values."""
        if self.folder is None:
            self._memory[span] = parsed, clean
            return
        columns = np.flatnonzero(clean)
        header = replace(parsed, x=np.empty((0, parsed.x.shape[1])), outline=None), clean
        try:
            with open(self._path(span), "wb") as stream:
                pickle.dump(header, stream, 5)
                for first, stop in zip(*adjacent_runs(columns), strict=True):
                    stream.write(parsed.x[columns[first] : columns[stop - 1] + 1].data)
                # Last, because it is large and only the pass that writes has a use for it.
                pickle.dump(parsed.outline, stream, 5)
        except OSError:
            with suppress(OSError):
                os.remove(self._path(span))

    def load(self, span: Span, names: Sequence[str], outlined: bool = False) -> Parsed | None:
        wanted = np.array([self._index[name] for name in names], np.intp)
        if self.folder is None:
            if span not in self._memory:
                return None
            parsed, clean = self._memory[span]
            return replace(parsed, x=parsed.x[wanted]) if clean[wanted].all() else None
        with suppress(OSError), open(self._path(span), "rb") as stream:
            header: tuple[Parsed, Mask] = pickle.load(stream)
            parsed, clean = header
            if self.drain and os.name == "posix":
                os.remove(stream.name)
            if clean[wanted].all():
                x, base = np.empty((len(wanted), parsed.x.shape[1])), stream.tell()
                stored, size = (np.cumsum(clean) - 1)[wanted], x.shape[1] * x.itemsize
                for first, stop in zip(*adjacent_runs(stored), strict=True):
                    stream.seek(base + int(stored[first]) * size)
                    if stream.readinto(x[first:stop].data) < x[first:stop].nbytes:
                        return None
                stream.seek(base + int(clean.sum()) * size)
                return replace(parsed, x=x, outline=pickle.load(stream) if outlined else None)
        return None
