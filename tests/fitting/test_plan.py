"""-m, -c, -x, -t and -s together."""

import numpy as np
import pandas as pd
import pytest
from support import read_json, table

import featscale

pytestmark = pytest.mark.usefixtures("samples")

NUMBERS = ["age", "income", "debt_ratio", "credit_score", "commute_km", "price"]


def methods():
    chains = read_json("train.scaler.json")["chains"]
    return {name: chain["method"] for chain in chains for name in chain["columns"]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", dict.fromkeys(NUMBERS, "standard")),
        ("-t price -x income:commute_km", {"age": "standard"}),
        ("-c postcode -c defaulted -m maxabs", {"postcode": "maxabs", "defaulted": "maxabs"}),
        ("-c age -s price=log", {"age": "standard", "price": "log"}),
        ("-m none -t price -s price=log+zscore", {"price": "log+standard"}),
        ("-m none -t price -s *c*e=log -x credit_score,postcode", {"income": "log"}),
        ("-c age:debt_ratio -s income=none", {"age": "standard", "debt_ratio": "standard"}),
        (
            "-m auto -c age,income,commute_km",
            {
                "age": "standard",
                "income": "robust+asinh+standard",
                "commute_km": "robust+asinh+standard",
            },
        ),
        ("-c age -s INCOME=auto", {"age": "standard", "income": "robust+asinh+standard"}),
    ],
)
def test_which_column_gets_which_chain(cli, options, expected):
    cli("fit", "train.csv", *options.split())
    assert methods() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-s ag*=log -s a*e=sqrt", '"age" is named by -s twice'),
        ("-t price -t defaulted", "--target can be given only once"),
        ("-o scaled.csv", "looks like a name for data"),
        ("-s age", "-s takes COLS=CHAIN"),
        ("-t price -c price", "-s price=CHAIN"),
        ("-t price -s age,price=l2", "cannot be in a row norm"),
        ("-t region --by region", "cannot be in --by"),
        ("-c age -x age", "both excluded and named"),
        ("-x incme", 'Did you mean "income"'),
        ("-t pric", 'Did you mean "price"?'),
        ("--where region", "COLUMN=VALUE"),
        ("--where age", "COLUMN=VALUE"),
    ],
)
def test_contradictions_are_usage_errors(cli, tmp_path, options, message):
    assert message in cli("fit", "train.csv", *options.split(), code=2).err
    assert not list(tmp_path.glob("*.json"))


def test_each_row_norm_is_over_its_own_columns(cli):
    data = table("t.csv", a=[3], b=[4], c=[5], d=[12])
    result = cli("fit-transform", data, "-s", "a,b=l2", "-s", "c,d=linf")
    assert [result.numbers(name)[0] for name in "abcd"] == [0.6, 0.8, 5 / 12, 1]
    result = cli("fit-transform", data, "-s", "a,b=linf", "-s", "c,d=linf")
    assert [result.numbers(name)[0] for name in "abcd"] == [0.75, 1, 5 / 12, 1]


@pytest.mark.parametrize("order", [1, -1])
def test_an_exact_name_overrides_a_glob_or_a_range(order):
    frame = pd.DataFrame({name: [1.5, 2.5] for name in ("px_a", "px_b", "px_c")})
    scale = ["px_*=minmax", "px_b=log", "px_c=none"][::order]
    assert featscale.fit(frame, scale=scale).methods == {"px_a": "minmax", "px_b": "log"}
    with pytest.raises(featscale.FeatscaleError, match='"px_a" is named by -s twice'):
        featscale.fit(frame, scale=[*scale, "px_a:px_b=sqrt"])


@pytest.mark.parametrize("before", ["fill:median", "log+fill:0"])
def test_auto_judges_what_the_steps_before_it_put_out(before):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"tail": rng.lognormal(0, 2, 900), "bell": rng.normal(9, 1, 900)})
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    between = featscale.fit(frame, method=before).transform(frame)
    second = featscale.fit(between, method="auto")
    scaler = featscale.fit(frame, method=f"{before}+auto")
    assert scaler.methods == {name: f"{before}+{end}" for name, end in second.methods.items()}
    assert np.allclose(scaler.transform(frame), second.transform(between), atol=1e-6)
