"""A model bound to the columns of one input: ranges, groups and chains applied to its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from featscale.apply.ties import Ties
from featscale.arrays import Floats, Ints, Mask
from featscale.errors import CellError, FeatscaleError, quote
from featscale.model.batch import Batch
from featscale.model.chain import UNGROUPED, Chain
from featscale.model.model import Model, Origin
from featscale.options import Policy
from featscale.scan.cache import Cache, Parsed
from featscale.scan.notation import settle
from featscale.scan.reader import Reader
from featscale.scan.scan import Scan
from featscale.tables.blocks import repeated_column
from featscale.tables.cells import Cells
from featscale.tables.keys import Keys
from featscale.tables.where import Where
from featscale.values.keys import Key, key_of
from featscale.values.marks import Marks
from featscale.values.numbers import MISSING, Notation
from featscale.values.precision import ROUNDING, same_value


@dataclass
class Tally:
    """What has happened to some rows."""

    rows: int = 0
    dropped: int = 0
    unseen: int = 0
    # Per column, the values outside the training range.
    outside: Ints = field(default_factory=lambda: np.zeros(1, np.intp))

    def __add__(self, other: Tally) -> Tally:
        counts = (self.rows + other.rows, self.dropped + other.dropped, self.unseen + other.unseen)
        return Tally(*counts, self.outside + other.outside)


@dataclass(frozen=True, eq=False)
class Binding:
    """The input's column `reader.columns[i]` is scaled as the fitted one `fitted[i]`."""

    model: Model
    reader: Reader
    fitted: tuple[str, ...]
    policy: Policy
    inverse: bool = False
    # Whether every row that it will get was trained on, and so lies within the training extremes.
    own_rows: bool = False

    @cached_property
    def origin(self) -> Origin:
        """`--na` and units describe raw data. Once scaled, the 0 of `--na 0` is a number."""
        origin = self.model.origin
        if not self.inverse:
            pairs = zip(self.reader.columns, self.fitted, strict=True)
            return replace(
                origin, units={n: origin.units[f] for n, f in pairs if f in origin.units}
            )
        ungrouped = origin.marks and Marks(origin.marks.decimal)  # As scaled values are written.
        return replace(origin, na=(), sentinels=(), marks=ungrouped, units={})

    @cached_property
    def positions(self) -> Ints:
        return self.model.positions(self.fitted)

    @cached_property
    def _chains(self) -> list[tuple[Ints, Chain]]:
        """Each chain that is needed, with the columns of a batch that it takes."""
        chains, start = [], 0
        for chain in self.model.chains:
            own = self.positions - start
            columns = np.flatnonzero((own >= 0) & (own < len(chain.columns)))
            if chain.by_row:  # A sum must not depend on the order of the file's columns.
                columns = columns[np.argsort(own[columns])]
            if len(columns):
                chains.append((columns, chain.take(own[columns])))
            start += len(chain.columns)
        return chains

    @cached_property
    def was_single(self) -> Mask:
        return np.array([self.model.was_single[name] for name in self.fitted], np.bool_)

    @cached_property
    def _ties(self) -> list[tuple[int, Ties]]:
        return [
            (column, ties)
            for columns, chain in self._chains
            if not self.inverse and chain.jumps
            for i, column in enumerate(columns.tolist())
            if (ties := Ties.of(chain, i, self.model.was_single[chain.columns[i]]))
        ]

    @cached_property
    def _range(self) -> Floats:
        """The lower and the upper ends, each as columns × groups."""
        ends = np.stack([self.model.grouping.min, self.model.grouping.max])[:, self.positions]
        for columns, chain in self._chains:
            if (stated := _stated_range(chain, ends[:, columns])) is not None:
                ends[:, columns] = stated
        return np.where(np.isnan(ends), np.array([[[-np.inf]], [[np.inf]]]), ends)

    @cached_property
    def _target(self) -> Ints:
        """Where it is among the columns, if at all. `--out-of-range` leaves it alone."""
        return np.flatnonzero([name == self.model.target for name in self.fitted])

    @cached_property
    def _tests_range(self) -> bool:
        stated = any(step.limits() for _, chain in self._chains for step in chain.steps)
        return not self.inverse and (stated or not self.own_rows)

    @property
    def is_separable(self) -> bool:
        """Whether each column can be scaled without a look at any other."""
        return not self.reader.by and not any(chain.by_row for _, chain in self._chains)

    @cached_property
    def _narrowed(self) -> dict[tuple[int, int], Binding]:
        return {(0, len(self.fitted)): self}

    def narrowed(self, columns: slice) -> Binding:
        """For only some of its columns."""
        if (key := columns.indices(len(self.fitted))[:2]) not in self._narrowed:
            reader = replace(self.reader, columns=self.reader.columns[columns], cache=None)
            self._narrowed[key] = replace(self, reader=reader, fitted=self.fitted[columns])
        return self._narrowed[key]

    def only(self, where: Where | None) -> Binding:
        """For a report on some of the rows."""
        return replace(self, reader=replace(self.reader, where=where))

    def prepare(self, scan: Scan) -> None:
        """Refuse columns that have the right name but cannot be used, and settle the notation."""
        first, columns = scan.source.files[0], self.reader.columns
        for name in self.reader.names:
            if name in first.repeated:
                raise repeated_column(scan.source.location.name, first.repeated[name])
        if keys := sorted(set(columns).difference(first.names)):
            raise FeatscaleError(
                f"{quote(keys[0])} is a partition key here, which cannot be scaled"
            )
        if note := settle(scan.source, columns, set(columns), self.reader, self.origin).note:
            scan.listener.note(note)

    def after_fit(self, scan: Scan, cache: Cache | None) -> Binding:
        """`prepare`, for the source that the model was just fitted on."""
        before = [file.notation for file in scan.source.files]
        every_row = not (self.model.origin.where or self.model.origin.weight)
        if not (every_row and all(notation.settled for notation in before)):
            self.prepare(scan)
        # Rows that training left out can settle a notation that it left open.
        after = (file.notation for file in scan.source.files)
        if not all(map(Notation.reads_like, before, after, strict=True)):
            return self
        return replace(self, reader=replace(self.reader, cache=cache), own_rows=every_row)

    def batch(self, x: Floats, keys: Keys | None) -> Batch:
        """The values with each row's group."""
        if keys is None:
            return Batch.of(x)
        group = keys.groups(self.model.grouping.index)
        unseen = np.flatnonzero(group == 0)
        if len(unseen) and self.policy.unseen == "error":
            # A row with neither a key nor a value needs no parameters.
            spelt = keys.spelt()
            keyed = np.array([any(key_of(key)) for key in spelt])[keys.codes[unseen]]
            for row in unseen[keyed | ~np.isnan(x[:, unseen]).all(axis=0)].tolist():
                column = int((~np.isnan(x[:, row])).argmax())
                raise CellError(column, row, *self._unseen(key_of(spelt[keys.codes[row]])))
        return Batch.of(x, group)

    def _unseen(self, key: Key) -> tuple[str, str]:
        """The problem with a row of this group, and the way out."""
        parts = list(zip(self.model.by, key, self.model.grouping.index.columns, strict=True))
        named = ", ".join(f"{name} = {quote(value)}" for name, value, _ in parts)
        hint = "Pass --unseen global to scale such rows by the ungrouped fit."
        markers = (m for _, value, own in parts if not value for m in MISSING if m in own.known)
        if marker := max(markers, default=""):
            hint += f"\nTraining had {quote(marker)}, which pandas reads as an empty cell."
        return f"is in a group that training lacked: {named}", hint

    def range(self, batch: Batch) -> Floats:
        """The two ends for each cell, in a shape that broadcasts over columns × rows."""
        return self._range if batch.group is None else self._range.take(batch.group, axis=2)

    def beyond(self, batch: Batch) -> Mask:
        """Which cells are outside the training range."""
        return self.outside(batch.x, self.range(batch))

    def outside(self, x: Floats, ends: Floats) -> Mask:
        """A copy of one of the two `ends` in the other precision is inside."""
        beyond: Mask = x < ends[0]
        beyond |= x > ends[1]
        if beyond.any():
            cells = np.divmod(np.flatnonzero(beyond), x.shape[1])
            nearest = np.clip(x[cells], *(np.broadcast_to(end, x.shape)[cells] for end in ends))
            beyond[cells] = ~same_value(x[cells], nearest, self.was_single[cells[0]])
        return beyond

    def admit(self, batch: Batch) -> tuple[Batch, Ints]:
        """Follow `--out-of-range`. Also returns how many values of each column were outside."""
        policy, outside = self.policy.out_of_range, np.zeros(len(batch.x), np.intp)
        if self._tests_range and (beyond := self.beyond(batch)).any():
            beyond[self._target] = False
            outside = np.count_nonzero(beyond, axis=1)
            if policy == "error":
                hint = "--out-of-range keep, clip or drop lets the run go on."
                batch.refuse(beyond, "is outside the training range", hint)
            if policy == "drop":
                batch = batch.take(np.flatnonzero(~beyond.any(axis=0)))
        if policy == "clip":
            clipped = np.clip(batch.x, *self.range(batch))
            clipped[self._target] = batch.x[self._target]
            batch = batch.holding(clipped)
        return batch, outside

    def scale(self, batch: Batch) -> Floats:
        """A batch without groups gets the ungrouped fit."""
        if batch.group is None and self.model.by:
            batch = replace(batch, group=UNGROUPED)
        run = Chain.invert if self.inverse else Chain.apply
        (_, first), *others = self._chains
        if others or first.by_row:
            y = np.empty(batch.x.shape)
            for columns, chain in self._chains:
                y[columns] = run(chain, batch.select(columns))
        else:
            y = run(first, batch)
        for column, ties in self._ties:
            ties.correct(batch.x[column], batch.group, y[column])
        return y

    def scale_block(self, parsed: Parsed, cells: Cells) -> tuple[Batch, Tally]:
        """The results for the rows that are kept. It raises a `CellError` for the block's cell."""
        whole = self.batch(parsed.x, parsed.keys)
        batch, outside = self.admit(whole)
        if cells.padding:
            y = np.full(batch.x.shape, np.nan)
            filled = len(batch.rows) - cells.padding
            y[:, :filled] = self.scale(batch.take(np.arange(filled)))
        else:
            y = self.scale(batch)
        rows = len(batch.rows)
        real = whole.group[: cells.rows - cells.padding] if whole.group is not None else [1]
        unseen = len(real) - int(np.count_nonzero(real))
        return batch.holding(y), Tally(rows, cells.rows - rows, unseen, outside)


def _stated_range(chain: Chain, trained: Floats) -> Floats | None:
    """The inputs that reach the limits of a step such as `bounds`; NaN where none does."""
    for position, step in enumerate(chain.steps):
        if step.by_row:
            break
        if limits := step.limits():
            ends = [np.full(trained.shape[1:], limit) for limit in limits]
            with np.errstate(all="ignore"):
                for earlier in reversed(chain.steps[:position]):
                    ends = list(map(earlier.invert, ends))
            # On its way back through those steps, a limit can miss a training extreme by rounding.
            same = np.abs(ends - trained) <= ROUNDING * np.abs(trained).max(axis=0)
            return np.where(same & (position > 0), trained, ends)
    return None
