"""What a recipe asks of each column, as far as names alone can tell."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from featscale.errors import UsageError, listing, quote
from featscale.names import Names
from featscale.options import FromFile, Recipe
from featscale.scan.notation import weight_of, where_of
from featscale.steps.syntax import Call, parse_chain
from featscale.steps.table import AUTO, NONE
from featscale.tables.source import Source
from featscale.tables.where import Weight, Where


@dataclass(frozen=True)
class Choice:
    """The value of `-m` or of one `-s`. Columns with equal choices share a chain."""

    calls: tuple[Call, ...]
    # Whether `auto` follows them.
    auto: bool = False
    # A step that mixes a row's cells does so over its own option's columns.
    option: int = 0
    # Which `--shared` the column is in, counted from 1.
    pool: int = 0

    @property
    def by_row(self) -> bool:
        return any(call.kind.by_row for call in self.calls)

    def __str__(self) -> str:
        return "+".join([*map(str, self.calls), *[AUTO] * self.auto])


def parse_choices(recipe: Recipe) -> tuple[Choice | None, list[tuple[str, Choice | None]]]:
    """`-m`, and each `-s` with its columns. None means `none`. It needs no data."""
    scales = []
    for option, text in enumerate(recipe.scale, 1):
        columns, equals, chain = text.rpartition("=")
        if not equals:
            raise UsageError(f"-s takes COLS=CHAIN, not {quote(text)}", "For example: -s price=log")
        scales.append((columns, _choice(chain, option)))
        if not isinstance(text, FromFile):  # Which a typed -s may yet override.
            _check_weight(scales[-1][1], recipe)
    _check_weight(default := _choice(recipe.method, 0), recipe)
    return default, scales


def _choice(text: str, option: int) -> Choice | None:
    if (text := text.strip().lower()) == NONE:
        return None
    steps, auto = re.subn(rf"(^|\+)\s*{AUTO}$", "", text)
    choice = Choice(() if text == AUTO else parse_chain(steps), bool(auto))
    return replace(choice, option=option) if choice.by_row else choice


@dataclass(frozen=True)
class Plan:
    target: str | None
    by: tuple[str, ...]
    where: Where | None
    weight: Weight | None
    # The columns that options named, which must be scaled.
    named: dict[str, Choice]
    # The columns that get `default` if their values turn out to suit.
    automatic: list[str]
    default: Choice | None
    # The rest, with the reason.
    left: dict[str, str]

    @property
    def rereads(self) -> bool:
        """Whether the fit is likely to take more than the survey."""
        choices = {*self.named.values(), *filter(None, [self.default])}
        steps = [call.kind for choice in choices for call in choice.calls]
        simple = all(len(choice.calls) == 1 and not choice.auto for choice in choices)
        return bool(
            self.by or self.where or self.weight or not simple or any(s.rereads for s in steps)
        )


@dataclass(frozen=True)
class _Picker:
    names: Names
    excluded: dict[str, bool]
    # The columns that have another role, with the reason to leave them alone.
    reserved: dict[str, str]

    def __call__(self, *lists: str) -> dict[str, bool]:
        """Each column, and whether it is named outright. A glob passes over the reserved."""
        picked = {}
        for name, outright in self.names.select(lists).items():
            if outright and self.excluded.get(name):
                raise UsageError(f"column {quote(name)} is both excluded and named for scaling")
            if name not in self.excluded and (outright or name not in self.reserved):
                picked[name] = outright
        return picked


def make_plan(recipe: Recipe, source: Source) -> Plan:
    names = source.names
    default, scales = parse_choices(recipe)
    target, weight = (None if n is None else names.one(n) for n in (recipe.target, recipe.weight))
    by = tuple(names.select(recipe.by))
    where = where_of(recipe, source)
    if target in by:
        raise UsageError(
            f"the target {quote(target)} cannot be in --by",
            "Scaling by the label would leak it into the features.",
        )
    reserved = dict.fromkeys(where.columns if where else (), "used by --where")
    reserved |= dict.fromkeys(by, "used by --by")
    reserved |= {} if weight is None else {weight: "used by --weight"}
    reserved |= {} if target is None else {target: "the target"}
    excluded = _excluded(recipe, names)
    for name, header in source.files[0].repeated.items():
        if header in excluded:
            excluded.setdefault(name, False)
    pick = _Picker(names, excluded, reserved)

    choices: dict[str, Choice | None] = {}
    for from_file in (True, False):
        layer = (isinstance(text, FromFile) == from_file for text in recipe.scale)
        choices |= _scaled(list(compress(scales, layer)), pick, target)
    for name in pick(*recipe.columns):
        if name == target and name not in choices:
            hint = f"To scale it: -s {shlex.quote(name)}=CHAIN"
            raise UsageError(f"-c names the target {quote(name)}", hint)
        choices.setdefault(name, default)
    for pool, columns in enumerate(recipe.shared, 1):
        members = pick(columns)
        unnamed = {name: default for name in members if not recipe.columns and name != target}
        choices |= _pooled(pool, {name: choices.get(name, unnamed.get(name)) for name in members})

    named, automatic, left = {}, [], {}
    stored = set(source.files[0].names)
    for name in names.names:
        if choice := choices.get(name):
            if name not in stored or name == weight:
                role = "the weight" if name == weight else "a partition key"
                raise UsageError(f"{quote(name)} is {role}, which cannot be scaled")
            named[name] = choice
        elif name in pick.excluded or name in choices:
            left[name] = "excluded"
        elif name in reserved:
            left[name] = reserved[name]
        elif recipe.columns or default is None:
            left[name] = "not named"
        elif name in source.passed_over:
            left[name] = source.passed_over[name].value
        else:
            automatic.append(name)
    _check_widths(Counter([*named.values(), *[default] * len(automatic)]))
    for choice in dict.fromkeys(named.values()):
        _check_weight(choice, recipe)
    weights = None if weight is None else weight_of(weight, source, where)
    return Plan(target, by, where, weights, named, automatic, default, left)


def _excluded(recipe: Recipe, names: Names) -> dict[str, bool]:
    """Each column, and whether it is named outright. The command line beats a config file."""
    scales = (text.rpartition("=")[0] for text in _typed(recipe.scale))
    named = names.select([*_typed(recipe.columns), *_typed(recipe.shared), *scales])
    excluded = names.select(recipe.exclude)
    if _typed(recipe.exclude):  # Then only another typed option can contradict it.
        return {name: outright and name in named for name, outright in excluded.items()}
    return {name: outright for name, outright in excluded.items() if not named.get(name)}


def _typed(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if not isinstance(text, FromFile)]


def _scaled(
    scales: list[tuple[str, Choice | None]], pick: _Picker, target: str | None
) -> dict[str, Choice | None]:
    """What `-s` says. A column's own name overrides a glob or a range that also holds it."""
    picks = [(pick(columns), choice) for columns, choice in scales]
    exact = {name for picked, _ in picks for name, outright in picked.items() if outright}
    choices: dict[str, Choice | None] = {}
    for picked, choice in picks:
        for name in (name for name, outright in picked.items() if outright or name not in exact):
            if name in choices:
                hint = "" if name in exact else "Its own name in a further -s would settle it."
                raise UsageError(f"column {quote(name)} is named by -s twice", hint)
            if name == target and choice and choice.by_row:
                raise UsageError(
                    f"the target {quote(name)} cannot be in a row norm or in zca",
                    "That would leak it into the features.",
                )
            choices[name] = choice
    return choices


