"""`export --to sql`: the query, run in real databases, gives what `transform` gives."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import databases
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import read_json, table

from featscale.steps.functions import Cbrt
from featscale.steps.table import METHODS

WEIRD = 'we"ird; --'
KEYS = ["o'clock", 'a "b"; --', "back\\slash'", "two\nlines", None]
NAN = float("nan")
ARGUMENTS = {
    "standard": ["", ":sample"],
    "minmax": ["", ":-1:1", ":0.2:0.9"],
    "bounds": [":-5:200"],
    "robust": ["", ":10:90"],
    "fill": [":mean", ":median", ":-3"],
}
STEPS = [name + args for name in METHODS if name != "zca" for args in ARGUMENTS.get(name, [""])]
CHAINS = [
    "fill:median+log1p+standard",
    "winsorize+robust+quantile",
    "standard+l2+minmax",
    "fill:mean+zca",
]
POSITIVE = ("log", "log1p", "sqrt", "boxcox", CHAINS[0])


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def db(request):
    with databases.connect(request.param) as database:
        yield database


def rows(**columns):
    return pa.table({"id": range(len(next(iter(columns.values())))), **columns})


@pytest.fixture
def fit(cli):
    def run(train, *options):
        pq.write_table(train, "train.parquet")
        cli("fit", "train.parquet", "-p", "p.json", *options)

    return run


@pytest.fixture
def query(cli, db):
    def run(data, *options):
        db.load(data)
        return db.query(
            cli("export", "p.json", "--to", "sql", "--dialect", db.dialect, *options).out
        )

    return run


@pytest.fixture
def agree(cli, query):
    """Scale `data` both ways, compare every column, and return the database's result."""

    def run(data, *options):
        pq.write_table(data, "new.parquet")
        cli("transform", "new.parquet", "-p", "p.json", "-o", "out.parquet", *options)
        expected, found = pq.read_table("out.parquet").to_pydict(), query(data, *options)
        assert list(found) == list(expected)
        scaled = read_json("p.json")["profiles"]
        for name, values in expected.items():
            if name in scaled:
                wanted = np.array(values, float)
                assert [value is None for value in found[name]] == np.isnan(wanted).tolist()
                np.testing.assert_allclose(np.array(found[name], float), wanted, 1e-9, 1e-12)
            else:
                np.testing.assert_equal(found[name], values)
        return found

    return run


def mixed(seed, spread, positive):
    """Skewed values, integers with ties, a constant, and missing cells of both kinds."""
    random, size = np.random.default_rng(seed), 100
    skewed = (random.lognormal(1, spread, size) - (0 if positive else 3)).tolist()
    counts = random.integers(1 if positive else -4, int(12 * spread), size).tolist()
    steady = [0.1] * size if seed == 0 else random.choice([0.05, 0.1, 0.2], size).tolist()
    skewed[3], skewed[7], counts[8] = None, NAN, None
    skewed[9] = counts[9] = steady[9] = None
    keys = [KEYS[i % len(KEYS)] for i in range(size)]
    return rows(**{WEIRD: skewed, "k'ey": keys, "Count": counts, "steady": steady})


@pytest.mark.parametrize("by", [(), ("--by", "k'ey")], ids=["ungrouped", "grouped"])
@pytest.mark.parametrize("method", STEPS + CHAINS)
def test_every_step_agrees_with_transform(fit, agree, method, by):
    train, wider = (mixed(seed, 1 + seed / 2, method in POSITIVE) for seed in (0, 1))
    fit(train, "-m", method, *by)
    assert set(read_json("p.json")["profiles"]) == {WEIRD, "Count", "steady"}
    both = pa.concat_tables([train, wider])
    agree(both.set_column(0, "id", pa.array(range(len(both)))))


@pytest.mark.parametrize("by", [(), ("--by", "k'ey")], ids=["ungrouped", "grouped"])
def test_pools_and_weights_are_exported(fit, agree, by):
    train = mixed(1, 1, True)
    train = train.append_column("w", pa.array(np.arange(len(train)) % 4))
    fit(train, "--shared", "Count,steady", "--weight", "w", "--where", "id<90", *by)
    agree(train)


