import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from support import SAMPLES, Result

# Each test process has one core, on which a library's pool of threads would only spin.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Every test runs in an empty folder of its own, and a fault shows its traceback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FEATSCALE_DEBUG", "1")
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def cli(capfdbinary):
    """Run the command in this process, to save the imports. `support.spawn` starts a new one."""
    from featscale.cli.main import run

    def call(*args, code=0):
        capfdbinary.readouterr()
        status = run([str(arg) for arg in args])
        return Result(status, *capfdbinary.readouterr()).expect(code)

    return call


@pytest.fixture
def blocks(monkeypatch):
    """`blocks(200)` cuts inputs into blocks of 200 bytes, so small files act as large ones."""
    return lambda size: monkeypatch.setenv("FEATSCALE_BLOCK_BYTES", str(size))


@pytest.fixture
def samples(tmp_path):
    """Copies train and test, as .csv and .parquet, into the test's folder."""
    for name in ("train.csv", "test.csv", "train.parquet", "test.parquet"):
        shutil.copy(SAMPLES / name, tmp_path)


@pytest.fixture
def corpus():
    """The folder of public files that FEATSCALE_CORPUS names."""
    if "FEATSCALE_CORPUS" not in os.environ:
        pytest.skip("FEATSCALE_CORPUS is not set")
    return Path(os.environ["FEATSCALE_CORPUS"])
