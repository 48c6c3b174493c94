"""Outputs behave as a shell user expects."""

import os
import signal
import stat
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import COMMAND, table, write

from featscale.tables.location import Location
from featscale.tables.staging import StagedFile, commit

TRANSFORM = ("transform", "train.csv", "-p", "train.scaler.json")
SCALED = "x\n0.0\n0.25\n1.0\n"


@pytest.fixture(autouse=True)
def fitted(cli, workplace):
    cli("fit", table("train.csv", x=[2, 4, 10]), "-m", "minmax")


def mode(name):
    return stat.S_IMODE(os.stat(name).st_mode)


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_stdout_by_any_name(cli, name):
    result = cli(*TRANSFORM, "-o", name)
    assert (result.out, result.err) == (SCALED, "")


def test_dev_stdout_appends_where_the_shell_does():
    with open(write("log", "before\n"), "a") as log:
        subprocess.run([*COMMAND, *TRANSFORM, "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text() == "before\n" + SCALED


def test_sidecar_from_stdin_and_data_to_a_redirected_stdout():
    with open("train.scaler.json") as sidecar, open("out.csv", "w") as out:
        subprocess.run([*COMMAND, *TRANSFORM[:-1], "-"], stdin=sidecar, stdout=out, check=True)
    assert Path("out.csv").read_text() == SCALED


def test_dev_null_stays_a_device(cli):
    cli("fit-transform", "train.csv", "-p", "/dev/null", "-o", "/dev/null")
    assert Path("/dev/null").is_char_device()


def test_named_pipe_is_written_through(cli):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        cli(*TRANSFORM, "-o", "pipe")
        assert reader.read() == SCALED
    assert Path("pipe").is_fifo()


@pytest.mark.skipif(not os.path.isdir("/dev/shm"), reason="there is no /dev/shm")
def test_file_in_shared_memory_is_an_ordinary_file(cli):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        cli("fit", table(f"{folder}/train.csv", x=[1, 5]))
        assert sorted(os.listdir(folder)) == ["train.csv", "train.scaler.json"]


@pytest.mark.parametrize("exists", [True, False])
def test_symlink_survives(cli, exists):
    write("elsewhere/real.csv" if exists else "elsewhere/other", "old")
    os.symlink("elsewhere/real.csv", "link.csv")
    cli(*TRANSFORM, "-o", "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("elsewhere/real.csv").read_text() == SCALED


def test_new_files_follow_the_umask(cli):
    table("data/k=1/part.csv", x=[1, 5])
    before = os.umask(0o027)
    try:
        cli("fit-transform", "train.csv", "-p", "s.json", "-o", "out.csv")
        cli("fit-transform", "data", "-o", "out")
    finally:
        os.umask(before)
    assert [mode(name) for name in ("s.json", "out.csv", "out/k=1/part.csv")] == [0o640] * 3
    assert mode("out") == mode("out/k=1") == 0o750


def test_replaced_file_keeps_its_mode(cli):
    os.chmod(write("out.csv", "old"), 0o604)
    cli(*TRANSFORM, "-o", "out.csv")
    assert mode("out.csv") == 0o604


def test_longest_file_name(cli):
    name = "é" * 125 + ".csv"
    cli(*TRANSFORM, "-o", name)
    assert Path(name).read_text() == SCALED


@pytest.mark.parametrize(
    ("output", "cause"), [("absent/out.csv", "No such file"), (".", "it is a directory")]
)
def test_unwritable_output_is_found_before_the_data_is_read(cli, output, cause):
    write("bad.csv", "x\n" + "1.5\n" * 20 + "oops\n")
    error = cli("fit-transform", "bad.csv", "-o", output, code=1).err
    assert f"cannot write {output}: {cause}" in error


def test_interrupt_waits_until_every_output_is_in_place():
    class Interrupted(StagedFile):
        def commit(self):
            super().commit()
            signal.raise_signal(signal.SIGTERM)

    seen = []
    before = signal.signal(signal.SIGTERM, lambda *_: seen.append(Path("second").exists()))
    try:
        with Interrupted(Location.of("first")) as first, StagedFile(Location.of("second")) as last:
            commit(first, last)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert seen == [True]


def test_commit_works_off_the_main_thread():
    with StagedFile(Location.of("out")) as staged, ThreadPoolExecutor() as pool:
        staged.write(b"whole")
        pool.submit(commit, staged).result()
    assert Path("out").read_bytes() == b"whole"
