"""Formats, shapes and methods against the peers."""

from bench import OURS, Bench
from report import Table, cost, label, ratio

# Input, method, and each peer with the floor and the goal for its time over ours, if it has them.
ROWS = [
    ("mixed Parquet", "standard", {"polars": (2, 3.5)}),
    ("mixed-zstd Parquet", "standard", {"polars": (2, 3.5)}),
    ("tall Parquet", "standard", {"scikit-learn": (), "polars": (0.85, 1.2), "DuckDB": ()}),
    ("tall Parquet", "robust", {"scikit-learn": (), "polars": (0.85, 1.2)}),
    ("tall Parquet", "quantile", {"scikit-learn": (5, 8)}),
    ("tall Parquet", "yeojohnson", {"scikit-learn": (8, 14)}),
    ("wide Parquet", "standard", {"polars": (0.55, 1)}),
    ("missing Parquet", "standard", {"polars": ()}),
    ("mixed CSV", "standard", {"polars": (0.8, 1.2)}),
    ("tall CSV", "standard", {"scikit-learn": (), "polars": (0.85, 1.2), "DuckDB": ()}),
    ("tall CSV", "robust", {"polars": (1, 1.5)}),
    ("wide CSV", "standard", {"polars": (1, 1.5)}),
    ("missing CSV", "standard", {"polars": ()}),
    ("quoted CSV", "standard", {"polars": ()}),
    ("small CSV", "standard", {"scikit-learn": (2.7, 4), "polars": (), "DuckDB": ()}),
]


def run(bench: Bench) -> None:
    table = Table(
        "Against the peers",
        "`fit-transform`. Tall is 2,000,000 rows of 20 numeric columns, an id, a text column and a "
        "label; wide is 4,000 × 4,000; small is 1,000 × 12. Mixed is 2,000,000 rows of 8 numeric "
        "columns beside a time and free text. Missing and quoted are half the tall table, with "
        "30% of its numbers empty or with quoted text. The ratio is the peer's time over "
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
