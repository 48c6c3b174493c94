"""Helpers that the tests share."""

import csv
import io
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
COMMAND = [sys.executable, "-m", "featscale"]


@dataclass
class Result:
    code: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def err(self):
        return self.stderr.decode()

    def expect(self, code):
        """None accepts any exit code."""
        assert code is None or self.code == code, self.err
        assert "Traceback" not in self.err
        return self

    @property
    def advice(self):
        """The first option that the hint of an error names, with its value."""
        hint = self.err.partition("error:")[2].partition("\n")[2]
        return re.search(r"--no-header|--[a-z-]+ (\w+|[.,])", hint)[0].split()

    def cells(self, name):
        """A column of the CSV on stdout, as text."""
        return [row[name] for row in csv.DictReader(io.StringIO(self.out, newline=""))]

    def numbers(self, name):
        return np.array([float(cell or "nan") for cell in self.cells(name)])


def spawn(*args, code=0, **options):
    """Run the command as a process of its own. `options` go to `subprocess.run`."""
    done = subprocess.run([*COMMAND, *map(str, args)], capture_output=True, timeout=120, **options)
    return Result(done.returncode, done.stdout, done.stderr).expect(code)


def spawn_with_store_limits(*args, code=0, **limits):
    """Like `spawn`, with other values for the constants of `featscale.tables.store`."""
    program = (
        "import gc, sys; from featscale.cli.main import run; from featscale.tables import store;"
        f"vars(store).update({limits}); code = run(sys.argv[1:]); gc.collect(); sys.exit(code)"
    )
    command = [sys.executable, "-c", program, *map(str, args)]
    done = subprocess.run(command, capture_output=True, timeout=60)
    return Result(done.returncode, done.stdout, done.stderr).expect(code)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def table(name, **columns):
    """Write a CSV file. None and NaN become empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        writer.writerow(["" if cell is None or cell != cell else cell for cell in row])
    return write(name, text.getvalue())


def read_json(name):
    return json.loads(Path(name).read_bytes())


def _spellings():
    from featscale.steps.table import METHODS

    more = {
        "standard": ["standard", "standard:sample"],
        "minmax": ["minmax", "minmax:-1:3"],
        "bounds": ["bounds:0:200"],
        "robust": ["robust", "robust:10:90"],
        "quantile": ["quantile", "quantile:normal"],
        "fill": ["fill:mean", "fill:median", "fill:2.5"],
    }
    return [spelling for name in METHODS for spelling in more.get(name, [name])]


# Every step of the method table, in each of its forms.
METHODS = _spellings()
