import numpy as np
import pandas as pd
import pytest
from support import METHODS

import featscale

CHAINS = [
    "fill:median+log1p+standard",
    "winsorize+robust+quantile",
    "standard+l2+minmax",
    "log+standard+quantile",
    "l1+quantile",
]


class EveryStep:
    """One sidecar, p.json, with three columns under each step: skewed, tied and constant."""

    def __init__(self, without=(), by=None):
        chains = [c for c in METHODS + CHAINS if not any(part in c for part in without)]
        self.chains = ["fill:mean+zca" if chain == "zca" else chain for chain in chains]
        self.train, self.new = self._draw(0), self._draw(1)
        scale = {f"c{i}_*": chain for i, chain in enumerate(self.chains)}
        featscale.fit(self.train, columns=[], scale=scale, by=by).save("p.json")
        self.scaler = featscale.load("p.json")
        self.columns = list(self.scaler.methods)
        assert len(self.columns) == 3 * len(self.chains)
        self.rows = pd.concat([self.train, self.new], ignore_index=True).assign(id=range(120))
        # Those that an inverse brings back, in the training rows.
        self.reversible = [
            name
            for name, chain in self.scaler.methods.items()
            if "winsorize" not in chain and "fill" not in chain
        ]

    def _draw(self, seed):
        random, size = np.random.default_rng(seed), 60
        columns = {"id": range(size), "g": ["north", "Süd", None] * 20}
        for i, chain in enumerate(self.chains):
            shift = 0 if any(name in chain for name in ("log", "sqrt", "boxcox")) else 3
            cells = np.stack(
                [
                    random.lognormal(1, 1 + seed / 4, size) - shift,
                    random.integers(1, 9 + seed, size) / 10 - shift / 10,
                    random.choice([0.1, 0.05, 0.2][: 1 + 2 * seed], size),
                ]
            )
            cells[0, 3] = cells[1, 7] = cells[:, 8] = np.nan
            columns |= {f"c{i}_{j}": column for j, column in enumerate(cells)}
        return pd.DataFrame(columns)

    def assert_close(self, found, expected, columns=None):
        for name in columns or self.columns:
            pair = (np.array(table[name], float) for table in (found, expected))
            np.testing.assert_allclose(*pair, 1e-9, 1e-12, err_msg=self.scaler.methods[name])


@pytest.fixture
def every_step():
    return EveryStep
