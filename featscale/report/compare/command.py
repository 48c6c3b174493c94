"""Spelling out the `fit` command that a comparison ends with."""

import os
import shlex
from dataclasses import fields

from featscale.options import Reading, Recipe
from featscale.tables.source import Source

_SPELT = {"\t": "tab", " ": "space"}


def fit_command(source: Source, method: str, recipe: Recipe, reading: Reading) -> str:
    words = ["featscale", "fit", *_input(source), "-m", method]
    for group in (recipe, reading):
        for field in fields(group):
            value, flags = getattr(group, field.name), field.metadata["flags"]
            if value == field.default:
                continue
            if value is True:
                words.append(flags[0])
                continue
            if field.name in ("delimiter", "thousands"):
                value = _SPELT.get(value, value)
            for text in map(str, value if isinstance(value, list | tuple) else [value]):
                words += [f"{flags[-1]}={text}"] if text.startswith("-") else [flags[0], text]
    return " ".join(map(_quote, words))


def _input(source: Source) -> list[str]:
    if source.piped:
        return ["-", "-p", "scaler.json"]
    name = source.location.name
    # An object store's options are needed to reach it again; its credentials stay unprinted.
    _, mark, options = source.location.store.rpartition("@")[2].partition("?")
    return [f"./{name}" if name.startswith("-") else name + mark + options]


def _quote(word: str) -> str:
    """Control characters go into $'...', which a shell reads and a terminal does not act on."""
    if word.isprintable():
        return shlex.quote(word)
    spelt = (
        c if c.isprintable() and c not in "\\'" else "".join(f"\\{b:03o}" for b in os.fsencode(c))
        for c in word
    )
    return f"$'{''.join(spelt)}'"