@pytest.mark.parametrize("by", [None, "g"])
def test_every_inverse_agrees_and_brings_the_values_back(every_step, query, by):
    case = every_step(without=("quantile:normal", "l1", "l2", "linf"), by=by)
    scaled = case.scaler.transform(case.rows)
    data = pa.table({name: pa.array(scaled[name].tolist(), from_pandas=True) for name in scaled})
    back = query(data, "--inverse")
    case.assert_close(back, case.scaler.inverse(scaled))
    case.assert_close({n: cells[:60] for n, cells in back.items()}, case.train, case.reversible)


@pytest.mark.parametrize(
    ("method", "value"),
    [
        *(("tanh", 1.0), ("logistic", 1.0), ("logistic", -1.0), ("squash", 4.0), ("log", 800.0)),
        *(("yeojohnson", -50.0), ("boxcox", -50.0), ("asinh", 800.0), ("quantile", np.inf)),
    ],
)
def test_what_inverse_refuses_fails_the_query(fit, query, db, method, value):
    fit(rows(x=YEARS), "-m", method)
    with pytest.raises(db.error, match=f'"x".* is beyond what {method} can map back'):
        query(rows(x=[0.5, value]), "--inverse")


def test_inverse_of_zca_needs_all_cells_or_none(fit, query, db):
    fit(rows(a=[1.5, 2, 4], b=[2.5, 1, 7]), "-m", "zca")
    assert query(rows(a=[0.0, None], b=[0.0, None]), "--inverse")["b"] == [3.5, None]
    with pytest.raises(db.error, match="beyond what zca"):
        query(rows(a=[0.0, 1.0], b=[0.0, None]), "--inverse")


def test_inverse_takes_some_columns_and_no_na_token(fit, query, refused):
    train = rows(a=[1.5, 2, 4], b=[2.5, 1, 7], price=[10, 0, 30])
    fit(train, "-m", "l2", "-t", "price", "-s", "price=standard", "--na", "0")
    assert "l2 has no inverse" in refused("--inverse", code=2)
    assert query(rows(price=[0.0, 1.0]), "--inverse", "-x", "a,b")["price"] == [20, 30]


def test_zca_refuses_a_missing_cell(fit, query):
    fit(rows(a=[1.5, 2, 4], b=[2.5, 1, 7]), "-m", "zca")
    with pytest.raises(Exception, match="a value in every cell"):
        query(rows(a=[1.5, None], b=[2.5, 1]))


YEARS, SEVEN_HUNDREDS = [1990, 2012, 2015, 2018, 2019, 2020], [700, 705, 710, 720, 790]


@pytest.mark.parametrize("method", ["yeojohnson", "boxcox"])
@pytest.mark.parametrize(
    ("train", "more"), [(YEARS, [1e-9, 1, 1500, 2100]), (SEVEN_HUNDREDS, [1, 650, 1e6, 1e300])]
)
def test_extreme_lambda_agrees(fit, agree, method, train, more):
    fit(rows(x=train), "-m", method)
    assert abs(read_json("p.json")["chains"][0]["steps"][0]["lambda"]["x"]) > 20
    agree(rows(x=[*map(float, train + more)]))


def test_extreme_lambda_has_the_known_values(fit, query):
    fit(rows(x=YEARS), "-m", "yeojohnson")
    known = [-1.795397, -0.629903, -0.132538, 0.557080, 0.841715, 1.159044]
    assert query(rows(x=YEARS))["x"] == pytest.approx(known, abs=1e-6)


