"""How help and reports look. After a change, FEATSCALE_SNAPSHOTS=update writes them anew."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support import COMMAND, table

from featscale.cli.main import COMMANDS
from featscale.steps.table import METHODS

SNAPSHOTS = Path(__file__).with_name("snapshots")
SESSION = """
fit train.csv -t defaulted -s income,price=log+standard -p old.json
fit moved.csv -t defaulted -s income=log+standard -x debt_ratio -p new.json -q
fit train.csv -c age,income --by region -p groups.json -q
inspect train.csv -t defaulted
inspect groups.json
inspect test.csv -p old.json
check test.csv -p old.json
check moved.csv -p old.json
diff old.json new.json --max-shift 0.5
diff old.json new.json --max-shift 0.5 --markdown
compare train.csv -t defaulted -x price -m standard -m auto
fit-transform train.csv -c age,price -p two.json -o scaled.csv
inverse scaled.csv -p two.json --map price=price -o back.csv
"""
BOTH = ("stdout", "stderr")


def plain(text):
    return re.sub("\x1b\\[[0-9;]*m", "", text).replace("\r\n", "\n")


def assert_snapshot(name, text):
    if os.environ.get("FEATSCALE_SNAPSHOTS") == "update":
        (SNAPSHOTS / name).write_text(text, encoding="utf-8")
    assert text == (SNAPSHOTS / name).read_text(encoding="utf-8")


@pytest.fixture
def moved(samples):
    frame = pd.read_csv("train.csv", dtype={"postcode": str})
    frame.assign(age=frame["age"] * 12).to_csv("moved.csv", index=False)


@pytest.mark.parametrize("width", [80, 120])
def test_help(cli, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    pages = [cli("--help").out, *(cli(name, "--help").out for name in COMMANDS)]
    for page in pages:
        assert max(map(len, page.splitlines())) <= width
        assert not re.search(r"…|\w\.\.\.|<\w+(\[\w+\])?>|\x1b", page)
    assert all(re.search(rf"\b{name}\b", pages[1]) for name in METHODS)
    assert_snapshot(f"help-{width}.txt", "\n\n".join(pages))


@pytest.mark.parametrize("width", [80, 120])
def test_reports_on_a_terminal(on_terminal, moved, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setattr("featscale.cli.console._PATIENCE_SECONDS", 1e9)
    lines = SESSION.strip().splitlines()
    shown = (on_terminal(*line.split(), streams=BOTH, code=None)[0] for line in lines)
    text = "\n".join(f"$ {line}\n{plain(out)}" for line, out in zip(lines, shown, strict=True))
    assert_snapshot(f"reports-{width}.txt", text)


@pytest.mark.parametrize("line", ["check moved.csv -p s.json", "fit --help", "fit absent.csv"])
def test_colour_is_only_for_a_terminal_that_wants_it(cli, on_terminal, moved, monkeypatch, line):
    cli("fit", "train.csv", "-p", "s.json")
    piped = cli(*line.split(), code=None)
    assert "\x1b" not in piped.out + piped.err
    coloured = on_terminal(*line.split(), streams=BOTH, code=None)[0]
    assert re.search("\x1b\\[(1;)?3[16]m", coloured)
    monkeypatch.setenv("NO_COLOR", "1")
    colourless = on_terminal(*line.split(), streams=BOTH, code=None)[0]
    assert "\x1b" not in colourless
    assert plain(coloured).split() == colourless.split()


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_the_examples_in_the_help_run(cli, samples, name):
    cli("fit-transform", "train.csv", "-o", "test.scaled.csv")
    for sidecar in ("old.json", "new.json"):
        cli("fit", "train.csv", "-p", sidecar)
    table("predictions.csv", predicted=[0.5])
    script = cli(*name.split(), "--help").out.partition("Examples:\n")[2].replace("\\\n", "")
    examples = [line for line in script.splitlines() if not line.lstrip().startswith("#")]
    assert 2 <= len(examples) <= 3
    for example in examples:
        if "|" in example:
            script = f'featscale() {{ {shlex.join(COMMAND)} "$@"; }}; {example}'
            subprocess.run(["bash", "-ec", script], check=True, capture_output=True)
        else:
            cli(*shlex.split(example)[1:])
