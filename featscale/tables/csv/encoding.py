"""Which encoding a file is in."""

import codecs
from collections.abc import Iterable, Iterator

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def stated(head: bytes, option: str | None) -> str | None:
    """The encoding that a byte order mark or the user names, with the byte order spelt out."""
    marked = next((name for bom, name in _BOMS.items() if head.startswith(bom)), None)
    name = marked or (option and codecs.lookup(option).name)
    return {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(
        name or "", name
    )


def guess(chunks: Iterable[bytes]) -> str | None:
    """Guess from the first lines that are not ASCII. None means that it is not text."""
    chunk = next((c for c in chunks if not c.isascii() or b"\0" in c[:64]), b"")
    if b"\0" not in chunk[:64]:
        try:
            # Either end of a chunk may split a character.
            codecs.getincrementaldecoder("utf-8")().decode(chunk[:3].lstrip(_TRAILS) + chunk[3:])
            if chunk[:1] not in _TRAILS or not chunk[3:].isascii() or not chunk:
                return "utf-8"
        except UnicodeDecodeError:
            chunk = b"\n".join(line for line in chunk.splitlines() if not line.isascii())
    import chardet

    name = chardet.detect(chunk, prefer_superset=True)["encoding"]
    return name and codecs.lookup(name).name.replace("ascii", "utf-8")


_TRAILS = bytes(range(0x80, 0xC0))


def hides_separators(encoding: str, delimiter: str) -> bool:
    """Whether a byte that looks like a separator, quote or line end can be something else."""
    if '\n,"'.encode(encoding) != b'\n,"' or encoding.startswith(("iso2022", "hz", "utf-7")):
        return True
    # The second byte of a Shift-JIS, GBK or Big5 character can be anything from @ up.
    return delimiter >= "@" and encoding != "utf-8" and len("あ".encode(encoding, "ignore")) > 1


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    return (text.encode() for text in codecs.iterdecode(chunks, encoding))