def test_groups_on_either_side_of_zero_agree(fit, agree):
    groups = {
        "up": YEARS,
        "down": [-y for y in YEARS],
        "low": SEVEN_HUNDREDS,
        "both": [-9, 0, 1, 2],
    }

    def build(more):
        pairs = [(key, float(x)) for key, values in groups.items() for x in values + more]
        return rows(g=[key for key, _ in pairs], x=[x for _, x in pairs])

    fit(build([]), "-m", "yeojohnson", "--by", "g")
    agree(build([-30, -1e-12, 0, 1e-12, 30]))


@pytest.mark.parametrize(
    "method", ["standard", "logistic", "tanh", "squash", "asinh", "cbrt", "quantile", "l1", "l2"]
)
def test_far_values_neither_overflow_nor_underflow(fit, agree, method):
    fit(rows(x=[-2.0, 0.0, 2.0], y=[-2.0, 0.0, 2.0]), "-m", method)
    x = [1e300, -1e300, 1e-200, 1e-200, 1e4, -1e4, 0.0, -0.0, None]
    agree(rows(x=x, y=[1e300, 1e100, 1e-200, 1.0, None, 3.0, 0.0, None, None]))


def test_log1p_keeps_the_digits_of_small_values(fit, query):
    x = [1e-300, 1e-17, -1e-12, 1e-5, 0.49, 0.51, -0.999999, 1e300]
    fit(rows(x=x), "-m", "log1p")
    assert query(rows(x=x))["x"] == pytest.approx(np.log1p(x), rel=1e-14, abs=0)


@pytest.mark.parametrize("size", [1e-200, 1e-18, 1, 1e15, 1e200])
def test_literals_are_doubles_that_round_trip(fit, query, size):
    x = np.random.default_rng(2).normal(size=20) * size
    fit(rows(x=x), "-m", "minmax")
    assert query(rows(x=x))["x"] == ((x - x.min()) / (x.max() - x.min())).tolist()


def test_columns_of_any_numeric_type_become_doubles(fit, query):
    data = rows(
        small=pa.array([-100, -25, 100], pa.int8()),
        money=pa.array([Decimal("0.00"), Decimal("0.75"), Decimal("2.00")], pa.decimal128(8, 2)),
        single=pa.array([0, 3, 8], pa.float32()),
        flag=[False, None, True],
    )
    fit(data, "-m", "minmax", "-c", "small:flag")
    found = query(data)
    assert found["small"] == found["money"] == found["single"] == [0, 0.375, 1]
    assert found["flag"] == [0, None, 1]


def test_a_thousand_knots_agree(fit, agree):
    random = np.random.default_rng(3)
    fit(rows(x=random.normal(size=3000).round(2)), "-m", "quantile")
    agree(rows(x=np.append(random.normal(size=200).round(2), random.normal(size=200) * 2)))


def test_ranks_after_a_logarithm_agree_without_ties(fit, agree):
    train = rows(x=np.random.default_rng(4).lognormal(size=50))
    fit(train, "-m", "log1p+quantile")
    agree(train)


@pytest.mark.parametrize(("method", "width"), [("l2", 600), ("yeojohnson", 150)])
def test_wide_table_agrees(fit, agree, method, width):
    values = np.random.default_rng(5).normal(size=(width, 4))
    data = rows(**{f"px_{i}": column for i, column in enumerate(values)})
    fit(data, "-m", method)
    agree(data)


def test_query_grows_in_step_with_the_chain(cli, fit, agree, db):
    data, sizes = rows(x=[-3.0, 0.5, 1.0, 4.0, 20.0]), []
    for length in (1, 6):
        fit(data, "-m", "+".join(["yeojohnson"] * length))
        sizes.append(len(cli("export", "p.json", "--to", "sql", "--dialect", db.dialect).out))
    assert sizes[1] < 8 * sizes[0]
    agree(data)


