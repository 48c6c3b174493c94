"""Past a limit, the refusal comes at once and the input is not swallowed."""

import gzip
import resource
import sys

import pytest
from support import spawn, write

MEGABYTE = 1 << 20


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1536 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def refusal(name):
    return spawn("fit", name, "-j", 1, code=1, preexec_fn=capped).err


needs_caps = pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA binds only on Linux")


@needs_caps
@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [
        (b'x,a\n1,u\n2,v\n3,"w\n', b"4,z\n", "line 4: this row is longer than the limit of 16 MB"),
        (b"", b"abcd", "line 1: this row is longer than the limit of 16 MB"),
        (b"x,a\n1,", b"abcd", "line 2: this row is longer than the limit of 16 MB"),
    ],
    ids=["open quote", "header", "row"],
)
def test_a_row_without_end(start, filler, message):
    # Four gigabytes once unpacked.
    write("in.csv.gz", gzip.compress(start) + gzip.compress(filler * MEGABYTE) * 1024)
    assert message in refusal("in.csv.gz")


@needs_caps
@pytest.mark.parametrize("columns", [100_001, 3_000_000])
def test_too_many_columns(columns):
    write("in.csv", ",".join("a" * columns) + "\n" + ",".join("2" * columns) + "\n")
    assert f"has {columns:,} columns; the limit is 100,000" in refusal("in.csv")


def test_a_long_cell_within_the_limit(cli):
    cell = "u" * (5 * MEGABYTE)
    write("in.csv", f'x,a\n2,"{cell}\n"\n6,v\n')
    assert cli("fit-transform", "in.csv", "-j", 1).out == f'x,a\n-1.0,"{cell}\n"\n1.0,v\n'
