"""Files that are no table of separated cells, but would pass for a bad one."""

import re
from collections.abc import Sequence
from itertools import islice

from featscale.errors import FeatscaleError

_JSON = re.compile(r'(\{\s*"[^"]*"\s*:|\[\s*[\[{]|\[\s*("|-?\d)[^\]]*,)')
_LIBSVM = re.compile(r"[+-]?[\d.,]+(\s+qid:\d+)?(\s+\d+:[\d.eE+-]+)+(\s*#.*)?")
_TIMES = re.compile(r"\S+(\s+\d\d?:[0-5]\d(\.\d+)?)+")


def refuse_archive(first: bytes, name: str) -> None:
    if first.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FeatscaleError(
            f"{name} is a spreadsheet or a zip archive", "Save or unpack it as CSV."
        )


def refuse_other_text(lines: Sequence[str], name: str) -> None:
    content = (text for line in lines if (text := line.strip()) and text[0] not in "%#")
    top = list(islice(content, 3))
    if not top:
        return
    if re.match(r'\{\s*"format"\s*:\s*"featscale"', "".join(top)):
        raise FeatscaleError(
            f"{name} is a featscale sidecar, not data",
            "The sidecar goes after -p, as in: featscale transform DATA -p SIDECAR",
        )
    if top[0] in ("{", "[") or (_JSON.match(top[0]) and top[0][-1] in "[]{},"):
        kind = "JSON"
    elif re.match(r"@relation\s", top[0], re.IGNORECASE):
        kind = "an ARFF file"
    elif all(map(_LIBSVM.fullmatch, top)) and not all(map(_TIMES.fullmatch, top)):
        kind = "a libsvm file"
    else:
        return
    raise FeatscaleError(
        f"{name} is {kind}, which featscale does not read", "Convert it to CSV or Parquet."
    )
