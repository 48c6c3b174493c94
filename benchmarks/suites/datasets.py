"""Directories of files, and a cluster."""

import logging

from bench import OURS, Bench
from measure import Result
from report import Table, cost, label, ratio


def show(table: Table, title: str, results: dict[str, Result]) -> None:
    for result in results.values():
        table.row(
            title, label(result), *cost(result), ratio(result.seconds / results[OURS].seconds)
        )


def on_cluster(bench: Bench) -> dict[str, Result]:
    from distributed import LocalCluster

    source = bench.input("shards")
    with LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        threads_per_worker=1,
        silence_logs=logging.ERROR,
    ) as cluster:
        address = cluster.scheduler_address
        programs = [
            bench.fit_transform(source, "standard"),
            bench.fit_transform(
                source, "standard", "--scheduler", address, name=f"{OURS} --scheduler"
            ),
            *bench.peer("Dask", source, "standard", address),
        ]
        return bench.checked_race(programs, "standard")


def run(bench: Bench) -> None:
    table = Table(
        "Datasets and a cluster",
        "`fit-transform -m standard` of the tall data as a directory of Parquet files. The cluster "
        "is already running on this machine, with one worker per core; its own memory is not "
        "counted. The ratio is a program's time over that of featscale's local pool.",
        *("Input", "Program", "Time", "Memory", "Ratio"),
    )
    if bench.wants(title := "1,000 small files"):
        show(table, title, bench.versus("many", "standard", ["polars"]))
    if bench.wants(title := "16 files, with a cluster"):
        show(table, title, on_cluster(bench))