def _pooled(pool: int, members: dict[str, Choice | None]) -> dict[str, Choice | None]:
    if taken := [name for name, choice in members.items() if choice and choice.pool]:
        raise UsageError(f"column {quote(taken[0])} is in --shared twice")
    if len(members) < 2:
        raise UsageError(
            f"--shared needs at least two columns, and has {listing(list(members)) or 'none'}",
            "Name those of one pool together, as in --shared open,close.",
        )
    (first, choice), *others = members.items()
    for name, other in others:
        if other != choice or choice is None:
            raise UsageError(
                f"the columns of --shared need the same chain, but {quote(first)} has "
                f"{choice or NONE} and {quote(name)} has {other or NONE}"
            )
    assert choice is not None
    if mixing := [call.name for call in choice.calls if call.kind.by_row]:
        raise UsageError(f"{mixing[0]} already joins its columns, and cannot go with --shared")
    return dict.fromkeys(members, replace(choice, pool=pool))


def _check_weight(choice: Choice | None, recipe: Recipe) -> None:
    if choice is None or recipe.weight is None:
        return
    unweighted = [str(call) for call in choice.calls if not call.kind.takes_weights(*call.args)]
    if unweighted or choice.auto:
        raise UsageError(
            f"{[*unweighted, AUTO][0]} cannot be fitted with --weight",
            "Weights are for the steps that rest on the mean and σ: standard, divstd, tanh, "
            "logistic, fill:mean and zca.",
        )


def _check_widths(columns: Counter[Choice | None]) -> None:
    for choice, count in columns.items():
        for call in choice.calls if choice else ():
            if (most := call.kind.most_columns) and count > most:
                raise UsageError(
                    f"{call.name} would get up to {count:,} columns, and its limit is {most:,}",
                    "Name fewer with -c, or give sets of them a -s each.",
                )
