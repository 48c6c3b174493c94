import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import read_json

import featscale
from featscale.stats import narrowing, ranks, sample

ROWS = 4000


def awkward_columns():
    rng = np.random.default_rng(5)
    return pd.DataFrame(
        {
            "normal": rng.normal(size=ROWS),
            "sorted": np.arange(ROWS) * 0.5,
            "tied": rng.integers(-2, 3, ROWS) * 1.5,
            "spike": np.where(rng.random(ROWS) < 0.6, 0, rng.normal(size=ROWS)),
            "vast": rng.choice([-1, 1], ROWS) * 10 ** rng.uniform(-300, 300, ROWS),
            "adjacent": 1 + rng.integers(0, 50, ROWS) * 2.0**-52,
            "sparse": np.where(rng.random(ROWS) < 0.02, rng.normal(size=ROWS), np.nan),
        }
    )


@pytest.fixture(params=[60, 2500, 9000, 10**7], ids=["splitting", "guessing", "in turn", "at once"])
def budget(request, monkeypatch, blocks):
    """Shrink the memory budget and the sample, and record how much each pass holds."""
    blocks(40_000)
    monkeypatch.setattr(narrowing, "MOST_VALUES", request.param)
    monkeypatch.setattr(narrowing, "MOST_BUCKETS", 5000)
    monkeypatch.setattr(sample.Lottery, "for_columns", classmethod(lambda cls, _: cls(1500)))
    held, narrow, merge = [], narrowing._Search.narrow, ranks._Everything.merge

    def spy(search, tally, collect):
        held.append(sum(map(len, tally.kept)))
        narrow(search, tally, collect)

    def spy_on_whole(need, total, part):
        total = merge(need, total, part)
        held.append(len(total.flat))
        return total

    monkeypatch.setattr(narrowing._Search, "narrow", spy)
    monkeypatch.setattr(ranks._Everything, "merge", spy_on_whole)
    yield
    assert max(held) <= request.param


def fitted(frame, method, **options):
    featscale.fit(frame, method=method, columns="*", **options).save("s.json")
    document = read_json("s.json")
    return document.get("groups", document)["chains"][0]["steps"][0]


def test_percentiles_are_exact(budget):
    frame = awkward_columns()
    step = fitted(frame, "winsorize:0.7:62.5")
    for name, x in frame.items():
        expected = np.nanpercentile(x, [0.7, 62.5])
        assert_allclose([step["low"][name], step["high"][name]], expected, rtol=1e-11)


def test_knots_are_exact(budget):
    frame = awkward_columns()[:2998]  # Then each knot is one of the values.
    for name, knots in fitted(frame, "quantile")["knots"].items():
        ordered = np.sort(frame[name].dropna())
        assert knots == list(ordered if name == "sparse" else ordered[::3])


def test_medians_by_group_are_exact(budget):
    frame = awkward_columns().assign(group=np.random.default_rng(0).integers(0, 7, ROWS))
    medians = pd.DataFrame(fitted(frame, "robust", by="group")["median"])
    assert_allclose(medians, frame.groupby("group").median(), rtol=1e-14)


@pytest.mark.parametrize("before", ["asinh", "l2"])
def test_medians_by_group_after_another_step_are_exact(budget, before):
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.normal(np.arange(5), size=(ROWS, 5))).add_prefix("x")
    group = rng.integers(0, 7, ROWS)
    featscale.fit(x.assign(group=group), method=f"{before}+robust", by="group").save("s.json")
    medians = pd.DataFrame(read_json("s.json")["groups"]["chains"][0]["steps"][1]["median"])
    y = np.arcsinh(x) if before == "asinh" else x.div(np.linalg.norm(x, axis=1), axis=0)
    assert_allclose(medians, y.groupby(group).median(), rtol=1e-12)


def test_a_misleading_sample_costs_a_pass_but_not_the_answer(monkeypatch):
    monkeypatch.setattr(ranks, "_SHORT", 0)
    monkeypatch.setattr(sample.Sample, "values", lambda self: np.linspace([-9], [-5], 99, axis=1))
    x = np.random.default_rng(0).normal(size=ROWS + 1)
    assert fitted(pd.DataFrame({"x": x}), "robust")["median"]["x"] == np.median(x)
