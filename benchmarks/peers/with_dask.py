"""Plain Dask on a cluster: with_dask.py SOURCE TARGET standard COLUMN_PREFIX SCHEDULER"""

import sys

import dask
import dask.dataframe as dd
from distributed import Client


def standardise(part, mean, std):
    return part.assign(**(part[mean.index] - mean) / std)


def main(source: str, target: str, method: str, prefix: str, scheduler: str) -> None:
    if method != "standard":
        raise SystemExit("this script has the standard method only")
    with Client(scheduler):
        frame = dd.read_parquet(source)
        features = frame[[name for name in frame.columns if name.startswith(prefix)]]
        mean, std = dask.compute(features.mean(), features.std(ddof=0))
        scaled = frame.map_partitions(standardise, mean=mean, std=std)
        scaled.to_parquet(target, write_index=False, compression="snappy")


if __name__ == "__main__":
    main(*sys.argv[1:])
