"""What a piece of text means, which decides its colour."""

import os
from enum import Enum, auto
from typing import Self, TextIO


class Tone(Enum):
    TITLE = auto()
    GOOD = auto()
    BAD = auto()
    # Worth a look, but no failure.
    DOUBT = auto()
    FAINT = auto()
    # A row of bars, in which every space counts.
    PICTURE = auto()
    # To be pasted into a shell, and so never wrapped.
    COMMAND = auto()

    def __call__(self, text: str) -> Toned:
        return Toned(text, self)


class Toned(str):
    tone: Tone

    def __new__(cls, text: str, tone: Tone) -> Self:
        toned = super().__new__(cls, text)
        toned.tone = tone
        return toned


_STYLES = {
    Tone.TITLE: "bold",
    Tone.GOOD: "green",
    Tone.BAD: "bold red",
    Tone.DOUBT: "yellow",
    Tone.FAINT: "dim",
    Tone.PICTURE: "cyan",
    Tone.COMMAND: "bold",
}


def tone_of(text: str) -> Tone | None:
    return text.tone if isinstance(text, Toned) else None


def shows_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, tone: Tone | None) -> str:
    """With the escape codes of a terminal."""
    if tone is None:
        return text
    from rich.style import Style

    return Style.parse(_STYLES[tone]).render(text)


def paint_label(line: str, stream: TextIO) -> str:
    """Colour the `error:` or `note:` that a message starts with."""
    for label, tone in (("error:", Tone.BAD), ("note:", Tone.DOUBT)):
        if line.startswith(label) and shows_colour(stream):
            return paint(label, tone) + line.removeprefix(label)
    return line
