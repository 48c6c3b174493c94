"""Scaled cells land in the right places, whatever the rows around them look like."""

import csv
import io
import random
from pathlib import Path

import pytest

from featscale.tables.csv.grid import Grid


def render(rows, separator, end):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def check(cli, rng, kinds, rows, padding, separator=",", decimal=".", suffix=None):
    """`kinds` has an n for each column to scale. Dividing by 8 is exact, so the text is known."""
    names = [f"{kind}{i}" for i, kind in enumerate(kinds)]
    gaps, end = rng.choice([0, 0.3, 0.95]), rng.choice(["\n", "\r\n"])

    def spell(value):
        return "" if value is None else repr(value).replace(".", decimal)

    before, after = [names], [names + [n + suffix for n in names if suffix and n[0] == "n"]]
    for row in range(rows):
        old, new, added = [], [], []
        for kind in kinds:
            value = (
                None if row and rng.random() < gaps else rng.randint(-64, 64) / 8 if row else 8.0
            )
            word = rng.choice(["null", "a,b", 'say "n"', "l" * rng.choice(padding)])
            old.append(spell(value) if kind == "n" else word)
            scaled = spell(None if value is None else value / 8) if kind == "n" else word
            new.append(old[-1] if suffix else scaled)
            added += [scaled] * (kind == "n" and bool(suffix))
        before.append(old)
        after.append(new + added)
    Path("in.csv").write_bytes(render(before, separator, end).encode())
    options = ["--decimal", decimal, "--skip-footer=0", *(["--suffix", suffix] if suffix else [])]
    cli("fit-transform", "in.csv", "-cn*", "-mmaxabs", "-oout.csv", *options)
    with open("out.csv", newline="") as output:
        assert list(csv.reader(output, delimiter=separator)) == after
    if separator != decimal:  # Or a run of values has quotes around its empty cells too.
        assert Path("out.csv").read_bytes() == render(after, separator, end).encode()


@pytest.mark.parametrize("seed", range(24))
def test_runs_of_any_shape(cli, seed):
    rng = random.Random(seed)
    kinds = "t" + "".join(rng.choices("nnt", k=rng.randint(0, 8))) + "n"
    separator, decimal = rng.choice([",.", ",,", ";,", "|.", "\t,"])
    suffix = rng.choice([None, None, "_z"])
    check(cli, rng, kinds[:: rng.choice([1, -1])], 30, [1, 5], separator, decimal, suffix)


@pytest.mark.parametrize("limit", [2**8, 2**16])
def test_rows_about_as_long_as_an_offset_can_count(cli, limit):
    for length in range(limit - 18, limit, 3):
        check(cli, random.Random(length), "ntn", 40, [length])


@pytest.mark.parametrize(("columns", "rows"), [(25, 600), (49, 2400), (301, 420)])
def test_rows_that_are_folded_for_pandas(cli, monkeypatch, columns, rows):
    monkeypatch.delattr(Grid, "rows_alone")  # Reading whole rows instead would hide a bad fold.
    rng = random.Random(columns)
    check(cli, rng, "n" + "".join(rng.choices("nt", [20, 1], k=columns)) + "t", rows, [3])
