"""A page as GitHub's Markdown.

A word that could be markup becomes a code span. A backslash would not do: `\\@name` still mentions
someone, and `\\#1` still links to an issue.
"""

import re
from collections.abc import Iterable

from featscale.report.page import Page, Table, printable
from featscale.report.tone import Tone, tone_of

# Letters and digits, underscores between them, and punctuation that means nothing where it stands.
_PLAIN_WORD = re.compile(
    r"""(?!.*(www\.|gh-\d))(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[-+=.,;?%/()'"±→σ]|:$|^<(?=\d))+""",
    re.I,
)
# At the start of a line, these begin a list or a rule.
_OPENS_BLOCK = re.compile(r"^([-+=]+|\d+[.)])(?= |$)")


def as_markdown(page: Page) -> str:
    blocks = (_table(p) if isinstance(p, Table) else _paragraph(printable(p)) for p in page if p)
    # The empty line at the end keeps apart reports that are appended to one file.
    return "".join(f"{block}\n\n" for block in blocks)


def _paragraph(text: str) -> str:
    if tone_of(text) is Tone.TITLE:
        return f"### {_inline(text)}"
    if tone_of(text) is Tone.COMMAND:
        fence = _fence(text, 3)
        return f"{fence}sh\n{text}\n{fence}"
    return _OPENS_BLOCK.sub(r"`\g<0>`", _inline(text))


def _table(table: Table) -> str:
    def row(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    sides = ("---:" if header[0] == ">" else "---" for header in table.headers)
    head, *body = (row(map(_inline, cells)) for cells in (table.titles, *table.cells()))
    return "\n".join([head, row(sides), *body])


def _inline(text: str) -> str:
    if not text.strip():
        return ""
    if tone_of(text) is Tone.PICTURE:
        return _code(text)
    joined = " ".join(w if _PLAIN_WORD.fullmatch(w) else _code(w) for w in text.split())
    return f"**{joined}**" if tone_of(text) is Tone.BAD else joined


def _code(text: str) -> str:
    fence, space = _fence(text, 1), " " * (text != text.strip(" `"))
    return f"{fence}{space}{text}{space}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
