"""A Dask cluster on the loopback interface gives the bytes that a local run gives."""

import logging
import os
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from support import COMMAND, table

from featscale.errors import FeatscaleError
from featscale.workers.cluster import Cluster

BLOCK_BYTES = 20_000
CHAINS = ("-s", "a=standard", "-s", "b=robust", "-s", "c=quantile", "-s", "d=yeojohnson")
FRAME = pd.DataFrame(np.random.default_rng(4).lognormal(size=(3000, 4)), columns=list("abcd"))


def local_cluster(**options):
    return LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        # With no dashboard the scheduler still serves health checks; keep those on loopback.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        threads_per_worker=1,
        silence_logs=logging.CRITICAL,
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with (
        local_cluster(n_workers=2, env={"FEATSCALE_BLOCK_BYTES": str(BLOCK_BYTES)}) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def remote(client):
    client.wait_for_workers(2)
    return "--scheduler", client.scheduler.address


@pytest.fixture(autouse=True)
def inputs(blocks, workplace):
    blocks(BLOCK_BYTES)
    FRAME.to_csv("train.csv", index=False)
    FRAME.to_csv("train.csv.gz", index=False)
    FRAME.to_parquet("train.parquet", row_group_size=500)
    FRAME.assign(k=list("xyz") * 1000).to_parquet("data", partition_cols=["k"])


def outputs(cli, folder, source, output, *options):
    os.mkdir(folder)
    places = ("-p", f"{folder}/s.json", "-o", f"{folder}/{output}")
    cli("fit-transform", source, *places, *CHAINS, *options)
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


@pytest.mark.parametrize(
    "run",
    [
        ("train.csv", "out.csv"),
        ("train.csv.gz", "out.parquet"),
        ("train.parquet", "out.parquet"),
        ("data", "out", "--by", "k", "--where", "k!=z", "--unseen", "global"),
    ],
    ids=lambda run: run[0],
)
def test_cluster_gives_the_local_bytes(cli, remote, run):
    assert outputs(cli, "there", *run, *remote) == outputs(cli, "here", *run, "-j", 1)


@pytest.mark.parametrize("source", ["train.csv", "data"])
@pytest.mark.parametrize("options", [("-m", "zca"), ("--shared", "a,b,c")], ids=lambda o: o[0])
def test_ranges_weights_pools_and_whitening_give_the_local_bytes(cli, remote, source, options):
    run = ("fit", source, *options, "--weight", "d", "--where", "d<4", "-p", "-")
    run += ("--by", "k") * (source == "data")
    assert cli(*run, *remote).stdout == cli(*run, "-j", 1).stdout


@contextmanager
def worker_killed_when(client, condition):
    """The first worker to find the condition true as it takes up a task is killed."""
    flag = os.path.abspath("killed")

    class Killer(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and key.startswith("_run_part") and condition():
                os.mkdir(flag)  # Only one worker can make it.
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(Killer(), name="killer")
    yield
    assert os.path.exists(flag)
    client.unregister_worker_plugin("killer")


def test_worker_killed_while_fitting(cli, client, remote):
    run, tasks = ("train.csv", "out.csv"), iter(range(10**6))
    with worker_killed_when(client, lambda: next(tasks) == 10):
        assert outputs(cli, "there", *run, *remote) == outputs(cli, "here", *run, "-j", 1)


def test_worker_killed_while_writing(cli, client, remote):
    run, there = ("data", "out"), Path("there").absolute()
    with worker_killed_when(client, lambda: any(there.glob(".out.*/*/*.parquet"))):
        assert outputs(cli, "there", *run, *remote) == outputs(cli, "here", *run, "-j", 1)


def test_bad_cell_is_reported_as_it_is_locally(cli, remote):
    cli("fit", table("bad/a.csv", x=[1, 5]), "-p", "s.json")
    table("bad/b.csv", x=[1, "12k"])
    table("bad/c.csv", x=range(50_000))
    before = sorted(os.listdir())
    args = ("transform", "bad", "-p", "s.json", "-o", "out")
    assert cli(*args, *remote, code=1).err == cli(*args, "-j", 1, code=1).err
    assert sorted(os.listdir()) == before


@pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="there is no /proc")
def test_path_that_workers_cannot_see(cli, remote):
    # This folder is a different one in each process.
    mine = "/proc/self/cwd/" + table("mine.csv", x=[1, 5])
    assert f"cannot see {mine}" in cli("fit", mine, *remote, code=1).err


def test_different_version(cli, remote, monkeypatch):
    monkeypatch.setattr("featscale.__version__", "0.0.0")
    error = cli("fit", "train.csv", *remote, code=1).err
    assert "has featscale" in error
    assert "this is 0.0.0" in error


def test_unreachable_scheduler(cli, monkeypatch):
    monkeypatch.setattr("featscale.workers.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        error = cli("fit", "train.csv", "--scheduler", address, code=1).err
    assert error.startswith(f"error: cannot reach a Dask scheduler at {address}\n")


def test_scheduler_that_goes_away(monkeypatch):
    monkeypatch.delenv("FEATSCALE_DEBUG")
    os.mkfifo("pipe")  # The second pass cannot begin until it has a reader.
    with local_cluster(n_workers=1, processes=False, protocol="tcp://") as cluster:
        address = cluster.scheduler_address
        args = ("fit-transform", "train.csv", "-p", "s.json", "-o", "pipe", "--scheduler", address)
        process = subprocess.Popen([*COMMAND, *args], stderr=subprocess.PIPE, text=True)
        while not any(path.stat().st_size for path in Path().glob(".s.json.*")):
            assert process.poll() is None
            time.sleep(0.01)
    Path("pipe").read_bytes()
    _, error = process.communicate(timeout=60)
    assert (process.returncode, error) == (
        1,
        f"error: lost contact with the cluster at {address}\n",
    )
    assert not list(Path().glob("*s.json*"))


def test_scheduler_without_workers(cli, monkeypatch):
    monkeypatch.setenv("FEATSCALE_WORKER_SECONDS", "0")
    with local_cluster(n_workers=0) as empty:
        error = cli("fit", "train.csv", "--scheduler", empty.scheduler_address, code=1).err
    assert "has no workers" in error


def test_wait_for_workers_must_be_a_number(cli, remote, monkeypatch):
    monkeypatch.setenv("FEATSCALE_WORKER_SECONDS", "5m")
    assert "a whole number" in cli("fit", "train.csv", *remote, code=2).err


@contextmanager
def adaptive_cluster(**options):
    with local_cluster(n_workers=0, processes=False, protocol="tcp://") as cluster:
        cluster.adapt(minimum=0, interval="20ms", **options)
        yield cluster


def test_adaptive_cluster_starts_from_no_workers(cli):
    run = "train.csv", "out.csv"
    with adaptive_cluster(maximum=1) as cluster:
        there = outputs(cli, "there", *run, "--scheduler", cluster.scheduler_address)
    assert there == outputs(cli, "here", *run, "-j", 1)


def test_adaptive_cluster_keeps_a_worker_between_passes():
    with adaptive_cluster(maximum=1) as cluster, closing(Cluster(cluster.scheduler_address)):
        first = set(cluster.scheduler.workers)
        time.sleep(0.5)  # An idle worker would be retired after 60 ms.
        assert set(cluster.scheduler.workers) == first


def test_adaptive_cluster_grows_during_a_pass(monkeypatch):
    monkeypatch.setattr("featscale.workers.cluster._RECOUNT_SECONDS", 0)
    with (
        adaptive_cluster(maximum=5, target_duration="10ms") as cluster,
        closing(Cluster(cluster.scheduler_address)) as ours,
        closing(ours.map(time.sleep, [[0.1]] * 100)) as results,
    ):
        # The three tasks that one worker is given cannot call for five.
        assert any(len(cluster.scheduler.workers) == 5 for _ in results)


def test_worker_that_joins_later_is_checked(monkeypatch):
    monkeypatch.setattr("featscale.workers.cluster._RECOUNT_SECONDS", 0)
    with (
        local_cluster(n_workers=1) as cluster,
        closing(Cluster(cluster.scheduler_address)) as ours,
    ):
        monkeypatch.setattr("featscale.__version__", "0.0.0")
        assert list(ours.map(abs, [[-1]])) == [1]
        cluster.scale(2)
        cluster.wait_for_workers(2)
        with pytest.raises(FeatscaleError, match="has featscale"):
            list(ours.map(abs, [[-1]]))
