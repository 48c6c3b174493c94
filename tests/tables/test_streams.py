"""The same data by path or by pipe, plain or compressed."""

import bz2
import gzip
import lzma
import os
import threading
from pathlib import Path

import pyarrow as pa
import pytest
from support import SAMPLES, spawn, write

CODECS = {
    ".gz": (gzip.compress, gzip.decompress),
    ".bz2": (bz2.compress, bz2.decompress),
    ".xz": (lzma.compress, lzma.decompress),
    ".zst": (
        lambda data: pa.compress(data, "zstd", asbytes=True),
        lambda data: pa.CompressedInputStream(pa.py_buffer(data), "zstd").read(),
    ),
}
TRAIN = (SAMPLES / "train.csv").read_bytes()
INPUTS = {
    "csv": TRAIN,
    "gzip": gzip.compress(TRAIN, mtime=0),
    "utf-16 with a title": ("Sales\n\n" + TRAIN.decode().replace(",", "\t")).encode("utf-16"),
    "parquet": (SAMPLES / "train.parquet").read_bytes(),
}
FIT = "fit-transform", "-p", "p.json", "-m", "robust", "-j", 1


@pytest.mark.parametrize("suffix", CODECS)
def test_compression_in_and_out(cli, blocks, suffix):
    blocks(8000)
    compress, decompress = CODECS[suffix]
    expected = cli(*FIT, write("in.csv", TRAIN)).stdout
    # Two members, under a name that does not tell.
    write("packed", compress(TRAIN[:5000]) + compress(TRAIN[5000:]))
    cli(*FIT, "packed", "-o", f"out.csv{suffix}")
    assert decompress(Path(f"out.csv{suffix}").read_bytes()) == expected


@pytest.mark.parametrize("suffix", CODECS)
def test_a_truncated_stream_is_refused(cli, suffix):
    write("packed", CODECS[suffix][0](TRAIN)[:-20])
    assert "cut short" in cli(*FIT, "packed", "-o", "out.csv", code=1).err
    assert os.listdir() == ["packed"]


def substituted(cli, data, *args):
    """As the shell runs `command <(cat file)`."""
    reader, writer = os.pipe()

    def feed():
        with open(writer, "wb") as stream:
            stream.write(data)

    threading.Thread(target=feed, daemon=True).start()
    with open(reader, "rb"):
        return cli(*args, f"/dev/fd/{reader}")


@pytest.mark.parametrize("data", INPUTS.values(), ids=INPUTS)
def test_path_stdin_and_process_substitution_agree(cli, blocks, data):
    blocks(8000)
    expected = cli(*FIT, write("input", data)).stdout
    assert expected.count(b"\n") == TRAIN.count(b"\n")
    assert substituted(cli, data, *FIT).stdout == expected
    assert substituted(cli, data, "transform", "-p", "p.json", "-j", 1).stdout == expected
    assert spawn("transform", "-", "-p", "p.json", input=data).stdout == expected
