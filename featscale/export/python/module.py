"""The whole module: its two functions, the steps, the code that reads a row, and the settings."""

from collections import Counter
from collections.abc import Iterable, Sequence

from featscale.apply.match import bind_pairs
from featscale.export.expression import Expr
from featscale.export.python.bundle import bundle
from featscale.export.python.writer import RULES, Function, stand_in
from featscale.export.trace import Tracer
from featscale.model.chain import Chain
from featscale.model.model import Model
from featscale.options import Policy, Unseen
from featscale.steps.base import Step
from featscale.values.numbers import twins

_CARRIED = ["featscale.export.python.arithmetic", "featscale.export.python.runtime"]

_HEAD = '''\
"""A fitted scaler, written by featscale export. It needs Python 3.14 or later and nothing else.

First come the steps with their parameters, then the code that reads a row, then the settings.
"""'''

_TRANSFORM = '''\
def transform(row: dict) -> dict:
    """A copy of the row with its columns scaled, and None for a missing value.

    It raises ValueError for a row that cannot be scaled.
    """
    return TRANSFORM.run(row)'''

_INVERSE = '''\
def inverse(row: dict) -> dict:
    """A copy of the row, with those of the scaled columns that it has mapped back."""
    return INVERSE.run(row)'''


def module(
    model: Model, forward: Sequence[Chain], backward: Sequence[Chain], unseen: Unseen
) -> str:
    """`forward` has the chains for `transform`, and `backward` those for `inverse`."""
    steps, top = _Steps(model), [_TRANSFORM]
    settings = [f"TRAINED = {_listed(map(repr, model.origin.columns))}"]
    if model.by:
        settings.append(_groups(model, unseen))
    settings.append(_route(model, [steps.chain(chain, False) for chain in forward], False))
    if any(chain.invertible for chain in backward):
        top.append(_INVERSE)
        settings.append(_route(model, [steps.chain(chain, True) for chain in backward], True))
    top += steps.functions
    imports, carried = bundle("\n".join([*top, *settings]), _CARRIED)
    return "\n\n\n".join([f"{_HEAD}\n\n{imports}", *top, carried, "\n\n".join(settings)]) + "\n"


class _Steps:
    def __init__(self, model: Model) -> None:
        self.functions: list[str] = []
        self._model = model
        self._serials: Counter[str] = Counter()

    def chain(self, chain: Chain, inverse: bool) -> str:
        """Write the chain's functions, and return the entry that lists them."""
        columns = _listed(map(repr, chain.columns), 2)
        if inverse and not chain.invertible:
            return f"Chain({columns}, None)"
        tracer, names, exact = Tracer("Python", RULES, inverse), [], True
        for call, step in tracer.steps(chain):
            x = stand_in("x")
            x.exact = exact
            (y,) = tracer.step(chain, call, step, [x])
            exact = y.exact
            name = f"{'invert' if inverse else 'apply'}_{call.name}"
            about = f"{'Undo the' if inverse else 'The'} step {call}."
            names.append(self._write(name, about, chain, y, step))
        entry = f"Chain({columns}, [{', '.join(names)}]{', by_row=True' * chain.by_row}"
        y = stand_in("y")
        if (corrected := tracer.on_ties(self._model, chain, stand_in("x"), y)) is not y:
            about = "Give a tied training value its rank, in float32 and float64 alike."
            entry += f", ties={self._write('keep_ties', about, chain, corrected, Step())}"
        return entry + ")"

    def _write(self, name: str, about: str, chain: Chain, result: Expr, step: Step) -> str:
        self._serials[name] += 1
        name += f"_{self._serials[name]}" * (self._serials[name] > 1)
        labels = {id(values): label for label, values in step.tables.items()}
        function = Function(name, chain.columns, self._model.grouping.index.count, labels)
        self.functions.append(function.write(result, about))
        return name


def _listed(items: Iterable[str], depth: int = 0, brackets: str = "[]") -> str:
    """On one line if it is short, and otherwise with a line for each item."""
    items, margin = list(items), "    " * depth
    inside = ", ".join(items)
    if len(inside) > 60:
        inside = "".join(f"\n{margin}    {item}," for item in items) + f"\n{margin}"
    return brackets[0] + inside + brackets[1]


def _groups(model: Model, unseen: Unseen) -> str:
    index = model.grouping.index
    numbers = (f"{tuple(key)!r}: {number}" for number, key in enumerate(index.keys, 1))
    spellings = []
    for position, (name, known) in enumerate(zip(model.by, index.columns, strict=True)):
        meanings = (f"{meant!r}: {key!r}" for meant, key in known.by_meaning.items())
        spellings.append(
            f"{name!r}: KnownKeys({{key[{position}] for key in GROUP_NUMBERS}}, {known.typed}, "
            f"by_meaning={_listed(meanings, 2, '{}')})"
        )
    settings = ["GROUP_NUMBERS", _listed(spellings, 1, "{}"), f"allows_unseen={unseen == 'global'}"]
    table = f"GROUP_NUMBERS = {_listed(numbers, 0, '{}')}"
    return f"{table}\n\nGROUPS = Groups{_listed(settings, 0, '()')}"


def _route(model: Model, chains: Sequence[str], inverse: bool) -> str:
    names, pairs = model.trained, {n: n for n in model.columns}
    origin = bind_pairs(model, names, pairs, Policy(), inverse).origin
    marks, same_separator = origin.marks_for("")
    reading = [
        f"Notation(na={origin.na!r}, sentinels={origin.sentinels!r}, units={origin.units!r})",
        f"marks={marks!r}",
        f"same_separator={same_separator}",
        f"blanks=frozenset({[twin for number in origin.sentinels for twin in twins(number)]})",
        f"booleans={origin.booleans!r}",
    ]
    settings = [
        f"chains={_listed(chains, 1)}",
        f"is_inverse={inverse}",
        f"reading=Reading{_listed(reading, 1, '()')}",
        "trained=TRAINED",
        f"no_header={origin.no_header}",
        f"target={model.target!r}",
        *([f"by={model.by!r}", "group_of=GROUPS.group_of"] if model.by else []),
    ]
    return f"{'INVERSE' if inverse else 'TRANSFORM'} = Route{_listed(settings, 0, '()')}"
