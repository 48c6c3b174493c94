import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import table

from featscale.errors import UsageError
from featscale.names import Names

COLUMNS = [
    "age",
    "px_1",
    "px_2",
    "weight[kg]",
    "weightk",
    "a",
    "b",
    "a,b",
    "Größe ",
    "t:0",
    "X",
    "x",
]
NAMES = Names(COLUMNS, "data.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("px_*", ["px_1", "px_2"]),
        ("PX_?", ["px_1", "px_2"]),
        ("age:px_2", ["age", "px_1", "px_2"]),
        ("t:0:x", ["t:0", "X", "x"]),
        ("weight[kg]", ["weight[kg]"]),
        ("a,b", ["a,b"]),
        ("b,a", ["b", "a"]),
        ("age, a,b,px_1", ["age", "a,b", "px_1"]),
        (unicodedata.normalize("NFD", "GRÖSSE"), ["Größe "]),
        ("X", ["X"]),
    ],
)
def test_selection(text, expected):
    assert list(NAMES.select([text])) == expected


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("agee", 'Did you mean "age"'),
        ("age:px_3", 'no column "px_3"'),
        ("px_2:age", "Write age:px_2."),
        ("qqq*", "Its columns are age, px_1"),
    ],
)
def test_a_name_that_matches_nothing_gets_a_suggestion(text, advice):
    with pytest.raises(UsageError) as error:
        NAMES.select([text])
    assert advice in str(error.value)


@settings(max_examples=200)
@given(
    st.lists(st.text("aA,:*[]?! \\-", max_size=4), min_size=1, max_size=4, unique=True), st.data()
)
def test_an_exact_name_wins_over_any_other_reading(columns, data):
    name = data.draw(st.sampled_from(columns))
    assert Names(columns, "").select([name]) == {name: True}


def test_long_names_that_differ_at_their_ends_are_told_apart(cli):
    question = "How satisfied are you with the service that you received from our team"
    data = table("t.csv", **{f"{question} ({part})": [1.5, 2] for part in ("delivery", "support")})
    error = cli("fit", data, "-c", f"{question} (deliveri)", code=2).err
    assert '(delivery)" or "' in error
