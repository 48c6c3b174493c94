"""Telling training data from held-out data by what it is called."""

import re
from collections.abc import Collection, Iterable
from typing import Literal

from featscale.names import words
from featscale.values.numbers import MISSING

Role = Literal["train", "held out"]

_ROLES: dict[Role, re.Pattern[str]] = {
    "train": re.compile(r"(df|[xy])?train(ing)?(set|data|df)?"),
    "held out": re.compile(r"(df|[xy])?(test(ing)?|val|valid|validation|h[eo]ldout)(set|data|df)?"),
}
# These mean a split only beside a training one.
_AMBIGUOUS = {"dev", "eval", "evaluation", "validate"}
_FILLERS = {"public", "private", "set", "data", "split"}
# `is_valid` is left out, because it more often says whether a record is sound.
_QUESTION = re.compile(r"is ?(train(ing)?|test|val|validation|h[eo]ld ?out)")
_TRUTHS = {"true": True, "t": True, "false": False, "f": False}
_ANSWERS = _TRUTHS | {"1": True, "yes": True, "y": True, "0": False, "no": False, "n": False}
# How the name of a column of splits ends. The second kind may be `body_part` or `data_usage`.
_SURE_NAMES, _DOUBTFUL_NAMES = "(split|k?fold)( id)?", "(sub|data)?set|part(ition)?|usage"
# A column with more values than this is no list of splits.
MOST_LABELS = 8


def _words(name: str) -> list[str]:
    # In `is_test=false` or `valid_from=2020` the key says nothing about the rows.
    key, _, value = name.rpartition("=")
    text = " ".join(words(f"{key} {value}" if value.lower() in ("true", "1") else value))
    return re.sub(r"\b(h[eo]ld) out", r"\1out", text).replace("train test split", "").split()


def _role_of(word: str, beside_training: bool) -> Role | None:
    if beside_training and word in _AMBIGUOUS:
        return "held out"
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(word)), None)


def split_words(names: Iterable[str], beside_training: bool = False) -> list[tuple[str, Role]]:
    """The words in these file and folder names that name a split, in order."""
    found = (word for name in names for word in _words(name))
    return [(word, role) for word in found if (role := _role_of(word, beside_training))]


def role(names: Iterable[str], beside_training: bool = False) -> Role | None:
    """Held out if any of these names is. `ab_test_train.csv` is not, but `test_vs_train.csv` is."""
    roles = set()
    for name in names:
        kinds = [_role_of(word, beside_training) for word in _words(name)]
        found = list(filter(None, kinds))
        if found and (found[-1] == "held out" or kinds[0] == "held out"):
            return "held out"
        roles.update(found)
    return "train" if roles else None


def label_role(cell: str) -> Role | None:
    """Only for a label, such as `test_ood`, and not for a phrase, such as `train station`."""
    found = [word for word in _words(cell) if word not in _FILLERS]
    plain = all(_role_of(word, beside_training=True) for word in found) or " " not in cell
    return role([cell], beside_training=True) if plain else None


def _answers(column: str) -> dict[str, bool]:
    """The labels that mean yes or no in a column of this name. It has none unless it is a flag."""
    name = column.strip().lower()
    if name.startswith("is") and _QUESTION.fullmatch(" ".join(words(column))):
        return _ANSWERS
    # A bare `train` of 0 and 1 is as likely a way to travel, or a treatment.
    return _TRUTHS if name in ("train", "training") else {}


def is_flag(column: str) -> bool:
    return bool(_answers(column))


def label_roles(column: str, labels: Iterable[str]) -> dict[str, Role | None]:
    """The labels of a column such as `split` name their role. Those of `is_test` answer it."""
    present, answers = sorted(set(labels) - MISSING), _answers(column)
    if not all(label.lower() in answers for label in present):
        return {label: label_role(label) for label in present}
    of_training = "train" in column.lower()
    return {x: "train" if answers[x.lower()] == of_training else "held out" for x in present}


def are_all_held_out(column: str, labels: Iterable[str]) -> bool:
    """With no other label beside it, `dev` is as likely the name of an environment."""
    roles = label_roles(column, labels)
    sure = is_flag(column) or any(role([label]) for label in roles)
    return sure and is_about_splits(column) and set(roles.values()) == {"held out"}


def is_validation(label: str) -> bool:
    return any(re.match("[xy]?(val|dev)", word) for word in _words(label))


def is_named_for_splits(column: str) -> bool:
    return _ends_with(_SURE_NAMES, column)


def may_be_named_for_splits(column: str) -> bool:
    return _ends_with(f"{_SURE_NAMES}|{_DOUBTFUL_NAMES}", column)


def is_about_splits(column: str) -> bool:
    return is_flag(column) or may_be_named_for_splits(column)


def _ends_with(pattern: str, column: str) -> bool:
    return re.search(rf"\b({pattern})$", " ".join(words(column))) is not None


def may_list_splits(name: str, cells: Collection[str]) -> bool:
    """Judged by a column's name, or else by its first cells."""
    if may_be_named_for_splits(name):
        return True
    labels = set(cells) - MISSING
    return len(labels) <= MOST_LABELS and any(label_role(x) for x in labels if x[0].isalpha())
