"""Which encoding a file is in."""

import codecs
from collections.abc import Iterable, Iterator

from featscale.tables.compression import CHUNK

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# These codecs would write a mark of their own in front of every block.
_WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def stated(head: bytes, option: str | None) -> str | None:
    """The encoding that a byte order mark or the user names, with the byte order spelt out."""
    for bom, name in _BOMS.items():
        if head.startswith(bom):
            return name
    if not option:
        return None
    name = codecs.lookup(option).name
    return _WITHOUT_BOM.get(name, name)


def guess(chunks: Iterable[bytes]) -> str | None:
    """Guess from the first chunk that is not plain ASCII. None means that it is not text."""
    for position, chunk in enumerate(chunks):
        if position == 0 and b"\0" in chunk[:64]:  # UTF-16 or UTF-32 without a byte order mark
            return _detect(chunk)
        if not chunk.isascii():
            if _is_utf8(chunk):
                break
            # The ASCII lines would only drown the evidence.
            return _detect(b"\n".join(line for line in chunk.splitlines() if not line.isascii()))
    return "utf-8"


def _is_utf8(chunk: bytes) -> bool:
    try:
        # The end of a full chunk may split a character.
        codecs.utf_8_decode(chunk, "strict", len(chunk) < CHUNK)
    except UnicodeDecodeError:
        return False
    return True


def _detect(sample: bytes) -> str | None:
    import chardet

    # Given every code page ever made, a lone ö can pass for Icelandic Macintosh text.
    era = chardet.EncodingEra.MODERN_WEB
    name = chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"]
    return name and codecs.lookup(name).name


def hides_separators(encoding: str, delimiter: str) -> bool:
    """Whether a byte that looks like a separator, quote or line end can be something else."""
    if '\n,"'.encode(encoding) != b'\n,"' or encoding.startswith(("iso2022", "hz", "utf-7")):
        return True
    # The second byte of a Shift-JIS, GBK or Big5 character can be anything from @ up.
    return delimiter >= "@" and encoding != "utf-8" and len("あ".encode(encoding, "ignore")) > 1


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    return (text.encode() for text in codecs.iterdecode(chunks, encoding))
