"""Time the Python API beside scikit-learn: in_process.py PARQUET frame|row RUNS peers|alone

Prints the fewest seconds of a call, ours first.
"""

import sys
import timeit

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

import featscale

ROW_CALLS = 2000


def main(source: str, case: str, runs: str, peers: str) -> None:
    frame = pd.read_parquet(source)
    columns = [name for name in frame.columns if name.startswith("x_")]
    if case == "frame":

        def ours():
            return featscale.fit(frame, target="label").transform(frame)

        def theirs():
            return StandardScaler().fit_transform(frame[columns])

        scaled, repeats = ours()[columns].to_numpy(), 1
    else:
        scaler = featscale.fit(frame, target="label")
        # Fitted and called on bare arrays, which is scikit-learn's fastest way.
        peer = StandardScaler().fit(frame[columns].to_numpy())
        (row,) = frame[columns].head(1).to_dict("records")
        array = np.array([list(row.values())])

        def ours():
            return scaler.transform(row)

        def theirs():
            return peer.transform(array)

        scaled, repeats = [list(ours().values())], ROW_CALLS
    np.testing.assert_allclose(scaled, theirs(), rtol=1e-9, atol=1e-9)
    calls = [ours, theirs] if peers == "peers" else [ours]
    rounds = [[timeit.timeit(call, number=repeats) for call in calls] for _ in range(int(runs))]
    print(*(min(times) / repeats for times in zip(*rounds, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