@pytest.mark.parametrize(
    ("method", "value", "message"),
    [
        ("log", 0.0, "outside the domain of log"),
        ("log1p", -1.0, "outside the domain of log1p"),
        ("sqrt", -4.0, "outside the domain of sqrt"),
        ("boxcox", 0.0, "outside the domain of boxcox"),
        ("yeojohnson", 1e9, "no finite result under yeojohnson"),
        ("winsorize", np.inf, "no finite result under winsorize"),
    ],
)
def test_what_transform_refuses_fails_the_query(fit, query, db, method, value, message):
    fit(rows(**{WEIRD: YEARS}), "-m", method)
    with pytest.raises(db.error, match=f"{re.escape(WEIRD)}.*{message}"):
        query(rows(**{WEIRD: [2000.0, value]}))


@pytest.mark.parametrize("method", ["standard", "log"])
@pytest.mark.parametrize("key", ["it's new", None])
def test_unseen_group_fails_the_query(fit, query, db, method, key):
    fit(rows(g=list("aabb"), x=[2, 4, 10, 30]), "--by", "g", "-m", method)
    with pytest.raises(db.error, match=f'training lacked: "g" = {key or ""}'):
        query(rows(g=["a", key], x=[2, 3]))


@pytest.mark.parametrize("method", ["minmax", "quantile", "yeojohnson"])
def test_unseen_global_uses_the_ungrouped_fit(fit, agree, method):
    fit(rows(g=list("aaabbb"), x=[2, 4, 5, 10, 30, 31]), "--by", "g", "-m", method)
    agree(rows(g=["a", "b", "c", None], x=[3, 20, 20, 3]), "--unseen", "global")


def test_empty_row_needs_no_known_group(fit, agree):
    fit(rows(g=list("aabb"), x=[2, 4, 10, 30]), "--by", "g", "-m", "fill:mean")
    assert agree(rows(g=["a", None], x=[None, NAN]))["x"] == [3, 11.5]


def test_numeric_na_token_is_missing(fit, agree):
    fit(rows(x=[10, -999, 30]), "--na=-999", "--na", "unknown")
    assert agree(rows(x=[-999, 30]))["x"] == [None, 1]


@pytest.mark.parametrize(
    ("trained", "met"),
    [
        (["3", "-4", "", "1" + "0" * 16], [3.0, -4.0, NAN, 1e16]),
        ([3.0, 2.5, None], ["3", " 2.5\t", " "]),
        ([3, 30], ["3.0", "3e+01"]),
        (
            ["2024-01-05", "2024-02-01T08:30:00.250"],
            [datetime(2024, 1, 5), datetime(2024, 2, 1, 8, 30, 0, 250000)],
        ),
        (["True", "FALSE"], [True, False]),
        (["é", "É", "b", "007", "7"], ["e\u0301", "É\u00a0", "\u3000b\n", "007", "7"]),
        (["2024-01-05", "2024-02-01"], [date(2024, 1, 5), date(2024, 2, 1)]),
    ],
)
def test_keys_match_as_canonical_text(fit, agree, trained, met):
    offsets = [10 * i for i in range(len(met))]
    fit(rows(g=trained * 2, x=offsets + [x + 4 for x in offsets]), "--by", "g", "-m", "minmax")
    assert agree(rows(g=met, x=[x + 1 for x in offsets]))["x"] == [0.25] * len(met)


def test_groups_of_two_columns(fit, agree):
    data = rows(g=["a", "a", "ab", None] * 3, h=["bc", None, "c", "bc"] * 3, x=np.arange(12.0) ** 2)
    fit(data, "--by", "g,h")
    agree(data)


def test_backslashes_stay_text_under_either_postgres_setting(fit, agree, db):
    if db.dialect != "postgres":
        pytest.skip("DuckDB has no such setting")
    data = rows(g=["a\\", "\\'"] * 2, x=[2, 4, 10, 30])
    fit(data, "--by", "g")
    with db.connection.transaction():
        db.connection.execute("SET LOCAL standard_conforming_strings = off")
        agree(data)


def test_awkward_column_names_pass_through_in_order(fit, agree):
    names = ["select", "_x_1", "_stage1", "a\n b", "{0}", "%s", "年齢", "a.b", "x", "X_"]
    data = rows(**{name: [2.0 + i, 5.0, 9.0 * i] for i, name in enumerate(names)}, note=list("abc"))
    fit(data, "-x", "_x_1")
    agree(data)


