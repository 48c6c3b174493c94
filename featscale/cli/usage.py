"""Typer's complaints about a command line, in the words of featscale's other errors."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from featscale.errors import UsageError, quote

_WORDING = {
    r"Missing argument '(.+?)'.*": "{command} needs {0}",
    r"Missing option '(.+?)' / '(.+?)'.*": "{command} needs {0} ({1})",
    r"No such option: (\S+).*": "{command} has no option {0}",
    r"No such command '(.*?)'\..*": 'there is no command called "{0}"',
    r"Missing command.": "a command is needed",
    r"Got unexpected extra argument\S* \((.*)\)": '{command} does not expect "{0}"',
    r"Option '(.+)' requires an argument.": "{0} needs a value",
    r"Option '(.+)' does not take a value.": "{0} takes no value",
}


def explain(error: Any, command: str | None, commands: Sequence[str]) -> UsageError:
    message, hints = " ".join(error.format_message().split()), []
    for pattern, wording in _WORDING.items():
        if found := re.fullmatch(pattern, message):
            message = wording.format(*found.groups(), command=command or "featscale")
            known = getattr(error, "possibilities", None) or ([] if command else commands)
            if nearest := get_close_matches("".join(found.groups()), known, 1, 0.7):
                hints.append(f"Did you mean {nearest[0]}?")
            if "unexpected" in pattern:
                hints.append(f"Put a glob or a name with spaces in quotes, as in {quote('*.csv')}.")
    where = " ".join(filter(None, ["featscale", command, "--help"]))
    return UsageError(message, "\n".join([*hints, f"See {where}."]))
