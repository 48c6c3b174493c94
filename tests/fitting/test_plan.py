"""-m, -c, -x, -t and -s together."""

import pytest
from support import read_json, table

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
        ("-s age=log -s a*e=sqrt", '"age" is named by -s twice'),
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
        ("--where age>=30", "COLUMN=VALUE"),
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
