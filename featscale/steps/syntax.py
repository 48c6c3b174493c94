"""Reading a chain such as `log1p+minmax:-1:1`."""

import math
import re
from dataclasses import dataclass
from difflib import get_close_matches

from featscale.errors import UsageError, quote
from featscale.steps.base import Step
from featscale.steps.table import ALIASES, AMBIGUOUS, AUTO, METHODS, NONE, Method


@dataclass(frozen=True)
class Call:
    """A step and its arguments, not yet fitted."""

    name: str
    args: tuple[float | str, ...]

    @property
    def kind(self) -> type[Step]:
        return METHODS[self.name].step

    def __str__(self) -> str:
        return ":".join([self.name, *(str(arg).removesuffix(".0") for arg in self.args)])


def parse_chain(text: str) -> tuple[Call, ...]:
    # A plus after a colon or inside an exponent belongs to a number.
    parts = re.split(r"(?<!:)(?<![\d.]e)\+", text.lower())
    return tuple(_call(part) for part in parts)


def _call(text: str) -> Call:
    name, *args = (word.strip() for word in text.split(":"))
    name = ALIASES.get(name, name)
    if name in AMBIGUOUS:
        raise UsageError(f"{quote(name)} is ambiguous", f"It can mean {AMBIGUOUS[name]}.")
    if name in (AUTO, NONE):
        place = "comes last in a chain" if name == AUTO else "stands alone"
        raise UsageError(f"{name} {place}, and takes no arguments")
    if name not in METHODS:
        nearest = get_close_matches(name.removesuffix("scaler"), [*METHODS, *ALIASES, AUTO], n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else f"The steps are {', '.join(METHODS)}."
        raise UsageError(f"unknown step {quote(name)}", hint)
    return Call(name, _arguments(METHODS[name], args, text))


def _arguments(method: Method, given: list[str], text: str) -> tuple[float | str, ...]:
    slots = method.usage.replace("[", "").replace("]", "").split(":")[1:]
    wrong = UsageError(f"wrong arguments in {quote(text)}", f"Write {method.usage}.")
    if not given and "[" in method.usage:
        return ()
    if len(given) != len(slots):
        raise wrong
    args: list[float | str] = []
    for word, slot in zip(given, slots, strict=True):
        choices = slot.split("|")
        if word in choices:
            args.append(word)
        elif choices[-1].isupper() and math.isfinite(number := _number(word)):
            args.append(number)
        else:
            raise wrong
    match args:
        case [float(low), float(high)] if low >= high:
            swapped = f"Did you mean {Call(method.name, (high, low))}?"
            raise UsageError(
                f"{slots[0]} must be below {slots[1]} in {quote(text)}",
                swapped if low > high else wrong.hint,
            )
        case [float(low), float(high)] if math.isinf(high - low):
            raise UsageError(f"{slots[0]} and {slots[1]} are too far apart in {quote(text)}")
        case [float(low), float(high)] if slots[0] == "QLO" and (low < 0 or high > 100):
            raise UsageError(f"percentiles run from 0 to 100 in {quote(text)}", wrong.hint)
    return tuple(args)


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan
