"""`export --to python`: the module gives what `Scaler.transform` gives for a dict."""

import json
import random
import runpy
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from support import table, write

import featscale
from featscale.steps.functions import Cbrt

NORMS = ("l1", "l2", "linf")
SERVER = """
import json, runpy, sys
function = runpy.run_path("scale.py")[sys.argv[1]]
json.dump([function(row) for row in json.load(sys.stdin)], sys.stdout)
"""


def serve(function, frame):
    """Call the module in a Python that sees no installed package."""
    command = [sys.executable, "-I", "-S", "-c", SERVER, function]
    rows = json.dumps(frame.to_dict("records"))
    done = subprocess.run(command, input=rows, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "NaN" not in done.stdout.replace('"g": NaN', "")
    return pd.DataFrame(json.loads(done.stdout))


@pytest.fixture
def export(cli):
    def run(*options):
        cli("export", "p.json", "-o", "scale.py", *options)
        return runpy.run_path("scale.py")

    return run


def fit(data, **options):
    featscale.fit(pd.DataFrame(data) if isinstance(data, dict) else data, **options).save("p.json")
    return featscale.load("p.json")


def agree(ours, theirs, row, **options):
    """Both stop, or both give the same row. Returns whether they gave one."""
    try:
        expected = theirs(row, **options)
    except featscale.FeatscaleError:
        with pytest.raises(ValueError):
            print(row, ours(row))
        return False
    found = ours(row)
    assert list(found) == list(expected)
    for name, value in expected.items():
        if value is not row[name] or found[name] is not value:
            wanted = None if value is None else pytest.approx(value, rel=1e-9, abs=1e-12)
            assert found[name] == wanted, (name, row[name], row)
    return True


@pytest.mark.parametrize("by", [None, "g"])
def test_every_step_agrees_with_transform_on_the_standard_library_alone(cli, every_step, by):
    case = every_step(by=by)
    cli("export", "p.json", "-o", "scale.py")
    scaled, expected = serve("transform", case.rows), case.scaler.transform(case.rows)
    assert list(scaled) == list(case.rows)
    case.assert_close(scaled, expected)

    normed = [n for n, chain in case.scaler.methods.items() if any(s in chain for s in NORMS)]
    back, columns = serve("inverse", scaled.drop(columns=normed)), set(case.columns) - set(normed)
    case.assert_close(back, case.scaler.inverse(expected.drop(columns=normed)), columns)
    case.assert_close(back[:60], case.train, set(case.reversible) & columns)


EXTREMES = [0.0, -0.0, 1.0, -1.0, 3.0, -3.0, 0.5, 1e-300, 720.0, -720.0, 1e9, 1e200, -1e308, None]


def test_extreme_values_agree_or_stop_both(every_step, export):
    case, rng = every_step(by="g"), random.Random(0)
    module, (row,) = export(), case.train.head(1).to_dict("records")
    outcomes = set()
    for i in range(len(case.chains)):
        names = [f"c{i}_{j}" for j in range(3)]
        for value in EXTREMES:
            changed = {rng.choice(names): value, "g": rng.choice(["north", None])}
            part = {name: row[name] for name in names} | changed
            outcomes.add(agree(module["inverse"], case.scaler.inverse, part))
            if rng.random() < 0.25:
                outcomes.add(agree(module["transform"], case.scaler.transform, row | changed))
    assert outcomes == {True, False}


CELLS = [
    *(1.5, 7, -0.0, True, None, float("nan"), float("inf"), 10**400, 1e308, [1.0], 1j, b"2.5"),
    *(Decimal("2.50"), Decimal("NaN"), Fraction(1, 2), pd.NA, pd.NaT, date(2024, 1, 5)),
    *(np.float32(0.2), np.float64(3), np.int64(4), np.bool_(True), np.float32("nan")),
    *(-999.9, float(np.float32(-999.9)), np.float32(-999.9), np.float32(99999999), 1e8, 99999999),
    *("1,2", "1.2", "1.234", "1,234", "1.234,5", "1,234.5", "0,5", "007", "1e5", "1 000", "12'0"),
    *(
        "",
        " NA ",
        "n/a",
        "?",
        "gone",
        "-999.9",
        "-999,90",
        "inf",
        "1e400",
        "−3",
        "1_0",
        "٣",
        "TRUE",
    ),
    *("$5", "5 $", "-$1,234.50", "$1.234", "$NA", "€5", "12%", "5 kg", " 6\n", "nan", "0x10"),
]
TRAINING = {
    "plain": ("a,b,flag\n1.5,2,true\n-999.9,5,false\n4,gone,true\n7,9,true\n", {}),
    "commas": ("a;b;flag\n1,5;1.002,5;true\n3;5;false\n4;gone;true\n", {}),
    "units": ('a,b,flag\n$1.50,2%,true\n"$1,300.25",5%,false\n$4,6%,true\n', {}),
    "told": ("a,b,flag\n1,2,true\n1 000,5,false\n4,6,true\n", {"thousands": "space"}),
}


@pytest.mark.parametrize("training", [*TRAINING, "frame"])
def test_cells_are_read_as_transform_reads_them(export, training):
    text, options = TRAINING.get(training, ("", {}))
    frame = {"a": ["1,5", "1.002,25", "4"], "b": [2, 5, 6], "flag": [True, False, True]}
    data, na = write("t.csv", text) if text else frame, ["-999.9", "gone", "99999999"]
    scaler = fit(data, columns="a,b,flag", na=na * (training != "told"), **options)
    module, rng, passed = export(), random.Random(training), 0
    for _ in range(600):
        row = {name: rng.choice(CELLS) if rng.random() < 0.6 else 2.0 for name in frame}
        passed += agree(module["transform"], scaler.transform, row)
        agree(module["inverse"], scaler.inverse, row)
    assert 100 < passed < 500


TOKYO = timezone(timedelta(hours=9))
KEYS = [
    *(None, "", "NA", float("nan"), pd.NA, 3, 3.0, "3", " 3.0", "03", "3.00", "3e0", 1e16, 10**16),
    *(0.1, np.float32(0.1), float(np.float32(0.1)), "0,1", "1.1", "1.10", Decimal("1.10"), "inf"),
    *(True, "TRUE", "é", "e\u0301", "É", b"north", "north ", date(2024, 1, 5), "08:30:00.000"),
    *(datetime(2024, 1, 5), "2024-01-05T00:00:00Z", datetime(2024, 1, 5, 9, tzinfo=TOKYO)),
]


@pytest.mark.parametrize(
    ("trained", "unseen"),
    [
        ([3.0, 0.1, 1.1, 1e16, None, float("inf")], "error"),
        (["3", "1.10", "0,1", "NA"], "error"),
        (["north", "é", "true", "NA", "08:30:00", "03"], "global"),
        (["2024-01-05 09:00:00+09:00", "2024-01-06 00:00:00+09:00"], "error"),
    ],
)
def test_rows_find_the_group_that_transform_finds(export, trained, unseen):
    pairs = [(key, other) for key in trained for other in (3, 4)] * 2
    data = dict(zip("gh", zip(*pairs, strict=True), strict=True))
    scaler = fit(data | {"x": np.arange(len(pairs)) ** 2.5}, by="g,h", method="fill:mean+standard")
    transform = export("--unseen", unseen)["transform"]
    outcomes = {
        agree(transform, scaler.transform, {"g": g, "h": h, "x": x}, unseen=unseen)
        for g in KEYS
        for h in (3, "4.0", "03", None)
        for x in (1.0, None)
    }
    assert outcomes == {True, unseen == "global"}


@pytest.mark.parametrize("kinds", [("float64", "float32"), ("float32", "float64")])
def test_ties_are_found_in_the_other_precision(export, kinds):
    x = np.array([0.1, 0.2, 0.2, 0.2, 0.7, 5, 6, 7, 8, 9])
    data = {"x": x.astype(kinds[0]), "y": x**2 + np.arange(10), "g": list("aaaaabbbbb")}
    fit(data, method="standard+quantile", by="g")
    row = {"x": float(x.astype(kinds[1])[1]), "y": 1.0, "g": "a"}
    assert export()["transform"](row)["x"] == 0.5


@pytest.mark.parametrize("error", [-1e-15, 1e-15])
def test_a_tie_keeps_its_rank_where_the_logarithm_rounds_differently(export, monkeypatch, error):
    fit({"x": [1, 5, 5, 5, 9]}, method="log+quantile", columns="x")
    transform = export()["transform"]
    monkeypatch.setitem(transform.__globals__, "ln", lambda x: float(np.log(x)) + error)
    assert transform({"x": 5.0}) == {"x": 0.5}


LABELS = [
    *(["a", "b", "price"], ["b", "note", "a"], [" A", "B"], ["A", "a ", "b"], ["price"], []),
    *(["a", "b", "a_z", "b_z"], ["a", "price"], [0, 1, 2], ["c1", "c2", "c3"], ["a", "b", 7]),
]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("a,b,price\n", {"target": "price", "scale": {"a,b": "zca", "price": "log"}}),
        ("", {"no_header": True}),
    ],
)
def test_columns_are_matched_as_transform_matches_them(export, header, options):
    scaler = fit(write("t.csv", header + "1.5,2.5,3.5\n4,7,9\n5,3,2\n"), **options)
    module = export()
    rows = [{label: 2.0 + i for i, label in enumerate(labels)} for labels in LABELS]
    for name in ("transform", "inverse"):
        assert {agree(module[name], getattr(scaler, name), row) for row in rows} == {True, False}


HOSTILE = [
    '"""; raise SystemExit #',
    "'); open('touched', 'w'); ('",
    "a\nimport sys\r\\",
    "{0} %s {name}",
    "    PARAMETERS\n",
    "row.items():\n",
    "年齢\u2028\u202e\x0c\0",
    "x",
    "transform",
    "# -*- coding: utf-7 -*-",
    "long name " * 30,
]


def test_names_keys_and_tokens_stay_data(export):
    key, *names = HOSTILE
    data = {key: HOSTILE * 2} | {name: np.arange(22.0) ** (i + 1) for i, name in enumerate(names)}
    scaler = fit(data, by=[key], method="standard+quantile", na=HOSTILE, target=names[0])
    assert len(scaler.methods) == len(names) - 1
    module = export()
    for row in pd.DataFrame(data).to_dict("records"):
        assert agree(module["transform"], scaler.transform, row | {"x": HOSTILE[1]})
        assert agree(module["inverse"], scaler.inverse, row)
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"g": "a", "x": "12k"}, 'column "x": "12k" is not a number'),
        ({"g": "a", "x": 0}, 'column "x": "0.0" is outside the domain of log, which needs x > 0'),
        ({"g": "c", "x": 1}, 'training lacked: g = "c"'),
        ({"x": 1}, "the row lacks g"),
    ],
)
def test_an_error_names_the_column(export, row, message):
    fit({"g": list("aabb"), "x": [2, 4, 10, 30]}, by="g", method="log")
    with pytest.raises(ValueError, match=message):
        export()["transform"](row)


def test_a_row_norm_has_no_inverse(cli, export):
    fit({"a": [1.5, 2], "b": [3.5, 5]}, method="l2")
    assert "inverse" not in export()
    assert "l2 has no inverse" in cli("export", "p.json", "--inverse", "-o", "s.py", code=2).err


def test_columns_left_out_of_the_inverse_are_still_scaled(export):
    data = {"a": [1.5, 2], "b": [3.5, 5], "price": [10.0, 30]}
    fit(data, method="l2", target="price", scale={"price": "standard"})
    with pytest.raises(ValueError, match="a row norm has no inverse"):
        export()["inverse"]({"a": 0.6, "b": 0.8, "price": 1})
    module = export("--inverse", "-x", "a,b")
    scaled = module["transform"]({"a": 3, "b": 4, "price": 30})
    assert module["inverse"](scaled) == {"a": 0.6, "b": 0.8, "price": 30}


def test_module_follows_the_formula_of_the_step(export, monkeypatch):
    fit({"x": [1.5, 2, 9]}, method="cbrt")
    monkeypatch.setattr(Cbrt, "apply", lambda self, x: 8 / (x - (1 - x)))
    assert export()["transform"]({"x": 2.5}) == {"x": 2}


@pytest.mark.parametrize(
    ("options", "start"),
    [
        (["-o", "out.PY"], b'"""A fitted'),
        (["-o", "out.onnx"], b"\x08\x08"),
        (["-o", "out.txt"], b"-- Written"),
        (["-o", "out.sql", "--to", "python"], b'"""A fitted'),
    ],
)
def test_the_extension_decides_the_target_unless_to_does(cli, options, start):
    cli("fit", table("t.csv", x=[1.5, 2, 9]), "-p", "p.json")
    cli("export", "p.json", *options)
    assert Path(options[1]).read_bytes().startswith(start)
    assert cli("export", "p.json").out.startswith("-- Written")


@pytest.mark.parametrize("option", [("--table", "sales"), ("--dialect", "postgres")])
def test_options_for_sql_are_refused_elsewhere(cli, option):
    assert "is for SQL" in cli("export", "p.json", "-o", "s.py", *option, code=2).err


@pytest.mark.parametrize(
    "original",
    [
        preprocessing.MinMaxScaler((-1, 3), clip=True),
        preprocessing.PowerTransformer(standardize=False),
        preprocessing.QuantileTransformer(n_quantiles=20, output_distribution="normal"),
    ],
    ids=lambda original: type(original).__name__,
)
def test_a_converted_scaler_is_exported_too(export, original):
    old, new = np.random.default_rng(2).lognormal([0, 3], size=(2, 50, 2)).round(1)
    featscale.from_sklearn(original.fit(old)).save("p.json")
    transform = export()["transform"]
    scaled = [list(transform({"x0": a, "x1": b}).values()) for a, b in new.tolist()]
    np.testing.assert_allclose(scaled, original.transform(new), rtol=0, atol=1e-9)