@pytest.mark.parametrize("options", [(), ("-s", "price=log"), ("-s", "price=log", "--by", "g")])
def test_table_may_lack_the_target(fit, query, options):
    train = rows(price=[5, 7, 9], g=list("aaa"), x=[2, 4, 10])
    fit(train, "-m", "minmax", "-t", "price", *options)
    found = query(train.drop_columns("price"), "-x", "price")
    assert found == {"id": [0, 1, 2], "g": list("aaa"), "x": [0, 0.25, 1]}


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ("My Schema.order", ("My Schema", "order")),
        ('"a.b"."c""d"', ("a.b", 'c"d')),
        (WEIRD, (WEIRD,)),
        ("_groups", ("_groups",)),
    ],
)
def test_table_name_is_quoted(cli, fit, db, written, parts):
    data = rows(g=list("aaa"), x=[2, 4, 10])
    fit(data, "-m", "minmax", "--by", "g")
    if len(parts) == 2:
        db.connection.execute(f'CREATE SCHEMA "{parts[0]}"')
    db.load(data, parts)
    cli(
        "export",
        "p.json",
        "--to",
        "sql",
        "--dialect",
        db.dialect,
        "--table",
        written,
        "-o",
        "q.sql",
    )
    db.connection.execute(f"CREATE OR REPLACE VIEW scaled AS {Path('q.sql').read_text()}")
    assert db.query("SELECT * FROM scaled")["x"] == [0, 0.25, 1]
    db.connection.execute("DROP VIEW scaled")


@pytest.fixture
def refused(cli):
    def run(*options, code=1):
        result = cli("export", "p.json", "--to", "sql", "-o", "q.sql", *options, code=code)
        assert not Path("q.sql").exists()
        return result.err

    return run


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("standard+quantile:normal", "quantile:normal cannot be written in SQL"),
        ("log1p+quantile", "quantile cannot be written in SQL.*tied values"),
        ("l1+quantile", "quantile cannot be written in SQL.*tied values"),
    ],
)
def test_step_without_sql_is_refused_by_name(fit, refused, method, message):
    fit(rows(income=[1, 2, 2, 9]), "-m", method)
    error = refused()
    assert re.search(message, error) and "income" in error


@pytest.mark.parametrize(
    "formula", [np.sort, np.floor, np.asarray, np.add.accumulate, lambda x: x.max(), lambda x: x[0]]
)
def test_formula_that_does_not_trace_is_refused(fit, refused, monkeypatch, formula):
    fit(rows(x=[1, 2, 9]), "-m", "cbrt")
    monkeypatch.setattr(Cbrt, "apply", lambda self, x: formula(x))
    assert "cbrt cannot be written in SQL" in refused()


def test_query_follows_the_formula_of_the_step(fit, query, monkeypatch):
    fit(rows(x=[1, 2, 9]), "-m", "cbrt")
    monkeypatch.setattr(
        Cbrt, "apply", lambda self, x: np.where(x != 2, 8 / (np.maximum(x, 2) / 4), -x)
    )
    assert query(rows(x=[1, 2, 8, None]))["x"] == [16, -2, 4, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("-x", "x"), 'cannot do without column "x"'),
        (("-x", "g"), 'cannot do without column "g"'),
        (("-x", "prize"), 'Did you mean "price"'),
        (("--table", "a..b"), "--table takes"),
        (("--table", ""), "--table takes"),
        (("--dialect", "mysql"), "duckdb"),
    ],
)
def test_wrong_usage_is_refused(fit, refused, options, message):
    fit(rows(g=list("aaa"), x=[2, 4, 9], price=[5, 6, 7]), "--by", "g", "-t", "price")
    assert message in refused(*options, code=2)


