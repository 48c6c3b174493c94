"""What a file format provides. Each has a folder beside this file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from featscale.options import Reading, Writing
from featscale.tables.location import Location
from featscale.workers.pool import Work

if TYPE_CHECKING:
    from featscale.model.model import Model
    from featscale.tables.blocks import File
    from featscale.tables.writer import Writer


@dataclass(frozen=True)
class Request:
    """What a job will ask of its input."""

    reading: Reading
    # Whether it reads the input more than once, so that a pipe must be saved first.
    passes: bool = True
    # Whether it decodes cells, so that the encoding must be right for the whole file.
    decodes: bool = False
    # The sidecar that will be applied, which knows the columns and how training was read.
    model: Model | None = None
    # A dataset's first file, and the rows that `--header-rows` put below its names.
    first_header: tuple[str, Sequence[Sequence[str]] | None] = ("", None)


@dataclass(frozen=True)
class Content:
    """A file's bytes, unpacked."""

    chunks: Iterator[bytes]
    # The file's size, if offsets into the content are offsets into the file.
    size: int | None
    rereadable: bool


class Format:
    """It imports its libraries only when used, because `--help` lists the formats."""

    name: ClassVar[str]
    # The first is the one that a converted file gets.
    suffixes: ClassVar[tuple[str, ...]]
    # How its files start. A format with none is text, and takes whatever the others do not claim.
    magic: ClassVar[bytes] = b""
    work: ClassVar[Work] = Work.NATIVE

    @classmethod
    def is_typed(cls) -> bool:
        """Such a file has column types, is compressed inside, and is read in any order."""
        return bool(cls.magic)

    @staticmethod
    def open(location: Location, request: Request, content: Content) -> File:
        raise NotImplementedError

    @staticmethod
    def writer(
        file: File, scaled: Sequence[str], writing: Writing, name: str, drops: bool
    ) -> Writer:
        """For the output `name`, from a file of any format. With `drops`, rows may be left out."""
        raise NotImplementedError
