"""Windows' answers, imitated where they differ from this system's."""

import errno
import ntpath
import os
from types import SimpleNamespace

import pytest
from support import read_json, table

from featscale.jobs import sidecar_file
from featscale.tables import location
from featscale.tables.location import Location
from featscale.tables.source import Source


@pytest.fixture(autouse=True)
def wildcards_are_invalid_names(monkeypatch):
    real = os.stat

    def stat(path, **options):
        if set("*?") & set(str(path)):
            error = OSError(errno.EINVAL, "The filename syntax is incorrect")
            error.winerror = 123
            raise error
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)


@pytest.mark.parametrize("pattern", ["data/k=1/*.csv", "data/k=?/*.csv", "data/**/*.csv"])
def test_globs_are_read(cli, pattern):
    table("data/k=1/a.csv", x=[2, 4])
    table("data/k=1/b.csv", x=[6, 8])
    cli("fit-transform", pattern, "-p", "s.json", "-o", "out")
    assert read_json("s.json")["source"]["rows"] == 4


@pytest.mark.parametrize(
    ("pattern", "sidecar"),
    [("*.csv", "C:/work/data.scaler.json"), ("train_*.csv", "C:/work/data/train.scaler.json")],
)
def test_a_glob_with_backslashes_names_its_sidecar(monkeypatch, pattern, sidecar):
    windows = SimpleNamespace(path=ntpath, sep="\\")
    for module in (location, sidecar_file):
        monkeypatch.setattr(module, "os", windows)
    monkeypatch.setattr(Location, "status", lambda _: None)
    glob = Location(path := rf"C:\work\data\{pattern}", path)
    found = sidecar_file.default_location(Source(glob, [], None, root=glob.parent))
    assert ntpath.normpath(found.path) == ntpath.normpath(sidecar)