@pytest.mark.parametrize(
    ("dialect", "names"), [("duckdb", ["a", "A"]), ("postgres", ["n" * 63 + "1", "n" * 63 + "2"])]
)
def test_names_that_the_database_confuses_are_refused(fit, refused, dialect, names):
    fit(rows(**{name: [2, 4, 9] for name in names}))
    assert "cannot tell column" in refused("--dialect", dialect)


def test_key_with_a_nul_is_refused(fit, refused):
    fit(rows(g=["a\0b"] * 3, x=[2, 4, 9]), "--by", "g")
    assert "holds a NUL" in refused()


def test_unnamed_column_can_be_left_out(cli, refused):
    cli("fit", table("train.csv", **{"": [0, 1, 2], "x": [2, 4, 9]}), "-p", "p.json")
    assert "leave it out with -x" in refused("--dialect", "postgres")
    assert '""' not in cli("export", "p.json", "--to", "sql", "--dialect", "postgres", "-x", "").out


@pytest.mark.parametrize("output", ["p.json", "link.sql"])
def test_output_may_not_be_the_sidecar(cli, fit, output):
    fit(rows(x=[2, 4, 9]))
    Path("link.sql").symlink_to("p.json")
    before = Path("p.json").read_bytes()
    cli("export", "p.json", "--to", "sql", "-o", output, code=2)
    assert Path("p.json").read_bytes() == before


@pytest.mark.parametrize("token", ["-999.9", "99999999", "1e20"])
def test_an_na_token_is_missing_in_a_float32_column(fit, agree, token):
    data = rows(x=pa.array([10, float(token), 30], pa.float32()))
    fit(data, f"--na={token}")
    assert agree(data)["x"] == [-1, None, 1]
    assert agree(rows(x=[1e8]))["x"] != [None]


def test_an_na_token_with_a_thousands_mark_is_that_number(cli, agree):
    train = table("t.csv", id=[0, 1, 2], x=["10", "9,999", "30"])
    cli("fit", train, "-p", "p.json", "--thousands", ",", "--na", "9,999")
    assert agree(rows(x=[9999, 9.999]))["x"] == [None, pytest.approx(-1.0001)]


@pytest.mark.parametrize("kinds", [("float64", "float32"), ("float32", "float64")])
def test_ties_are_found_in_the_other_precision(fit, agree, kinds):
    x = [0.1, 0.2, 0.2, 0.2, 0.7, 5, 6, 7, 8, 9]
    train, new = (rows(x=pa.array(x, kind), g=list("aaaaabbbbb")) for kind in kinds)
    fit(train, "-m", "standard+quantile", "--by", "g")
    assert agree(new)["x"][1:4] == [0.5] * 3


@pytest.mark.parametrize(
    ("trained", "met", "found"),
    [
        (["1e-05", "01", "NA"], [0.00001, 1.0, None], True),
        ([1, 2, None], ["01", "2.00", "NA"], True),
        (["1e-05", "0.5"], ["0.00001", "5e-1"], True),
        (["1.1", "7"], ["1.10", "007"], False),
        (["1.10", "007"], ["1.1", "7"], False),
        (
            ["2024-01-05 09:00:00+09:00", "2024-01-06"],
            ["2024-01-04 19:00:00-05", "2024-01-06"],
            True,
        ),
    ],
)
def test_keys_match_by_meaning_as_in_transform(fit, agree, trained, met, found):
    offsets = [10 * i for i in range(len(met))]
    fit(rows(g=trained * 2, x=offsets + [x + 4 for x in offsets]), "--by", "g", "-m", "minmax")
    scaled = agree(rows(g=met, x=[x + 1 for x in offsets]), "--unseen", "global")["x"]
    assert [y == 0.25 for y in scaled] == [found] * len(met)


