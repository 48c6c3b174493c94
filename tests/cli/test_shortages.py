"""Running out of memory, threads or processes is said plainly, and blames no file."""

import errno
import os
import resource
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
from support import Result, spawn, table

MEMORY, THREAD = "out of memory", "the system refused to start another thread"


@pytest.fixture(autouse=True)
def train(workplace, monkeypatch):
    monkeypatch.delenv("FEATSCALE_DEBUG")
    pd.DataFrame({"x": [2, 4], "k": [1, 1]}).to_parquet("train.parquet")


@pytest.mark.parametrize(
    "place",
    [
        "pyarrow.parquet.ParquetFile",
        "featscale.tables.arrow_cells.as_text",
        "featscale.jobs.fit.learn",
    ],
)
@pytest.mark.parametrize(
    ("error", "message"),
    [
        (pa.ArrowMemoryError("malloc of size 64 failed"), MEMORY),
        (pa.ArrowInvalid("Couldn't deserialize thrift: std::bad_alloc"), MEMORY),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), MEMORY),
        (ImportError("libarrow.so: failed to map segment from shared object"), MEMORY),
        (pa.ArrowException("Unknown error: Failed to launch worker thread"), THREAD),
        (RuntimeError("can't start new thread"), THREAD),
    ],
)
def test_a_shortage_is_named_wherever_it_strikes(cli, monkeypatch, place, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(place, fail)
    first, hint = cli("fit", "train.parquet", "--by", "k", code=1).err.splitlines()
    assert first.endswith(message)
    assert "--jobs" in hint


def test_a_file_name_is_not_taken_for_a_shortage(cli):
    assert "No such file" in cli("fit", "train.parquet", "-p", "out of memory/s.json", code=1).err


@pytest.mark.skipif(sys.platform != "linux", reason="it rests on how glibc sizes a thread's stack")
@pytest.mark.parametrize("source", ["train.csv", "train.parquet"])
def test_no_room_for_a_thread(blocks, source):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 30, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    blocks(8)
    table("train.csv", x=range(2, 40, 3))
    assert THREAD in spawn("fit", source, "-j", 2, preexec_fn=limit, code=1).err
    assert sorted(os.listdir()) == ["train.csv", "train.parquet"]


NO_FORK = """
def fork():
    raise BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")
os.fork = fork
"""
NO_THREAD_IN_A_WORKER = """
os.register_at_fork(after_in_child=lambda: threading.stack_size(1 << 60))
"""


@pytest.mark.parametrize(
    ("sabotage", "what"),
    [(NO_FORK, "process"), (NO_THREAD_IN_A_WORKER, "thread")],
    ids=["fork", "thread"],
)
def test_workers_that_cannot_start(blocks, monkeypatch, sabotage, what):
    blocks(8)
    monkeypatch.setenv("FEATSCALE_START_METHOD", "fork")
    program = f"import errno, os, threading{sabotage}from featscale.cli.main import main; main()"
    command = [sys.executable, "-c", program, "fit", table("train.csv", x=range(2, 40, 3)), "-j2"]
    done = subprocess.run(command, capture_output=True, timeout=60)
    error = Result(done.returncode, done.stdout, done.stderr).expect(1).err
    assert error.startswith(f"error: the system refused to start another {what}\n")
