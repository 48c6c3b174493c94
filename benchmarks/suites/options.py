"""The options of fitting, beside a plain run and beside polars."""

from itertools import product

from bench import OURS, Bench
from report import Table, cost, ratio, seconds

# The title, the method, our options, and the word that has the peer do the same.
ROWS = [
    ("`--where 'date<…'`", "standard", ["--where", "date<2024-01-01"], "where"),
    ("`--shared`", "standard", ["--shared", "x_*"], "shared"),
    ("`--weight`", "standard", ["--weight", "weight"], "weight"),
    ("`-m zca`", "zca", [], ""),
    ("`--config`", "standard", None, ""),
    ("`-m fill:median+auto`", "fill:median+auto", [], None),
]


def run(bench: Bench) -> None:
    table = Table(
        "Fitting options",
        "`fit-transform` of the tall table with a date and a weight. Slowdown is time over that of "
        "a plain `standard` run in the same race, in bold above 1.5. The ratio is polars' time for "
        "the same work over featscale's. It uses NumPy for `zca`, and has nothing like `auto`.",
        *("Format", "Option", "Time", "Memory", "Slowdown", "polars", "Ratio"),
    )
    for form, (title, method, options, word) in product(["Parquet", "CSV"], ROWS):
        if not bench.wants(form, title):
            continue
        source, config = bench.input(f"dated.{form.lower()}"), bench.scratch / "scale.toml"
        config.write_text('out-of-range = "keep"\n')
        given = ["--config", str(config)] if options is None else options
        programs = [bench.fit_transform(source, method, "-x", "weight", *given)]
        programs += [] if word is None else bench.peer("polars", source, method, word)
        plain = bench.fit_transform(source, "standard", "-x", "weight", name="plain")
        results = bench.checked_race(programs, method, peer_memory=False, unchecked=[plain])
        ours, peer = results[OURS], results.get("polars")
        beside = [seconds(peer.seconds), ratio(peer.seconds / ours.seconds)] if peer else []
        slowdown = ratio(ours.seconds / results["plain"].seconds, limit=1.5)
        table.row(form, title, *cost(ours), slowdown, *beside)
