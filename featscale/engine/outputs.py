"""Which format and which place the scaled data goes to."""

from collections.abc import Iterator
from contextlib import contextmanager

from featscale.engine import guards
from featscale.engine.run import Run
from featscale.errors import UsageError
from featscale.options import Writing
from featscale.tables.blocks import File
from featscale.tables.compression import split_suffix
from featscale.tables.location import Location
from featscale.tables.source import PARQUET_SUFFIXES, Source
from featscale.tables.staging import StagedDirectory, StagedFile

Output = StagedFile | StagedDirectory
_TEXT = (".csv", ".tsv", ".tab", ".psv", ".txt")


def stated_format(writing: Writing) -> str | None:
    """What `--format` or the output's name asks for."""
    _, extension, packing = split_suffix(Location.of(writing.output).filename)
    named = "parquet" if extension in PARQUET_SUFFIXES else "csv" if extension in _TEXT else None
    if writing.format and named and named != writing.format:
        raise UsageError(f"--format {writing.format} contradicts the output's name")
    if packing and (writing.format or named) == "parquet":
        raise UsageError(f"Parquet is compressed inside, so drop {packing} from the output's name")
    return writing.format or named or ("csv" if packing else None)


def writes_parquet(source: Source, writing: Writing) -> bool:
    # With no word on it, a pipe gets CSV and any other output is like the input.
    piped = Location.of(writing.output, "stdout").descriptor is not None
    return (stated_format(writing) or ("csv" if piped else source.files[0].format)) == "parquet"


def member_name(file: File, parquet: bool) -> str:
    if parquet == (file.format == "parquet"):
        return file.relative
    folder, slash, name = file.relative.rpartition("/")
    stem = split_suffix(name)[0].removesuffix(".snappy")
    return f"{folder}{slash}{stem}.{'parquet' if parquet else 'csv'}"


@contextmanager
def staged_output(run: Run, source: Source, writing: Writing) -> Iterator[Output]:
    location, parquet = Location.of(writing.output, "stdout"), writes_parquet(source, writing)
    output: Output
    if source.root is None:
        output = StagedFile(location)
    elif location.descriptor is not None:
        raise UsageError("the output of a dataset is a directory", "Name it with -o.")
    else:
        guards.check_directory(source, location)
        names = [member_name(file, parquet) for file in source.files]
        if len(set(names)) < len(names):
            raise UsageError("two files of the dataset would get the same name in the new format")
        output = StagedDirectory(location, names)
    with output:
        try:
            yield output
        except BaseException:
            run.stop_workers()
            raise
