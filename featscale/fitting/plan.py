"""What a recipe asks of each column, as far as names alone can tell."""

from dataclasses import dataclass

from featscale.errors import UsageError, quote
from featscale.options import Recipe
from featscale.steps.syntax import Call, parse_chain
from featscale.steps.table import AUTO, NONE
from featscale.tables.keys import Where
from featscale.tables.source import Source


@dataclass(frozen=True)
class Choice:
    """The value of `-m` or of one `-s`."""

    # Empty for `auto`.
    calls: tuple[Call, ...]
    # Columns with equal choices share a chain. Each row norm is over its own option's columns.
    option: int = 0

    @property
    def by_row(self) -> bool:
        return any(call.kind.by_row for call in self.calls)


def parse_choices(recipe: Recipe) -> tuple[Choice | None, list[tuple[str, Choice | None]]]:
    """`-m`, and each `-s` with its columns. None means `none`. It needs no data."""
    scales = []
    for option, text in enumerate(recipe.scale, 1):
        columns, equals, chain = text.rpartition("=")
        if not equals:
            raise UsageError(f"-s takes COLS=CHAIN, not {quote(text)}", "For example: -s price=log")
        scales.append((columns, _choice(chain, option)))
    return _choice(recipe.method, 0), scales


def _choice(text: str, option: int) -> Choice | None:
    word = text.strip().lower()
    if word == NONE:
        return None
    choice = Choice(() if word == AUTO else parse_chain(text))
    return Choice(choice.calls, option) if choice.by_row else choice


@dataclass(frozen=True)
class Plan:
    target: str | None
    by: tuple[str, ...]
    where: Where | None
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
        simple = all(len(c.calls) == 1 and not c.calls[0].kind.rereads for c in choices)
        return bool(self.by or self.where or not simple)


def make_plan(recipe: Recipe, source: Source) -> Plan:
    names = source.names
    default, scales = parse_choices(recipe)
    target = None if recipe.target is None else names.one(recipe.target)
    by = tuple(names.select(recipe.by))
    where = Where.parse(recipe.where, names) if recipe.where else None
    if target in by:
        raise UsageError(
            f"the target {quote(target)} cannot be in --by",
            "Scaling by the label would leak it into the features.",
        )
    reserved = dict.fromkeys(where.columns if where else (), "used by --where")
    reserved |= dict.fromkeys(by, "used by --by")
    reserved |= {} if target is None else {target: "the target"}
    excluded = names.select(recipe.exclude)
    for name, header in source.files[0].repeated.items():
        if header in excluded:
            excluded.setdefault(name, False)

    def pick(lists: list[str]) -> list[str]:
        """Globs and ranges pass over the columns that have another role."""
        picked = []
        for name, outright in names.select(lists).items():
            if outright and excluded.get(name):
                raise UsageError(f"column {quote(name)} is both excluded and named for scaling")
            if name not in excluded and (outright or name not in reserved):
                picked.append(name)
        return picked

    choices: dict[str, Choice | None] = {}
    for columns, choice in scales:
        for name in pick([columns]):
            if name in choices:
                raise UsageError(f"column {quote(name)} is named by -s twice")
            if name == target and choice and choice.by_row:
                raise UsageError(
                    f"the target {quote(name)} cannot be in a row norm",
                    "The norm would leak it into the features.",
                )
            choices[name] = choice
    for name in pick(list(recipe.columns)):
        if name == target and name not in choices:
            raise UsageError(f"-c names the target {quote(name)}", f"To scale it: -s {name}=CHAIN")
        choices.setdefault(name, default)

    named, automatic, left = {}, [], {}
    stored = set(source.files[0].names)
    for name in names.names:
        if choice := choices.get(name):
            if name not in stored:
                raise UsageError(f"{quote(name)} is a partition key, which cannot be scaled")
            named[name] = choice
        elif name in excluded or name in choices:
            left[name] = "excluded"
        elif name in reserved:
            left[name] = reserved[name]
        elif recipe.columns or default is None:
            left[name] = "not named"
        elif name in source.passed_over:
            left[name] = source.passed_over[name].value
        else:
            automatic.append(name)
    return Plan(target, by, where, named, automatic, default, left)