@pytest.fixture
def groups_under(cli, fit, db):
    """Each row's scaled value, which is 0.25 in its own group, under a setting of PostgreSQL."""

    def run(setting, trained, met):
        offsets = [10 * i for i in range(len(met))]
        fit(rows(g=trained * 2, x=offsets + [x + 4 for x in offsets]), "--by", "g", "-m", "minmax")
        db.load(rows(g=met, x=[x + 1 for x in offsets]))
        query = cli("export", "p.json", "--to", "sql", "--dialect", db.dialect).out
        if db.dialect == "postgres":
            db.connection.execute(f"SET {setting}; SET TimeZone = 'Asia/Kolkata'")
        try:
            return db.query(f"SELECT id, x FROM ({query}) AS scaled")["x"]
        finally:
            if db.dialect == "postgres":
                db.connection.execute(f"RESET {setting.split()[0]}; RESET TimeZone")

    return run


@pytest.mark.parametrize("style", ["ISO", "German", "SQL, DMY", "Postgres, MDY"])
@pytest.mark.parametrize(
    "keys",
    [
        [date(2024, 1, 2), date(2024, 2, 1), None],
        [datetime(2024, 1, 2), datetime(2024, 2, 1, 8, 30, 0, 250000)],
        [datetime(2024, 1, 2, tzinfo=UTC), datetime(2024, 2, 1, 8, 30, tzinfo=UTC)],
    ],
    ids=["date", "timestamp", "zoned"],
)
def test_date_keys_do_not_depend_on_the_date_style(groups_under, style, keys):
    assert groups_under(f"DateStyle = '{style}'", keys, keys) == [0.25] * len(keys)


@pytest.mark.parametrize("style", ["postgres", "postgres_verbose", "sql_standard", "iso_8601"])
def test_an_interval_finds_the_group_of_its_duration(groups_under, style):
    seconds = [0, 3 * 3600, 86400, 27 * 3600, -3 * 3600, -90000.5, 0.000001, 400 * 86400 + 0.123457]
    keys = [*(timedelta(seconds=n) for n in seconds), None]
    assert groups_under(f"IntervalStyle = {style}", keys, keys) == [0.25] * len(keys)


def test_duration_keys_may_be_text_and_may_be_unseen(fit, agree):
    fit(rows(g=["0 days 03:00:00", "soon"] * 2, x=[0, 10, 4, 14]), "--by", "g", "-m", "minmax")
    assert agree(rows(g=["0 days 03:00:00", "soon"], x=[1, 11]))["x"] == [0.25, 0.25]
    met = rows(g=[timedelta(hours=3), timedelta(hours=4)], x=[1, 7])
    assert agree(met, "--unseen", "global")["x"] == [0.25, 0.5]


def test_a_group_with_one_knot_is_a_list(fit, agree):
    data = rows(g=list("aaab"), x=[0.1, 0.1, 1.7, 0.1])
    fit(data, "--by", "g", "-m", "quantile")
    agree(data)


def test_a_key_beyond_the_integers_of_sql_finds_its_group(fit, agree):
    data = rows(g=["1e+20", "1e+20", "b", "b"], x=[1.5, 2.5, 10.5, 30.5])
    fit(data, "--by", "g")
    assert agree(data, "--unseen", "global")["x"] == [-1, 1, -1, 1]


def test_a_key_is_text_or_a_number_whatever_its_type_is_called(cli, db):
    cli("fit", table("t.csv", id=range(4), g=[1.1, 1.1, 7, 7], x=[10, 30, 1, 3]), "--by", "g")
    text = cli("export", "t.scaler.json", "--dialect", db.dialect, "--table", "typed").out
    alias = "DOMAIN" if db.dialect == "postgres" else "TYPE"
    db.connection.execute("CREATE TYPE version AS ENUM ('1.10')")
    db.connection.execute(f"CREATE {alias} charge AS numeric(5, 2)")
    load = "CREATE TABLE typed AS SELECT 0 AS id, CAST('1.10' AS {}) AS g, 30 AS x"
    db.connection.execute(load.format("charge"))
    assert db.query(text)["x"] == [1]
    db.connection.execute("DROP TABLE typed")
    db.connection.execute(load.format("version"))
    with pytest.raises(db.error, match="group that training lacked"):
        db.query(text)
