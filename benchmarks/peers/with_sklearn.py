"""pandas + scikit-learn: with_sklearn.py SOURCE TARGET METHOD COLUMN_PREFIX"""

import sys

import pandas as pd
from sklearn import preprocessing as pre


def imputer():
    from sklearn.impute import SimpleImputer  # Only this method should pay for the import.

    return SimpleImputer(strategy="mean")


SCALERS = {
    "standard": pre.StandardScaler,
    "minmax": pre.MinMaxScaler,
    "robust": pre.RobustScaler,
    "maxabs": pre.MaxAbsScaler,
    "divstd": lambda: pre.StandardScaler(with_mean=False),
    "yeojohnson": lambda: pre.PowerTransformer("yeo-johnson"),
    "boxcox": lambda: pre.PowerTransformer("box-cox"),
    # By default it would fit on 10,000 rows, which is not the same work.
    "quantile": lambda: pre.QuantileTransformer(subsample=None),
    "fill:mean": imputer,
    "l1": lambda: pre.Normalizer("l1"),
    "l2": lambda: pre.Normalizer("l2"),
    "linf": lambda: pre.Normalizer("max"),
}


def main(source: str, target: str, method: str, prefix: str) -> None:
    is_csv = source.endswith(".csv")
    frame = pd.read_csv(source) if is_csv else pd.read_parquet(source)
    columns = [name for name in frame.columns if name.startswith(prefix)]
    frame[columns] = SCALERS[method]().fit_transform(frame[columns])
    if is_csv:
        frame.to_csv(target, index=False)
    else:
        frame.to_parquet(target, index=False, compression="snappy")


if __name__ == "__main__":
    main(*sys.argv[1:])
