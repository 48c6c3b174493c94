"""Workers change how soon a result comes, and nothing else."""

import multiprocessing.process
import os
import subprocess
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, spawn, write

from featscale.workers.ordered import in_order
from featscale.workers.threads import in_turn, on_threads

CHAINS = ("-s", "a=robust", "-s", "b=quantile", "-s", "c=yeojohnson")


def frame(rows=3000):
    values = np.random.default_rng(1).lognormal(size=(rows, 4))
    return pd.DataFrame(values, columns=list("abcd"))


def save(data, name):
    data.to_parquet(name) if name.endswith("parquet") else data.to_csv(name, index=False)


def fit_transform(run, name, *options):
    rows = run("fit-transform", name, "-p", "scaler.json", *CHAINS, *options).stdout
    return rows, Path("scaler.json").read_bytes()


@pytest.fixture
def started(monkeypatch):
    """The worker processes that have been started."""
    processes, start = [], multiprocessing.process.BaseProcess.start
    monkeypatch.setattr(
        multiprocessing.process.BaseProcess, "start", lambda p: (processes.append(p), start(p))
    )
    return processes


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["train.csv", "train.csv.gz", "train.parquet"])
def test_any_number_of_jobs_gives_the_same_bytes(cli, blocks, name, form):
    save(frame(), name)
    blocks(20_000)
    one, three = (fit_transform(cli, name, "--format", form, "-j", jobs) for jobs in (1, 3))
    assert one == three


def test_spawned_workers_give_the_same_bytes(cli, blocks, monkeypatch):
    save(frame(), "train.csv")
    blocks(20_000)
    monkeypatch.setenv("FEATSCALE_START_METHOD", "spawn")
    assert fit_transform(spawn, "train.csv", "-j", 2) == fit_transform(cli, "train.csv", "-j", 1)


def test_only_a_large_input_gets_a_pool(cli, blocks, started):
    save(frame(), "train.csv")
    fit_transform(cli, "train.csv", "-j", 3)
    assert started == []
    blocks(20_000)
    fit_transform(cli, "train.csv", "-j", 3)
    assert len(started) == 3
    assert not any(process.is_alive() for process in started)


def test_first_bad_cell_is_the_one_reported(cli, blocks):
    write("train.csv", "x\n1\n2\n")
    write("new.csv", "x\n" + "1.5\n" * 500 + "first\n" + "later\n" * 500)
    cli("fit", "train.csv")
    blocks(300)
    error = cli("transform", "new.csv", "-p", "train.scaler.json", "-j", 3, code=1).err
    assert 'line 502, column "x": "first"' in error


def test_few_items_are_in_flight():
    begun = []

    def start(item):
        begun.append(item)
        return lambda: item

    leads = [len(begun) - item for item in in_order(start, range(100), ahead=3)]
    assert (len(leads), max(leads)) == (100, 4)


def test_thread_gives_up_a_file_once_another_has_failed():
    begun = threading.Event()
    done = []

    def whole_file(number):
        if number == 0:
            begun.wait(60)
            raise ValueError
        begun.set()
        done.extend(in_turn(threading.Event().wait, [[0.01] * 3000]))

    with pytest.raises(ValueError):
        list(on_threads(whole_file, range(2), 2))
    assert len(done) < 3000


def test_driver_keeps_no_more_than_a_description_of_each_block(cli, blocks):
    os.register_at_fork(after_in_child=tracemalloc.stop)  # Tracing would only slow the workers.
    size = 40_000
    blocks(size)
    rows = frame(10_000).to_csv(index=False, header=False)

    def peak(copies):
        write("train.csv", "a,b,c,d\n" + rows * copies)
        tracemalloc.start()
        try:
            cli("fit-transform", "train.csv", "-o", "/dev/null", "-j", 2)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # Imports are not counted.
    added_blocks = 24 * len(rows) / size
    assert peak(32) - peak(8) < 2000 * added_blocks


@pytest.mark.parametrize("mode", ["wb", "ab", "r+b"])
def test_workers_write_to_a_redirected_output_where_the_shell_left_it(cli, blocks, mode):
    save(frame(), "train.csv")
    blocks(20_000)
    rows = cli("fit-transform", "train.csv", "-j", 1).stdout
    with open(write("out.csv", ""), mode, buffering=0) as out:
        out.write(b"before\n")
        subprocess.run(
            [*COMMAND, "fit-transform", "train.csv", "-q", "-j", "3"], stdout=out, check=True
        )
        out.write(b"after\n")
    assert Path("out.csv").read_bytes() == b"before\n" + rows + b"after\n"


def test_an_error_follows_the_rows_that_workers_wrote(cli, blocks):
    save(frame(), "train.csv")
    blocks(20_000)
    rows = cli("fit-transform", "train.csv", "-p", "p.json", "-j", 1).stdout
    write("bad.csv", Path("train.csv").read_text() + "1,2,oops,4\n")
    with open("log", "wb") as log:
        command = [*COMMAND, "transform", "bad.csv", "-p", "p.json", "-j", "3"]
        assert subprocess.run(command, stdout=log, stderr=log).returncode == 1
    written, message = Path("log").read_bytes().split(b"error", 1)
    assert b"oops" in message and len(written) > len(rows) / 2 and rows.startswith(written)
