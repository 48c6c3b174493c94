import pickle
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from support import read_json, write

import featscale
from featscale import FeatscaleError


@pytest.fixture
def scaler():
    return featscale.fit(pd.DataFrame({"age": [20, 60], "income": [0.0, 8.0]}), method="minmax")


def test_path_and_command_give_the_same_sidecar(cli, samples):
    cli(
        "fit",
        "train.csv",
        "-m",
        "robust",
        "-t",
        "price",
        "-s",
        "price=log",
        "--where",
        "region!=east",
    )
    featscale.fit(
        Path("train.csv"),
        method="robust",
        target="price",
        scale={"price": "log"},
        where="region!=east",
    ).save("api.json")
    assert Path("api.json").read_bytes() == Path("train.scaler.json").read_bytes()


def test_csv_parquet_and_frame_agree(samples):
    test = pd.read_parquet("test.parquet")
    sources = ("train.csv", "train.parquet", pd.read_csv("train.csv", dtype=str))
    first, *others = (featscale.fit(source).transform(test) for source in sources)
    for other in others:
        pd.testing.assert_frame_equal(other, first, rtol=1e-12)


def test_transform_makes_a_new_frame_with_the_same_index(scaler):
    frame = pd.DataFrame(
        {"when": pd.to_datetime(["2024-01-05"] * 2), "income": [2.0, None], "age": [30, 40]},
        index=pd.Index(["r", "r"], name="key"),
    )
    before = frame.copy()
    result = scaler.transform(frame)
    pd.testing.assert_frame_equal(result, frame.assign(income=[0.25, None], age=[0.25, 0.5]))
    result.iloc[0, 0], result.iloc[0, 1] = pd.NaT, 9
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "column",
    [
        pd.array([30, None], "Int64"),
        pd.array([30, None], "Float32"),
        pd.array([30, None], pd.ArrowDtype(pa.int16())),
        pd.array([" 30 ", "N/A"], "str"),
        np.array([Decimal(30), None], object),
        np.array([30, "?"], object),
        np.array([30.0, pd.NA], object),
        pd.Categorical([30, None]),
        pd.arrays.SparseArray([30, np.nan]),
        np.array([30, np.nan], ">f8"),
        np.array([30, np.nan], np.longdouble),
    ],
    ids=lambda column: str(column.dtype),
)
def test_any_column_type_that_holds_numbers(scaler, column):
    assert_allclose(
        scaler.transform(pd.DataFrame({"age": column, "income": 0}))["age"], [0.25, np.nan]
    )


def test_selection_in_a_frame():
    frame = pd.DataFrame(
        {
            0: [2.0, 5.0],
            "text": ["2", "5"],
            "zip": ["02134", "10001"],
            "flag": [True, False],
            "kind": pd.Categorical([2, 5]),
            "span": pd.to_timedelta([2, 5], "D"),
            "period": pd.period_range("2024", periods=2, freq="D"),
            "lists": [[2], [5]],
            "complex": [2j, 5j],
        }
    )
    scaler = featscale.fit(frame)
    assert scaler.methods == {"0": "standard", "text": "standard"}
    assert scaler.transform(frame)[0].tolist() == [-1, 1]


def test_one_row(scaler):
    row = {"income": None, "name": "NA", "age": " 30"}
    assert scaler.transform(row) == {"income": None, "name": "NA", "age": 0.25}
    assert scaler.transform({"age": np.int8(80), "income": "n/a"}, out_of_range="clip")["age"] == 1
    assert scaler.inverse({"guess": 0.5}, map={"guess": "age"}) == {"guess": 40}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"age": "12k", "income": 1}, 'column "age": "12k" is not a number'),
        ({"age": 1, "income": float("inf")}, "not a finite number"),
        ({"age": 10**400, "income": 1}, "not a finite number"),
        ({"age": "true", "income": 1}, '"true" is not a number'),
        ({"age": 1}, "needs: income"),
    ],
)
def test_bad_rows_raise(scaler, row, words):
    for data in (row, pd.DataFrame([row], dtype=object)):
        with pytest.raises(FeatscaleError, match=words):
            scaler.transform(data)


def test_drop_keeps_the_labels_of_the_other_rows(scaler, blocks):
    blocks(24)
    frame = pd.DataFrame({"age": [20, 99] * 10, "income": 4.0}, index=range(100, 120))
    result = scaler.transform(frame, out_of_range="drop")
    assert result.to_dict("index") == {i: {"age": 0, "income": 0.5} for i in range(100, 120, 2)}


