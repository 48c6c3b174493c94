"""Every step of the method table."""

import measure
from bench import OURS, POSITIVE_ONLY, Bench
from report import Table, cost, label, megabytes, ratio, seconds

from featscale.steps.table import METHODS

ARGUMENTS = {"bounds": "bounds:-10:10000000", "fill": "fill:mean"}
# The steps that scikit-learn has. The others are written as polars expressions.
IN_SKLEARN = {"standard", "minmax", "robust", "maxabs", "divstd", "yeojohnson", "boxcox"}
IN_SKLEARN |= {"quantile", "fill", "l1", "l2", "linf"}
MULTI_PASS = ["robust", "squash", "yeojohnson", "boxcox", "quantile", "winsorize", "fill:median"]


def run(bench: Bench) -> None:
    table = Table(
        "Every method",
        "`fit-transform` of the tall Parquet file; the ratio is the peer's time over featscale's. "
        f"{', '.join(sorted(POSITIVE_ONLY))} scale the 16 positive columns only.",
        *("Method", "Time", "Memory", "Peer", "Its time", "Ratio"),
    )
    for name in METHODS:
        method = ARGUMENTS.get(name, name)
        if not bench.wants("tall Parquet", method):
            continue
        rival = "scikit-learn" if name in IN_SKLEARN else "polars"
        results = bench.versus("tall.parquet", method, [rival], peer_memory=False)
        ours, beside = results[OURS], []
        if peer := results.get(rival):
            beside = [label(peer), seconds(peer.seconds), ratio(peer.seconds / ours.seconds)]
        table.row(f"`{method}`", *cost(ours), *beside)

    table = Table(
        "Memory on CSV",
        "`fit-transform` of the tall CSV file, for the methods that need several passes.",
        *("Method", "Memory"),
    )
    for method in MULTI_PASS:
        if bench.wants("tall CSV", method):
            program = bench.fit_transform(bench.input("tall.csv"), method)
            _, peak = measure.run(program, measure.SAMPLE_SECONDS)
            measure.remove(program.outputs)
            table.row(f"`{method}`", megabytes(peak))
