"""What cannot be reproduced is refused by name."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as sk
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import featscale
from featscale import FeatscaleError

TRAIN = pd.DataFrame({"a": [1.0, 2, 2, 2, 9], "b": [3.0, 1, 4, 7, 5]})


class Doubling(sk.StandardScaler):
    def transform(self, x):
        return 2 * super().transform(x)


def ranks(**options):
    return sk.QuantileTransformer(n_quantiles=5, **options)


def columns(*pairs):
    return make_column_transformer(*pairs, remainder="passthrough")


REFUSED = {
    "Normalizer cannot be converted": sk.Normalizer(),
    "Doubling cannot": Doubling(),
    "SimpleImputer cannot": columns((make_pipeline(SimpleImputer(), sk.RobustScaler()), ["a"])),
    "FunctionTransformer cannot": make_pipeline(sk.FunctionTransformer(np.log), sk.MaxAbsScaler()),
    r"(?s)Ridge cannot.*pipeline\[:-1\]": make_pipeline(sk.StandardScaler(), Ridge()),
    'column "a" 2 times': columns((sk.StandardScaler(), ["a"]), ("passthrough", ["a"])),
    "scales no column": columns(("drop", ["a"])),
    'transformer_weights for "z"': ColumnTransformer(
        [("z", sk.StandardScaler(), ["a"])], transformer_weights={"z": 2}
    ),
    "n_quantiles is 1,": sk.QuantileTransformer(n_quantiles=1),
    r"(?s)quantile_range=\(0, 100\).*iqr is not positive": sk.RobustScaler(
        quantile_range=(0, 100), unit_variance=True
    ),
    'ties in column "a".*PowerTransformer': make_pipeline(sk.PowerTransformer(), ranks()),
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusal_names_the_cause(words):
    with pytest.raises(FeatscaleError, match=words):
        featscale.from_sklearn(REFUSED[words].fit(TRAIN, TRAIN["b"]))


@pytest.mark.parametrize("thing", [sk.MinMaxScaler(), columns((sk.MinMaxScaler(), [0]))])
def test_an_unfitted_one_is_refused(thing):
    with pytest.raises(FeatscaleError, match="is not fitted"):
        featscale.from_sklearn(make_pipeline(thing))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("scaler", [sk.StandardScaler(), sk.MinMaxScaler(), ranks()])
def test_a_column_that_had_no_values_is_refused(scaler):
    with pytest.raises(FeatscaleError, match='no finite parameters for column "b"'):
        featscale.from_sklearn(scaler.fit(TRAIN.assign(b=np.nan)))


@pytest.mark.parametrize("others", [["a"], ["b", "a"]])
def test_parts_that_were_fitted_on_other_columns_are_refused(others):
    parts = sk.StandardScaler().fit(TRAIN), sk.MaxAbsScaler().fit(TRAIN[others])
    with pytest.raises(FeatscaleError, match=r"MaxAbsScaler.*columns that reach it"):
        featscale.from_sklearn(make_pipeline(*parts))


def test_a_tied_end_that_the_original_ranks_in_the_middle_is_refused():
    # At this size, adding 1e-7 changes nothing, so scikit-learn does not see that it is the end.
    original = ranks(output_distribution="normal").fit(TRAIN.clip(lower=2) * 1e10)
    with pytest.raises(FeatscaleError, match=r'column "a" it scales 20000000000\.0 to'):
        featscale.from_sklearn(original)


def test_a_float32_lambda_is_refused_with_a_way_out():
    original = sk.PowerTransformer().fit(TRAIN.astype(np.float32))
    original.lambdas_[:] = 0.1
    with pytest.raises(FeatscaleError, match=r"(?s)fitted on float32.*astype"):
        featscale.from_sklearn(original)


def test_a_changed_formula_is_noticed(monkeypatch):
    original = sk.MaxAbsScaler().fit(TRAIN)
    monkeypatch.setattr(sk.MaxAbsScaler, "transform", lambda self, x: x / self.scale_ + 1e-8)
    with pytest.raises(FeatscaleError, match="featscale would give"):
        featscale.from_sklearn(original)
