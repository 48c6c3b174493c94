"""Whatever goes wrong, earlier outputs stay as they were, and no worker or scratch file is left."""

import gzip
import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from support import COMMAND, spawn, table, write

TRANSFORM = ("transform", "-", "-p", "scaler.json", "-o", "out.csv", "-j", "2")
FIT_TRANSFORM = ("fit-transform", "train.csv", "-p", "scaler.json", "-j", "2")
# More than the reader takes in before it starts workers.
STREAM = b"x,y\n" + b"1.25,2.5\n" * 300_000


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def earlier(cli, blocks, monkeypatch, tmp_path, workplace):
    """A finished run, whose outputs the next one would replace with different bytes."""
    x, y = np.random.default_rng(0).normal(size=(2, 8000)).round(3)
    table("train.csv", x=x, y=y)
    cli(*FIT_TRANSFORM, "-o", "out.csv", "-m", "minmax")
    blocks(30_000)
    os.mkdir("scratch")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.setattr("tempfile.tempdir", None)


@contextmanager
def nothing_changes():
    before, children = files(), psutil.Process().children()
    yield
    assert files() == before
    assert os.listdir("scratch") == []
    # Python keeps a tracker alive once any test has had its workers spawned.
    new = set(psutil.Process().children()) - set(children)
    assert [child for child in new if "resource_tracker" not in "".join(child.cmdline())] == []


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def running(*args, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*COMMAND, *args],
        start_new_session=True,
        # A test runner that was started in the background ignores SIGINT, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes | options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def half_way():
    """A transform that has written some rows and waits for more, and its workers."""
    with running(*TRANSFORM) as process:
        process.stdin.write(STREAM)
        process.stdin.flush()
        wait_until(lambda: any(path.stat().st_size for path in Path().glob(".out.csv.*")))
        workers = psutil.Process(process.pid).children()
        assert len(workers) == 2
        yield process, workers
        wait_until(lambda: all(map(has_ended, workers)))


def files_limited_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("command", ["fit-transform", "transform"])
@pytest.mark.parametrize(
    ("last", "message"),
    [("1,12k\n", 'line 8002, column "y": "12k" is not a number'), ("1.5", "line 8002: 1 field")],
)
def test_bad_last_line(cli, command, last, message):
    write("train.csv", Path("train.csv").read_text() + last)
    with nothing_changes():
        assert message in cli(command, *FIT_TRANSFORM[1:], "-o", "out.csv", code=1).err


@pytest.mark.parametrize("name", ["cut.csv.gz", "cut.parquet"])
def test_truncated_file(cli, name):
    whole = gzip.compress(STREAM) if "gz" in name else pd.read_csv("train.csv").to_parquet()
    write(name, whole[:-100])
    with nothing_changes():
        error = cli("transform", name, *TRANSFORM[2:], code=1).err
    assert name in error
    assert "cut short" in error


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_full_disk_keeps_the_earlier_sidecar(cli, form):
    with nothing_changes():
        result = cli(*FIT_TRANSFORM, "-o", "/dev/full", "--format", form, code=1)
    assert result.err == "error: cannot write /dev/full: No space left on device\n"


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_disk_that_fills_up_part_way(output):
    # Scratch files meet the same limit, so workers are killed while they send results by pipe.
    with nothing_changes():
        result = spawn(*FIT_TRANSFORM, "-o", output, code=1, preexec_fn=files_limited_to(20_000))
    assert result.err == f"error: cannot write {output}: File too large\n"


def test_full_scratch_folder_changes_no_result(cli):
    args = ("fit-transform", "train.csv", "-p", "/dev/null", "-m", "robust", "-j", "2")
    with nothing_changes():
        assert spawn(*args, preexec_fn=files_limited_to(1000)).out == cli(*args).out


def test_full_scratch_folder_cannot_hold_a_pipe():
    with nothing_changes():
        result = spawn(
            "fit", "-", "-p", "scaler.json", input=STREAM, code=1, preexec_fn=files_limited_to(9000)
        )
    assert "copy of stdin in the temporary folder" in result.err
    assert "TMPDIR" in result.err


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGHUP, os.killpg)],
)
def test_signal_ends_the_run_silently(number, send):
    with nothing_changes(), half_way() as (process, _):
        send(process.pid, number)
        assert process.wait(60) == 128 + number
        assert process.stderr.read() == b""


def test_sigkill_leaves_only_a_hidden_file(cli):
    before = files()
    with half_way() as (process, _):
        process.kill()
    wait_until(lambda: not os.listdir("scratch"))
    (hidden,) = Path().glob(".out.csv.*.tmp")
    assert files() == before | {hidden.name: hidden.read_bytes()}
    cli(*FIT_TRANSFORM, "-o", "out.csv")


def test_worker_that_dies():
    with nothing_changes(), half_way() as (process, workers):
        workers[0].kill()
        _, error = process.communicate(STREAM[4:], timeout=60)
        assert process.returncode == 1
        assert error.startswith(b"error: a worker process died\n")


def test_signal_ends_a_run_whose_reader_has_stalled(blocks):
    blocks(500)
    with nothing_changes(), running(*FIT_TRANSFORM, "-j", "1") as process:
        os.read(process.stdout.fileno(), 1)
        wait_until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
        process.terminate()
        assert process.wait(60) == 143


@pytest.mark.parametrize(
    ("form", "start"), [("csv", "fork"), ("parquet", "fork"), ("csv", "spawn")]
)
def test_closed_pipe_ends_the_run_silently(monkeypatch, form, start):
    monkeypatch.setenv("FEATSCALE_START_METHOD", start)
    with nothing_changes(), running(*FIT_TRANSFORM, "--format", form) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait(60) == 141


@pytest.mark.parametrize("change", [lambda text: text + "1,2\n", lambda text: text[:5000]])
def test_input_that_changes_between_passes(change):
    # The second pass cannot begin until this pipe has a reader.
    os.mkfifo("pipe")
    sidecar = Path("scaler.json").read_bytes()
    with running(*FIT_TRANSFORM, "-o", "pipe") as process:
        wait_until(lambda: any(path.stat().st_size for path in Path().glob(".scaler.json.*")))
        write("train.csv", change(Path("train.csv").read_text()))
        Path("pipe").read_bytes()
        assert process.wait(60) == 1
        assert b"train.csv changed while it was being read" in process.stderr.read()
    assert Path("scaler.json").read_bytes() == sidecar
    assert os.listdir("scratch") == []


def test_two_runs_at_once(cli):
    args = (*FIT_TRANSFORM, "-o", "out.csv")
    cli(*args)
    with nothing_changes(), running(*args) as first, running(*args) as second:
        assert (first.wait(60), second.wait(60)) == (0, 0)
