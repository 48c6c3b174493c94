"""Ten times the rows."""

from itertools import product

import measure
from bench import Bench, script
from report import Table, megabytes, ratio, seconds


def run(bench: Bench) -> None:
    table = Table(
        "Ten times the rows",
        "`fit-transform` of 2,000,000 and 20,000,000 rows, one timed run of each. The long run "
        "gives both figures: its memory is sampled a tenth as often as elsewhere. The ratios are "
        "in bold above 11 for time and 1.2 for memory.",
        *("Format", "Method", "Time", "At 10×", "Ratio", "Memory", "At 10×", "Ratio"),
    )
    rows = product(["CSV", "Parquet"], ["standard", "robust", "quantile"])
    for form, method in [*rows, ("Parquet, one row group", "standard")]:
        if not bench.wants(form, method):
            continue
        names = [f"{name}.{form.lower()}" for name in ("tall", "tenfold")]
        names = ["one-group.parquet", "tenfold-group.parquet"] if "group" in form else names
        small, large = (bench.fit_transform(bench.input(name), method) for name in names)
        (base,) = measure.race([small], runs=1).values()
        time, peak = measure.run(large, 10 * measure.SAMPLE_SECONDS)
        # Both formats hold the same values, and Parquet gives up two columns far sooner.
        original = bench.input("tenfold.parquet")
        script("verify.py", "formula", method, original, large.outputs[0], "id", "x_any_0")
        measure.remove(large.outputs)
        table.row(
            *(form, method),
            *(seconds(base.seconds), seconds(time), ratio(time / base.seconds, limit=11)),
            *(megabytes(base.megabytes), megabytes(peak), ratio(peak / base.megabytes, limit=1.2)),
        )
