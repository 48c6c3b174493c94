"""Every kind of table goes in, and the same kind comes out."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import featscale
from featscale import FeatscaleError
from featscale.sklearn import FeatScaler

TABLE = pa.table(
    {
        "user_id": [7, 8, 9, 2**62],
        "age": pa.array([20, 40, None, 60], pa.int16()),
        "price": [Decimal("1.5"), Decimal("2.5"), Decimal("3.5"), Decimal("5.5")],
        "city": ["a", "b", None, "b"],
        "kind": pa.array(list("uvuv")).dictionary_encode(),
        "when": [dt.datetime(2024, 1, day, tzinfo=dt.UTC) for day in (1, 2, 3, 4)],
        "tags": [[1], [], None, [2, 3]],
        "flag": [True, None, False, True],
    }
)
KINDS = {
    "pandas": lambda table: table.to_pandas(),
    "polars": pl.from_arrow,
    "table": lambda table: table,
    "chunked table": lambda table: pa.concat_tables([table[:1], table[1:]]),
    "batch": lambda table: table.to_batches()[0],
}
kinds = pytest.mark.parametrize("kind", KINDS)


def arrow(data):
    return pa.Table.from_pandas(data) if isinstance(data, pd.DataFrame) else pa.table(data)


@kinds
@pytest.mark.parametrize("trained", KINDS)
def test_any_kind_is_fitted_and_any_is_scaled(blocks, trained, kind):
    blocks(100)
    scaler = featscale.fit(KINDS[trained](TABLE), method="minmax")
    assert scaler.methods == {"age": "minmax", "price": "minmax"}
    data = KINDS[kind](TABLE)
    scaled = scaler.transform(data)
    assert type(scaled) is type(data)
    assert arrow(scaled)["age"].to_pylist() == [0, 0.5, None, 1]
    assert arrow(scaled)["price"].to_pylist() == [0, 0.25, 0.5, 1]
    assert arrow(scaled).drop_columns(["age", "price"]) == arrow(data).drop_columns(
        ["age", "price"]
    )
    assert arrow(scaled).column_names == TABLE.column_names
    assert arrow(scaler.inverse(scaled))["age"].to_pylist() == [20, 40, None, 60]


@kinds
def test_groups_conditions_and_dropped_rows(kind):
    data = KINDS[kind](TABLE)
    scaler = featscale.fit(
        data, method="minmax", columns="price", by="kind", where="when<2024-01-04"
    )
    scaled = arrow(scaler.transform(data, out_of_range="drop"))
    assert scaled["price"].to_pylist() == [0, 0, 1]
    assert scaled["user_id"].to_pylist() == [7, 8, 9]


@kinds
def test_a_bad_cell_and_a_column_of_splits_are_named(kind):
    with pytest.raises(FeatscaleError, match='row 1, column "city": "a" is not a number'):
        featscale.fit(KINDS[kind](TABLE), columns="city")
    both = TABLE.append_column("split", pa.array(["train", "train", "test", "test"]))
    with pytest.raises(FeatscaleError, match="split=train"):
        featscale.fit(KINDS[kind](both))


def test_an_arrow_table_from_pandas_keeps_its_index_and_converts_back():
    frame = pd.DataFrame(
        {"n": pd.array([2, 4, 5], "Int64")}, index=pd.Index([5.5, 7, 9], name="at")
    )
    table = pa.Table.from_pandas(frame)
    scaled = featscale.fit(table, method="maxabs").transform(table).to_pandas()
    assert scaled["n"].to_dict() == {5.5: 0.4, 7: 0.8, 9: 1}


@pytest.mark.parametrize("dtype", ["i1", ">f8", "f4", "f2", np.longdouble])
@pytest.mark.parametrize("order", "CF")
def test_every_column_of_an_array_is_scaled(blocks, dtype, order):
    blocks(100)
    x = np.array([[row % 2, row, 3 * row % 7] for row in range(40)], dtype, order=order)
    scaler = featscale.fit(x)
    assert list(scaler.methods) == ["x0", "x1", "x2"]
    exact = x.astype(float)
    assert_allclose(
        scaler.transform(x), (exact - exact.mean(axis=0)) / exact.std(axis=0), atol=1e-14
    )
    grouped = featscale.fit(x, method="minmax", by="x0").transform(x)
    assert_array_equal(grouped[-2:, :2], [[0, 1], [1, 1]])


def test_an_array_that_cannot_be_matched_is_refused():
    x = np.arange(6.0).reshape(3, 2)
    with pytest.raises(
        FeatscaleError, match="has 3 columns without names, and the scaler was fitted on 2"
    ):
        featscale.fit(x).transform(x.T)
    with pytest.raises(FeatscaleError, match="has no column names"):
        featscale.fit(TABLE).transform(x)
    for data, hint in [
        (x[0], "reshape"),
        (x.astype(str), "DataFrame"),
        (pl.LazyFrame(), "collect"),
    ]:
        with pytest.raises(FeatscaleError, match=hint):
            featscale.fit(data)
    assert np.isnan(featscale.fit(x).transform(np.ma.masked_equal(x, 3))).sum() == 1


@pytest.mark.parametrize(
    "make",
    [
        np.array,
        lambda y: np.array(y)[:, None],
        lambda y: pd.Series(y, index=["p", "q"], name="guess"),
        lambda y: pl.Series("guess", y),
        pa.array,
        lambda y: pa.chunked_array([y]),
    ],
)
def test_predictions_are_mapped_back_as_their_own_kind(make):
    scaler = featscale.fit(TABLE, method="minmax")
    prices, expected = scaler.inverse(make([0.25, 1.0]), columns="price"), make([2.5, 5.5])
    assert type(prices) is type(expected)
    assert_array_equal(np.asarray(prices), np.asarray(expected), strict=True)
    assert getattr(prices, "name", None) == getattr(expected, "name", None)
    with pytest.raises(FeatscaleError, match="columns="):
        scaler.inverse(make([0.25, 1.0]))


@pytest.mark.parametrize("kind", ["pandas", "polars", "table"])
def test_the_transformer_treats_every_table_alike(kind):
    data = KINDS[kind](TABLE)
    step = FeatScaler("divstd", exclude=[2]).fit(data, sample_weight=[1, 1, 1, 0])
    scaled = step.transform(data)
    assert type(scaled) is type(data)
    assert arrow(scaled)["age"].to_pylist() == [2, 4, None, 6]
    assert arrow(scaled)["user_id"] == TABLE["user_id"]
    assert arrow(step.inverse_transform(scaled))["age"].to_pylist() == [20, 40, None, 60]
    with pytest.raises(ValueError, match="is not a number") as raised:
        FeatScaler(columns="city").fit(data)
    assert isinstance(raised.value, FeatscaleError)


def test_a_loaded_step_is_left_as_it_is_by_fit_and_clone():
    train = pd.DataFrame({"id": [1, 2], "a": [0.0, 4], "y": [0.5, 1], "b": [0.0, 10]})
    featscale.fit(train, method="minmax", target="y").save("s.json")
    new = pd.DataFrame({"b": [5.0, 30, 20], "a": [1.0, 2, 8]})
    expected = new / [10, 4]
    step = FeatScaler.load("s.json")
    assert step.transform(new).equals(expected)
    assert step.transform(np.array([[7, 1, 5]])).tolist() == [[7, 0.25, 0.5]]
    named = FeatScaler.load("s.json").set_output(transform="pandas").fit_transform(np.ones((1, 3)))
    assert list(named) == ["id", "a", "b"]
    pipeline = clone(make_pipeline(step, LinearRegression())).fit(new, [1, 2, 3])
    assert pipeline[0].transform(new).equals(expected)
    assert list(pipeline[:1].get_feature_names_out()) == ["b", "a"]
    with pytest.raises(ValueError, match="4 columns without names"):
        step.transform(np.ones((1, 4)))


def test_a_column_is_never_taken_for_another():
    frame = pd.DataFrame({"a": [1.5, 2.5, 6.5], "b": [10.5, 30.5, 20.5]})
    scaler, column = featscale.fit(frame, target="b"), frame["b"]
    for data in (column, column.to_numpy(), frame[["b"]].to_numpy(), pa.array(column)):
        for call in (scaler.transform, scaler.inverse):
            with pytest.raises(FeatscaleError):
                call(data)
    assert scaler.inverse(scaler.transform(frame["a"])).tolist() == pytest.approx(
        frame["a"].tolist()
    )
    with pytest.raises(FeatscaleError, match="4 columns without names"):
        featscale.fit(frame.to_numpy()).check(np.tile(frame, 2))


def test_labels_that_are_numbers_are_names_unless_they_only_count():
    years = pd.DataFrame({2020: [0.0, 2], 2021: [0.0, 8]})
    featscale.fit(years, method="maxabs").save("s.json")
    assert FeatScaler.load("s.json").transform(years[[2021, 2020]]).iloc[1].tolist() == [1, 1]
    scaler = featscale.fit(years.to_numpy(), method="maxabs")
    assert scaler.transform(pd.DataFrame([[1.0, 2]])).to_dict("list") == {0: [0.5], 1: [0.25]}


def test_rare_types_are_scaled_or_kept():
    wide = pa.array([Decimal("1.5"), Decimal("3")], pa.decimal256(50, 2))
    table = pa.table({"x": wide, "s": pa.array(["p", "q"], pa.string_view())})
    scaler = featscale.fit(table[:1], method="maxabs")
    assert scaler.transform(table, out_of_range="drop").to_pydict() == {"x": [1], "s": ["p"]}
    frame = pl.DataFrame({"x": [1.5, 3], "big": pl.Series([2**100, 5], dtype=pl.Int128)})
    assert featscale.fit(frame).transform(frame).rows() == [(-1, 2**100), (1, 5)]


def test_the_result_shares_no_index_with_the_input():
    frame = pd.DataFrame({"x": [1.5, 2.5]})
    scaled = featscale.fit(frame).transform(frame)
    scaled.index.name = scaled.columns.name = "new"
    assert (frame.index.name, frame.columns.name) == (None, None)


def test_reports_are_the_commands(cli, samples):
    scaler = featscale.fit("train.csv", target="defaulted")
    scaler.save("s.json")
    pairs = [
        (
            scaler.check("test.csv", where="age>30"),
            ["check", "test.csv", "-ps.json", "--where=age>30"],
        ),
        (featscale.inspect("train.csv", exclude="age"), ["inspect", "train.csv", "-x", "age"]),
        (featscale.inspect("test.csv", scaler), ["inspect", "test.csv", "-ps.json"]),
        (featscale.inspect("s.json"), ["inspect", "s.json"]),
        (featscale.diff("s.json", "s.json"), ["diff", "s.json", "s.json"]),
    ]
    for report, args in pairs:
        assert report.to_dict() == json.loads(cli(*args, "--json").out)
        assert repr(report).split()[:12] == cli(*args).out.split()[:12]
        assert report.to_markdown() == cli(*args, "--markdown").out
    assert featscale.inspect(scaler).to_dict()["columns"] == pairs[-2][0].to_dict()["columns"]
    frame = pl.read_parquet("test.parquet")
    assert scaler.check(frame).ok
    drifted = scaler.check(frame.with_columns(pl.col("age") * 2))
    assert not drifted
    assert drifted.problems == ["1 column drifted: age"]
    assert featscale.inspect(frame).to_dict()["rows"] == len(frame)


def test_a_name_stays_text_in_a_notebook():
    frame = pd.DataFrame({"<script>x</script>": [20.5, 40.5]})
    scaler = featscale.fit(frame)
    for shown in (scaler, scaler.check(frame), featscale.inspect(frame)):
        assert "&lt;script&gt;x" in shown._repr_html_()
        assert "<script" not in shown._repr_html_()
    assert scaler.params == {frame.columns[0]: [{"step": "standard", "mean": 30.5, "std": 10}]}


def test_dir_lists_the_public_names():
    assert {"fit", "load", "inspect", "Scaler", "FeatscaleError"} <= set(dir(featscale))
    assert all(getattr(featscale, name) for name in dir(featscale))


@pytest.mark.parametrize("columns", [["a"], ["a", "b"], ["a", "b", "c", "d"], []])
def test_changing_a_result_leaves_the_callers_frame_alone(columns):
    frame = pd.DataFrame({"a": [1.5, 2.5], "b": [3.5, 5.5], "c": [1, 4], "d": pd.array([2, 8])})
    before = frame.copy()
    step = FeatScaler(columns=columns) if columns else FeatScaler(exclude="*")
    results = [step.fit_transform(frame), step.inverse_transform(frame)]
    if columns:
        results += [step.scaler_.transform(frame), step.scaler_.inverse(frame["a"])]
    for result in results:
        result.iloc[0] = 0
        result.index.name = "changed"
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 18, 2), pd.RangeIndex(4, name="row")])
def test_an_arrow_table_keeps_the_index_of_the_rows_that_are_not_dropped(index):
    scaler = featscale.fit(pd.DataFrame({"x": [0.5, 4.5]}))
    data = pa.Table.from_pandas(pd.DataFrame({"x": [0.5, 99, 2.5, 4.5]}, index=index))
    result = scaler.transform(data, out_of_range="drop").to_pandas()
    assert result.x.to_dict() == {index[0]: -1, index[2]: 0, index[3]: 1}
    assert result.index.name == index.name
