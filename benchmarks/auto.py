"""Score `auto` against `standard` on real tables, and print the results as Markdown.

A score is AUC or R² in points (hundredths), averaged over three models that depend on scale.
"""

import argparse
import os

import numpy as np
import pandas as pd
from auto_tables import HALVES, TABLES
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR

import featscale

FOLDS = 5
NEIGHBOURS = 15
# An SVM's cost grows with the square of the rows, so each repeat draws at most this many.
ROWS = 1000


def folds(table, seed):
    """Each fold's training rows and test rows."""
    rows = np.random.default_rng(seed).permutation(len(table.target))[:ROWS]
    splitter = (StratifiedKFold if table.classes else KFold)(FOLDS)
    return [(rows[a], rows[b]) for a, b in splitter.split(rows, table.target.iloc[rows])]


def scale(table, train, method):
    """All rows, scaled by a fit on the training rows alone."""
    features = table.features
    scaler = featscale.fit(features.iloc[train], method=f"fill:median+{method}", columns="*")
    return scaler.transform(features).to_numpy()


def predict_classes(x, y, new):
    """Each model's confidence in each class, or in the second of two."""
    near = KNeighborsClassifier(NEIGHBOURS).fit(x, y).predict_proba(new)
    linear = LogisticRegression(max_iter=1000).fit(x, y).predict_proba(new)
    svm = SVC().fit(x, y).decision_function(new)
    return [near[:, 1], svm, linear[:, 1]] if svm.ndim == 1 else [near, svm, linear]


def predict_amounts(x, y, new):
    # The defaults of SVR assume a target of unit spread.
    z = (y - y.mean()) / y.std()
    models = KNeighborsRegressor(NEIGHBOURS), SVR(), Ridge()
    return [model.fit(x, z).predict(new) * y.std() + y.mean() for model in models]


def auc(y, confidence):
    """With more than two classes, the mean of each against the rest."""
    return roc_auc_score(y if confidence.ndim == 1 else pd.get_dummies(y), confidence)


def score(table, method, seed):
    """One cross-validation, judged on the predictions of all its folds together."""
    predict, metric = (predict_classes, auc) if table.classes else (predict_amounts, r2_score)
    y, truth, predictions = table.target.to_numpy(), [], []
    for train, test in folds(table, seed):
        x = scale(table, train, method)
        truth.append(y[test])
        predictions.append(predict(x[train], y[train], x[test]))
    by_model = np.concatenate(predictions, axis=1)
    return 100 * np.mean([metric(np.concatenate(truth), guesses) for guesses in by_model])


def report(half, method, repeats):
    print(f"| Table ({half}) | Rows × features | Score | `standard` | `{method}` | Gain |")
    print("|---|---|---|---|---|---|")
    gains = []
    for name in HALVES[half]:
        table = TABLES[name]()
        plain, chosen = (
            np.array([score(table, chain, seed) for seed in range(repeats)])
            for chain in ("standard", method)
        )
        gain = chosen - plain
        gains.append(gain.mean())
        print(
            f"| {name} | {len(table.target):,} × {table.features.shape[1]} "
            f"| {'AUC' if table.classes else 'R²'} | {plain.mean():.2f} | {chosen.mean():.2f} "
            f"| {gain.mean():+.2f} ± {gain.std(ddof=1) / np.sqrt(repeats):.2f} |",
            flush=True,
        )
    summarise(half, gains)
    return gains


def summarise(label, gains):
    worst, median, mean = min(gains), np.median(gains), np.mean(gains)
    print(f"\nGain ({label}): worst {worst:+.2f}, median {median:+.2f}, mean {mean:+.2f}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, help="score one half of the tables, not both")
    parser.add_argument("--method", default="auto", help="the chain to set against standard")
    parser.add_argument("--repeats", type=int, default=30, help="cross-validations per table")
    args = parser.parse_args()
    if "FEATSCALE_CORPUS" not in os.environ:
        parser.error("set FEATSCALE_CORPUS to a folder whose real/ has the files of auto_tables.py")
    if args.repeats < 2:
        parser.error("a standard error needs at least 2 repeats")
    if args.half:
        report(args.half, args.method, args.repeats)
    else:
        summarise("all", [g for half in HALVES for g in report(half, args.method, args.repeats)])


if __name__ == "__main__":
    main()
