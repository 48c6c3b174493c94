"""Time the Python API beside a peer: in_process.py SOURCE CASE RUNS peers|alone

Prints the fewest seconds of a call, ours first.
"""

import runpy
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.preprocessing import StandardScaler

import featscale
from featscale.cli.main import run

ROW_CALLS = 2000
KINDS = {
    "frame": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "array": lambda frame: np.ascontiguousarray(frame.to_numpy(float)),
}


def file_to_file(source: str, runs: int, peers: bool) -> None:
    """The peer here is polars, in its faster mode."""
    from peers import with_polars
    from verify import same

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (f"{folder}/{name}{Path(source).suffix}" for name in ("ours", "theirs"))
        calls = [lambda: featscale.fit(source, target="label").transform(source, output=ours)]
        for mode in ["eager", "streaming"] * peers:
            calls.append(partial(with_polars.main, source, theirs, "standard", "x_", mode))
        rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(runs)]
        if peers:
            same("standard", ours, theirs)
    mine, *others = map(min, zip(*rounds, strict=True))
    print(mine, *sorted(others)[:1])


def exported(scaler: featscale.Scaler):
    """The `transform` of the module that `featscale export` writes."""
    with tempfile.TemporaryDirectory() as folder:
        scaler.save(f"{folder}/scaler.json")
        run(["export", f"{folder}/scaler.json", "-o", f"{folder}/scale.py"])
        return runpy.run_path(f"{folder}/scale.py")["transform"]


def main(source: str, case: str, runs: str, peers: str) -> None:
    frame = pd.read_parquet(source)
    columns = [name for name in frame.columns if name.startswith("x_")]
    if case in KINDS:
        features = KINDS[case](frame[columns])
        data, target = (features, None) if case == "array" else (KINDS[case](frame), "label")

        def ours():
            return featscale.fit(data, target=target).transform(data)

        def theirs():
            return StandardScaler().fit_transform(features)

        scaled, repeats = ours(), 1
        scaled = scaled if case == "array" else np.column_stack([scaled[name] for name in columns])
    else:
        scaler = featscale.fit(frame, target="label")
        # Fitted and called on bare arrays, which is scikit-learn's fastest way.
        peer = StandardScaler().fit(frame[columns].to_numpy())
        (row,) = frame[columns].head(1).to_dict("records")
        array = np.array([list(row.values())])
        transform = exported(scaler) if case == "module" else scaler.transform

        def ours():
            return transform(row)

        def theirs():
            return peer.transform(array)

        scaled, repeats = [list(ours().values())], ROW_CALLS
    np.testing.assert_allclose(scaled, theirs(), rtol=1e-9, atol=1e-9)
    calls = [ours, theirs] if peers == "peers" else [ours]
    rounds = [[timeit.timeit(call, number=repeats) for call in calls] for _ in range(int(runs))]
    print(*(min(times) / repeats for times in zip(*rounds, strict=True)))


if __name__ == "__main__":
    source, case, runs, peers = sys.argv[1:]
    if case == "file":
        file_to_file(source, int(runs), peers == "peers")
    else:
        main(source, case, runs, peers)