def test_empty_frame(scaler):
    assert scaler.transform(pd.DataFrame({"age": [], "income": []})).shape == (0, 2)
    with pytest.raises(FeatscaleError, match="no rows"):
        featscale.fit(pd.DataFrame({"age": []}))


def test_errors_are_featscale_errors(scaler):
    write("notes.json", "{}")
    for call in (
        lambda: featscale.fit("absent.csv"),
        lambda: featscale.fit([1, 2]),
        lambda: featscale.fit(pd.DataFrame({"x": [2, 5]}), columns=[]),
        lambda: featscale.fit(pd.DataFrame({"x": [2, 5]}), jobs=-1),
        lambda: featscale.fit(pd.DataFrame({"x": [2, 5]}), methd="log"),
        lambda: featscale.load("notes.json"),
        lambda: scaler.save("notes.json"),
        lambda: scaler.save("absent/scaler.json"),
        lambda: scaler.transform({"age": 1, "income": 1}, out_of_range="wrap"),
    ):
        with pytest.raises(FeatscaleError):
            call()
    assert read_json("notes.json") == {}


def test_save_keeps_the_leak_guard(samples):
    featscale.fit("train.csv").save("s.json")
    with pytest.raises(FeatscaleError, match="held out"):
        featscale.fit("test.csv").save("s.json")
    featscale.fit("test.csv", force=True).save("s.json")
    assert read_json("s.json")["source"]["path"] == "test.csv"


def test_scaler_can_be_pickled(scaler):
    assert pickle.loads(pickle.dumps(scaler)).transform({"age": 30, "income": 8})["age"] == 0.25


def test_package_is_typed():
    assert files("featscale").joinpath("py.typed").is_file()


def test_a_file_is_scaled_into_another_as_by_the_command(cli, samples):
    scaler = featscale.fit("train.csv", method="robust")
    scaler.save("s.json")
    scaler.transform(Path("test.parquet"), output=Path("out.csv"), digits=9)
    assert (
        Path("out.csv").read_bytes()
        == cli("transform", "test.parquet", "-ps.json", "--digits=9").stdout
    )
    scaler.inverse("out.csv", output="back.parquet")
    assert np.allclose(
        pd.read_parquet("back.parquet")["age"], pd.read_parquet("test.parquet")["age"]
    )
    for wrong, message in [({}, "output="), ({"output": "test.csv"}, "also an input")]:
        with pytest.raises(featscale.FeatscaleError, match=message):
            scaler.transform("test.csv", **wrong)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"header": -1}, "--header takes a whole number of at least 1"),
        ({"header": "infer"}, "--header takes a whole number of at least 1"),
        ({"header": True}, "--header takes a whole number of at least 1"),
        ({"header": [0, 1]}, "--header takes a whole number of at least 1"),
        ({"header_rows": 0}, "--header-rows takes a whole number from 1 to 100"),
        ({"delimiter": 5}, "delimiter must be text"),
    ],
)
def test_reading_options_are_checked_as_on_the_command_line(samples, option, message):
    with pytest.raises(featscale.FeatscaleError, match=message):
        featscale.fit("train.csv", **option)


def test_a_dict_is_one_row_and_reads_as_a_frame_of_it():
    scaler = featscale.fit(pd.DataFrame({"x": [0.0, 4.0]}))
    in_frame = scaler.transform(pd.DataFrame({"x": [True]})).x[0]
    assert scaler.transform({"x": True})["x"] == in_frame == -0.5
    for values in ([1, 2], np.ones(1), pd.Series([1.0])):
        with pytest.raises(featscale.FeatscaleError, match="a dict is one row"):
            scaler.transform({"x": values})


def test_an_output_of_none_is_no_output(scaler, capfd):
    frame = pd.DataFrame({"age": [30], "income": [2.0]})
    assert scaler.transform(frame, output=None).values.tolist() == [[0.25, 0.25]]
    frame.to_csv("new.csv", index=False)
    with pytest.raises(FeatscaleError, match="scaled into another file"):
        scaler.transform("new.csv", output=None)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("null", [None, pd.NA, pd.NaT, np.nan])
def test_every_null_of_pandas_is_missing_in_a_row(scaler, null):
    assert scaler.transform({"age": null, "income": 2}) == {"age": None, "income": 0.25}


