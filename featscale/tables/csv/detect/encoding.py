"""Which encoding a file is in."""

import codecs
from collections.abc import Iterable, Iterator

from featscale.errors import FeatscaleError, quote
from featscale.tables.compression import CHUNK
from featscale.tables.csv.dialect import Dialect

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# These codecs would write a mark of their own in front of every block.
_WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_NO_EVIDENCE = 0.01


def stated(head: bytes, option: str | None) -> str | None:
    """The encoding that a byte order mark or the user names, with the byte order spelt out."""
    for bom, name in _BOMS.items():
        if head.startswith(bom):
            return name
    if not option:
        return None
    name = codecs.lookup(option).name
    return _WITHOUT_BOM.get(name, name)


def guess(chunks: Iterable[bytes]) -> list[str]:
    """The likely encodings of the first chunk that is not plain ASCII, best first.

    There are none if it is not text.
    """
    for position, chunk in enumerate(chunks):
        if position == 0 and b"\0" in chunk[:64]:  # UTF-16 or UTF-32 without a byte order mark
            return _detect(chunk)
        if not chunk.isascii():
            if _is_utf8(chunk):
                break
            # The ASCII lines would only drown the evidence.
            return _detect(b"\n".join(line for line in chunk.splitlines() if not line.isascii()))
    return ["utf-8"]


def _is_utf8(chunk: bytes) -> bool:
    try:
        # The end of a full chunk may split a character.
        codecs.utf_8_decode(chunk, "strict", len(chunk) < CHUNK)
    except UnicodeDecodeError:
        return False
    return True


def _detect(sample: bytes) -> list[str]:
    import chardet

    # Given every code page ever made, a lone ö can pass for Icelandic Macintosh text.
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect_all(
        sample, ignore_threshold=True, encoding_era=era, prefer_superset=True
    )
    # On a few words, the right code page can get less than half the confidence of a wrong one.
    best = found[0]["confidence"]
    close = (r["encoding"] for r in found if 3 * r["confidence"] >= best or best < _NO_EVIDENCE)
    names = [codecs.lookup(name).name for name in close if name]
    # Signs such as £ and € are no evidence of a language, so the commonest code page leads.
    return sorted(names, key="cp1252".__ne__) if best < _NO_EVIDENCE else names


def check_guess(raw: bytes, dialect: Dialect, place: str) -> None:
    """Refuse text that the likely encodings read differently."""
    mine = raw.decode(dialect.block_encoding, "replace")
    for rival in () if dialect.recoded else dialect.candidates:
        if (theirs := raw.decode(rival, "replace")) != mine:
            raise FeatscaleError(
                f"{place}: it is unclear whether the text is {quote(mine)} or {quote(theirs)}",
                f"Pass --encoding {dialect.encoding} for the first, or --encoding {rival}.",
            )


def hides_separators(encoding: str, delimiter: str) -> bool:
    """Whether a byte that looks like a separator, quote or line end can be something else."""
    if '\n,"'.encode(encoding) != b'\n,"' or encoding.startswith(("iso2022", "hz", "utf-7")):
        return True
    # The second byte of a Shift-JIS, GBK or Big5 character can be anything from @ up.
    return delimiter >= "@" and encoding != "utf-8" and len("あ".encode(encoding, "ignore")) > 1


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    return (text.encode() for text in codecs.iterdecode(chunks, encoding))
