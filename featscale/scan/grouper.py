"""The group of each row, kept between passes."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from featscale.arrays import Ints
from featscale.tables.blocks import Span
from featscale.tables.keys import Keys
from featscale.values.keys import KeyIndex


@dataclass(frozen=True)
class Grouper:
    """Finds the groups of a block's rows. Among many keys that is slow, so the answer is kept."""

    index: KeyIndex
    # How the paths of its files begin. None if nothing is kept.
    stem: str | None

    def groups(self, span: Span, keys: Keys) -> Ints:
        if self.stem is None:
            return keys.groups(self.index)
        path = f"{self.stem}-{span.stem}"
        with suppress(OSError):
            # A file that is still being written is short.
            if len(kept := np.fromfile(path, np.intp)) == len(keys.codes):
                return kept
        groups = keys.groups(self.index)
        with suppress(OSError), open(path, "xb") as stream:
            stream.write(groups.data)
        return groups
