"""Write the sample data: made-up loan applicants, split into train and test.

Run from anywhere: python sample_data/generate.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, TRAIN_ROWS = 500, 400
REGIONS = {"north": ("02", 1.25), "south": ("30", 0.85), "east": ("07", 1.1), "west": ("94", 1.0)}


def applicants():
    rng = np.random.default_rng(7)
    region = rng.choice(list(REGIONS), ROWS)
    age = np.clip(rng.normal(43, 12, ROWS), 19, 80).round()
    wealth = rng.normal(0, 1, ROWS)
    income = np.exp(10.7 + 0.7 * wealth) * [REGIONS[name][1] for name in region]
    debt_ratio = rng.beta(3, 6, ROWS)
    score = np.clip(rng.normal(680, 55, ROWS) + 12 * wealth, 300, 850).round()
    commute = rng.normal(14, 4, ROWS).clip(0.5).round(1)
    commute[17] = 1400.0  # Metres, typed into a field of kilometres.
    price = np.exp(12.3 + 0.4 * wealth + 0.006 * (age - 43) + rng.normal(0, 0.2, ROWS))
    risk = 9 * (debt_ratio - 0.4) - (score - 680) / 45 - 0.5 * wealth + rng.normal(0, 0.6, ROWS)
    table = pd.DataFrame(
        {
            "customer_id": np.arange(1001, 1001 + ROWS),
            "age": age.astype(int),
            "income": income.round(2),
            "debt_ratio": debt_ratio.round(3),
            "credit_score": pd.array(score, "Int64"),
            "commute_km": commute,
            "postcode": [f"{REGIONS[name][0]}{rng.integers(1000):03}" for name in region],
            "region": region,
            "price": price.round(-2).astype(int),
            "defaulted": (risk > 0).astype(int),
        }
    )
    table.loc[rng.random(ROWS) < 0.03, "income"] = None
    table.loc[rng.random(ROWS) < 0.04, "credit_score"] = None
    return table


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    table = applicants()
    for name, rows in (("train", table[:TRAIN_ROWS]), ("test", table[TRAIN_ROWS:])):
        rows.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
        rows.to_parquet(folder / f"{name}.parquet", index=False)
