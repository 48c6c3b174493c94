import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featscale.errors import UsageError
from featscale.steps.syntax import parse_chain
from featscale.steps.table import METHODS


@pytest.mark.parametrize(
    ("chain", "advice"),
    [
        ("standrd", "Did you mean standard?"),
        ("MinMaxScaler", "Did you mean minmax?"),
        ("yeo-johnson", "Did you mean yeojohnson?"),
        ("log+", "The steps are standard, minmax"),
        ("minmax:1:0", "Did you mean minmax:0:1?"),
        ("minmax:1:1", "LO must be below HI"),
        ("minmax:1", "Write minmax[:LO:HI]."),
        ("minmax:0:inf", "Write minmax[:LO:HI]."),
        ("bounds", "Write bounds:MIN:MAX."),
        ("bounds:-1e308:1e308", "too far apart"),
        ("robust:5:101", "percentiles run from 0 to 100"),
        ("quantile:gauss", "Write quantile[:normal]."),
        ("fill:mode", "Write fill:mean|median|NUMBER."),
        ("log:2", "Write log."),
        ("normalize", "minmax (into 0..1), standard"),
        ("std", "divstd"),
        ("auto+log", "auto comes last"),
    ],
)
def test_bad_chain_is_refused_before_any_data_is_read(cli, chain, advice):
    assert advice in cli("fit", "absent.csv", "-m", chain, code=2).err
    assert advice in cli("fit", "absent.csv", "-s", f"x={chain}", code=2).err


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        (" Log1p + ZScore ", "log1p+standard"),
        ("minmax:-1.0:+1", "minmax:-1:1"),
        ("bounds:0:1e+20+sqrt", "bounds:0:1e+20+sqrt"),
    ],
)
def test_spellings(text, canonical):
    assert "+".join(map(str, parse_chain(text))) == canonical


PIECES = [*METHODS, *"+:-.e1 ", "normal", "mean", "nan", "1e400", "25", "75", "\0", "٣"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_any_text_is_refused_or_survives_being_written_out(text):
    try:
        calls = parse_chain(text)
    except UsageError:
        return
    assert parse_chain("+".join(map(str, calls))) == calls


def test_help_lists_every_method(cli):
    text = cli("fit", "--help").out
    listed = {word.rstrip(",.") for word in text.split()}
    assert {method.usage for method in METHODS.values()} <= listed
