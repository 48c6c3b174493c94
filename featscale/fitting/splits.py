"""Telling training data from held-out data by what it is called."""

import re
from collections.abc import Collection, Iterable
from typing import Literal

from featscale.names import words
from featscale.values.numbers import MISSING

Role = Literal["train", "held out"]

_ROLES: dict[Role, re.Pattern[str]] = {
    "train": re.compile(r"[xy]?train(ing)?(set|data)?"),
    "held out": re.compile(r"[xy]?(test(ing)?|val|valid|validation|h[eo]ldout)(set|data)?"),
}
# These mean a split only beside a training one.
_AMBIGUOUS = {"dev", "eval", "evaluation"}
_FILLERS = {"public", "private", "set", "data", "split"}
# A column with more values than this is no list of splits.
MOST_LABELS = 8


def _words(name: str) -> list[str]:
    # In `is_test=false` or `valid_from=2020` the key says nothing about the rows.
    key, _, value = name.rpartition("=")
    text = " ".join(words(f"{key} {value}" if value.lower() in ("true", "1") else value))
    return re.sub(r"\b(h[eo]ld) out", r"\1out", text).split()


def _role_of(word: str, beside_training: bool) -> Role | None:
    if beside_training and word in _AMBIGUOUS:
        return "held out"
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(word)), None)


def split_words(names: Iterable[str], beside_training: bool = False) -> list[tuple[str, Role]]:
    """The words in these file and folder names that name a split, in order."""
    found = (word for name in names for word in _words(name))
    return [(word, role) for word in found if (role := _role_of(word, beside_training))]


def role(names: Iterable[str], beside_training: bool = False) -> Role | None:
    """The last word counts, so that `ab_test_train.csv` is for training."""
    found = split_words(names, beside_training)
    return found[-1][1] if found else None


def label_role(cell: str) -> Role | None:
    """Only for a cell that says nothing else, unlike `train station`."""
    found = [word for word in _words(cell) if word not in _FILLERS]
    plain = all(_role_of(word, beside_training=True) for word in found)
    return role([cell], beside_training=True) if plain else None


def may_list_splits(cells: Collection[str]) -> bool:
    labels = set(cells) - MISSING
    return len(labels) <= MOST_LABELS and any(map(label_role, labels))
