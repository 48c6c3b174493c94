"""Guards against fitting on held-out data."""

import shlex
from collections.abc import Sequence

from featscale.errors import FeatscaleError, listing, quote
from featscale.fitting import splits
from featscale.fitting.plan import Plan
from featscale.fitting.survey import Survey
from featscale.scan.notation import first_cells
from featscale.scan.reader import Reader
from featscale.tables.blocks import File, text_columns
from featscale.tables.location import Location
from featscale.tables.source import Source
from featscale.tables.where import Test
from featscale.values.numbers import MISSING

_SAMPLED_CELLS = 4_000


def check_training_rows(source: Source, plan: Plan, found: Survey, force: bool | None) -> bool:
    """Refuse a mix of splits. Returns whether all the rows are held out by name.

    `force` is None for a command that has no such option.
    """
    used = [source.files[number] for number in sorted({span.file for span, _ in found.blocks})]
    return check_pooling(source, used, force) | _check_split_columns(source, plan, found, force)


def held_out_note(source: Source) -> str:
    return (
        f"{source.location.name} is named like held-out data, or its rows are labelled so; is it?"
    )


def check_pooling(source: Source, used: Sequence[File], force: bool | None) -> bool:
    """`used` are the files that have training rows. Returns whether they are held out by name."""
    paths = [file.relative.split("/") for file in used]
    beside_training = any(splits.role(path) == "train" for path in paths)
    marks = []
    for path in paths:
        found = splits.split_words(path, beside_training)
        held = splits.role(path, beside_training) == "held out"
        marks.append(tuple(word for word, role in found if held and role == "held out"))
    if len(set(marks)) > 1 and not force:
        held_out, mark = max(zip(used, marks, strict=True), key=lambda pair: len(pair[1]))
        other = next(file for file, theirs in zip(used, marks, strict=True) if theirs != mark)
        raise FeatscaleError(
            f"{held_out.location.name} is held out by name, and would be fitted together with "
            f"{other.location.name}",
            "Select the training files with a quoted glob or --where." + _or_force(force),
        )
    return bool(marks and all(marks)) or (source.location.descriptor is None and _by_path(source))


def _or_force(force: bool | None) -> str:
    return "" if force is None else "\nTo fit on all, pass --force."


def _by_path(source: Source) -> bool:
    """By its own name, or by a folder such as `test` or `split=test` that it lies in."""
    place = source.root or source.location
    names = [place.filename] if source.root is None or place.name != "." else []
    # A folder that the user did not have to name holds the whole project.
    if place.parent.filename.isalpha() and not place.parent.holds(Location.of(".")):
        names.insert(0, place.parent.filename)
    while "=" in (place := place.parent).filename:
        names.insert(0, place.filename)
    return splits.role(names) == "held out"


def split_columns(source: Source, plan: Plan) -> tuple[str, ...]:
    """The columns that may name each row's split, as far as the first rows show."""
    first = source.files[0]
    texts = text_columns(source.files, (n for n in first.names if n not in first.partition))
    samples = zip(texts, first_cells(source.files, texts, Reader(()), _SAMPLED_CELLS), strict=True)
    flags = filter(splits.is_flag, first.names)
    listed = (name for name, cells in samples if splits.may_list_splits(name, cells))
    tested = filter(splits.is_named_for_splits, plan.where.tests if plan.where else ())
    return tuple(dict.fromkeys([*flags, *listed, *tested]))


def check_index(source: Source, force: bool) -> None:
    """`pd.concat({"train": ..., "test": ...})` puts the splits in a frame's index."""
    for labels in source.files[0].index_labels(splits.MOST_LABELS):
        if not force and {"train", "held out"} <= set(map(splits.label_role, labels)):
            raise FeatscaleError(
                f"the index of {source.location.name} has {listing(labels)}, and the rows of all "
                "those splits would be fitted",
                "Select the training rows first. To fit on all, pass force=True.",
            )


def _check_split_columns(source: Source, plan: Plan, found: Survey, force: bool | None) -> bool:
    """Refuse training rows of several splits. Returns whether they are all held out."""
    tests = plan.where.tests if plan.where else {}
    # A folder's key, such as `test=true`, is no column and has no labels.
    flags = (
        f"{name}={value}" for name, test in tests.items() for value in test.allowed & {"true", "1"}
    )
    held_out = splits.role(flags) == "held out"
    for name, labels in found.labels.items():
        roles = splits.label_roles(name, labels)
        train = [label for label, role in roles.items() if role == "train"]
        held = [label for label, role in roles.items() if role == "held out"]
        if len(labels) > splits.MOST_LABELS or not held:
            continue
        held_out |= splits.are_all_held_out(name, labels | found.seen.values.get(name, set()))
        if test := tests.get(name):
            # Beside `control`, `test` is an arm of an experiment.
            held_out |= (
                not train and "train" in splits.label_roles(name, found.seen.values[name]).values()
            )
            # `split!=test` asks for a last fit on the validation rows too. `split!=val` is a slip.
            held = [label for label in held if not test.allowed and not splits.is_validation(label)]
        if train and held and not force:
            options = " ".join(f"--where {shlex.quote(f'{name}={label}')}" for label in train)
            raise FeatscaleError(
                f"{source.location.name}, column {quote(name)} has {listing([*train, *held])}, "
                "and the rows of all those splits would be fitted",
                f"To fit on the training rows, pass {options}{_or_force(force)}",
            )
    for name, labels in found.labels.items() if not force else ():
        _check_unlabelled(source, name, labels, tests.get(name), force)
    return held_out


def _check_unlabelled(
    source: Source, name: str, labels: set[str], test: Test | None, force: bool | None
) -> None:
    """If only one of two tables was given a split or a fold, joining them leaves gaps."""
    roles, gaps = set(splits.label_roles(name, labels).values()), labels & MISSING
    if not (gaps and roles) or (test and test.allowed):
        return
    # In a column such as `mode`, `train` beside gaps is a way to travel.
    is_labelled = splits.is_about_splits(name) and None not in roles
    if is_labelled or (test and splits.is_named_for_splits(name)):
        sign = "=" if roles == {"held out"} else "!="
        options = " ".join(f"--where {shlex.quote(name + sign + gap)}" for gap in sorted(gaps))
        raise FeatscaleError(
            f"{source.location.name}, column {quote(name)} is missing in only some rows, so rows "
            "of several splits may be fitted",
            f"To fit on the training rows, pass {options}{_or_force(force)}",
        )
