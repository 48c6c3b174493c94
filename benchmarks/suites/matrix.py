"""Formats, shapes and methods against the peers."""

from bench import OURS, Bench
from report import Table, cost, label, ratio

# Input, method, and each peer with the floor and the goal for its time over ours, if it has them.
ROWS = [
    ("tall CSV", "standard", {"scikit-learn": (15, 30), "polars": (1.0, 2), "DuckDB": ()}),
    ("small CSV", "standard", {"scikit-learn": (2.5, 4), "polars": (), "DuckDB": ()}),
    ("wide CSV", "standard", {"polars": (1.0, 2), "DuckDB": ()}),
    ("tall CSV", "robust", {"polars": (0.9, 2), "DuckDB": ()}),
    ("tall Parquet", "standard", {"scikit-learn": (), "polars": (0.9, 2), "DuckDB": ()}),
    ("tall Parquet", "robust", {"scikit-learn": (), "polars": (0.9, 2), "DuckDB": ()}),
    ("wide Parquet", "standard", {"polars": (0.9, 2), "DuckDB": ()}),
    ("tall Parquet", "quantile", {"scikit-learn": (4, 8)}),
    ("tall Parquet", "yeojohnson", {"scikit-learn": (7, 14)}),
]


def run(bench: Bench) -> None:
    table = Table(
        "Against the peers",
        "`fit-transform`. Tall is 2,000,000 rows of 20 numeric columns, an id, a text column and a "
        "label; wide is 4,000 × 4,000; small is 1,000 × 12. The ratio is the peer's time over "
        "featscale's, in bold where it is under the floor.",
        *("Input", "Method", "Time", "Memory", "Peer", "Its time", "Its memory"),
        *("Ratio", "Floor", "Goal"),
    )
    for title, method, peers in ROWS:
        if not bench.wants(title, method):
            continue
        results = bench.versus(title.lower().replace(" ", "."), method, list(peers))
        ours = results[OURS]
        if not bench.peers:
            table.row(title, method, *cost(ours))
            continue
        for name, targets in peers.items():
            peer = results[name]
            speed = ratio(peer.seconds / ours.seconds, *targets[:1])
            table.row(title, method, *cost(ours), label(peer), *cost(peer), speed, *targets)