def test_predictions_map_to_a_column_whose_name_has_an_equals_sign():
    scaler = featscale.fit(pd.DataFrame({"k=1": [0.5, 4.5], "b": [1.5, 2.0]}), method="minmax")
    assert_allclose(scaler.inverse(np.array([0.5]), map={"p": "k=1"}), [2.5])
    scaler = featscale.fit(pd.DataFrame({"=k": [0.5, 4.5], "b": [1.5, 2.0]}), method="minmax")
    assert_allclose(scaler.inverse(np.array([0.5]), map={"p": "=k"}), [2.5])


def test_a_misspelt_keyword_is_refused_even_if_it_is_none():
    scaler = featscale.fit(pd.DataFrame({"x": [0.5, 2.5]}))
    assert scaler.transform({"x": 2.5}, output=None) == {"x": 1}
    with pytest.raises(featscale.FeatscaleError, match="no option called outptu"):
        scaler.transform({"x": 2.5}, outptu=None)


def test_a_series_of_another_name_is_not_scaled_as_the_only_column():
    frame = pd.DataFrame({"area": [0.5, 2.5], "price": [10.0, 20]})
    scaler = featscale.fit(frame[["area"]])
    with pytest.raises(featscale.FeatscaleError, match='no column "price"'):
        scaler.transform(frame.price)
    assert featscale.fit(frame[["area"]].to_numpy()).transform(frame.area).tolist() == [-1, 1]
    assert scaler.inverse(pd.Series([1.0], name="predicted")).tolist() == [2.5]


@pytest.mark.parametrize("folds", [iter([0, 1]), map(int, "01"), np.array([0, 1]), {0, 1}])
def test_any_iterable_of_values_selects_the_training_rows(folds):
    frame = pd.DataFrame({"x": [1.0, 2, 3, 4, 100, 200], "fold": [0, 0, 1, 1, 2, 2]})
    assert featscale.fit(frame, columns="x", where={"fold": folds}).params["x"][0]["mean"] == 2.5


@pytest.mark.parametrize(("value", "mean"), [("=a", 1.5), ("a", 20), (np.array("a"), 20)])
def test_a_value_to_select_is_taken_as_it_is(value, mean):
    frame = pd.DataFrame({"x": [1.0, 2, 10, 30], "g": ["=a", "=a", "a", "a"]})
    assert featscale.fit(frame, where={"g": value}).params["x"][0]["mean"] == mean


@pytest.mark.parametrize(
    "keys",
    [
        [b"\xc8", b"\xc9"],
        pd.Categorical([1, "a"]),
    ],
)
def test_unusual_keys_stay_apart_in_a_frame_and_in_a_row(keys):
    frame = pd.DataFrame({"g": pd.Series(keys).repeat(2), "x": [1.0, 2, 10, 30]})
    scaler = featscale.fit(frame, by="g")
    assert scaler.transform(frame).x.tolist() == [-1, 1, -1, 1]
    assert scaler.transform({"g": keys[0], "x": 2})["x"] == 1
    assert scaler.transform({"g": keys[1], "x": 10})["x"] == -1


def test_a_row_of_a_frame_is_not_scaled_as_the_only_column():
    scaler = featscale.fit(pd.DataFrame({"x": [0.5, 2.5]}))
    row = pd.DataFrame({"x": [2.5], "id": [77]}).iloc[0]
    with pytest.raises(FeatscaleError, match="a row, not a column"):
        scaler.transform(row)
    assert scaler.transform(row.to_dict()) == {"x": 1, "id": 77}
    assert scaler.transform(pd.Series([0.5, 2.5], ["x", "y"], name="x")).tolist() == [-1, 1]


def test_a_footer_is_not_silently_fitted_in_a_frame():
    with pytest.raises(FeatscaleError, match="skip_footer is for CSV"):
        featscale.fit(pd.DataFrame({"x": [0.5, 2.5, 3.0]}), skip_footer=1)


def test_the_result_has_attrs_of_its_own(scaler):
    frame = pd.DataFrame({"age": [30], "income": [2.0]})
    frame.attrs = {"units": {"age": "years"}}
    scaler.transform(frame).attrs["units"]["age"] = "none"
    assert frame.attrs == {"units": {"age": "years"}}


def test_pools_may_be_slices_of_the_column_index():
    frame = pd.DataFrame({"a": [0.5, 1], "b": [1, 1.5], "c": [2.5, 3], "d": [3, 3.5]})
    params = featscale.fit(frame, shared=[frame.columns[:2], frame.columns[2:]]).params
    assert [params[name][0]["mean"] for name in "abcd"] == [1, 1, 3, 3]
