"""The manual's commands run, and its tables keep up with the code."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, SAMPLES

from featscale.steps.table import METHODS

RUN = ["README.md", *(f"docs/{page}.md" for page in ("recipes", "choosing", "python", "sidecar"))]
EXAMPLES = [
    pytest.param(kind, text, id=f"{Path(page).stem}-{number}")
    for page in RUN
    for number, (kind, text) in enumerate(
        re.findall(r"^```(sh|console|python)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    )
]


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "sample_data")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # The make that runs these tests must not pass its options on to the one in a recipe.
    clean = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    clean.pop("GITHUB_STEP_SUMMARY", None)

    def run(script):
        command, merged = ["bash", "-ec", script], subprocess.STDOUT
        environment = clean | {"PATH": path, "DVC_SITE_CACHE_DIR": str(tmp_path / "dvc")}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=merged)
        assert done.returncode == 0, done.stdout.decode()
        return done.stdout.decode()

    return run


@pytest.mark.parametrize(("kind", "text"), EXAMPLES)
def test_example(shell, kind, text):
    if kind == "python":
        exec(text, {})
    elif kind == "console":
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            assert shell(command) == expected
    else:
        if "dvc " in text and not shutil.which("dvc"):
            pytest.skip("DVC is not installed")
        output = shell(text)
        if "dvc repro" in text:
            assert output.count("Running stage 'fit'") == 1
            assert output.count("Running stage 'check'") == 2
            assert "worst_drift" in output
        if "GITHUB_STEP_SUMMARY" in text:
            assert Path("report.md").read_text().count("### ") == 3
        assert ("error:" in output) == ("echo refused" in text)
        if "pipeline.mk" in text:
            assert output.count("featscale fit-transform") == 1
            assert output.count("featscale transform") == 2
        if "prices.csv" in text:
            ratio = (
                pd.read_csv("prices.csv")["predicted"] / pd.read_csv(SAMPLES / "test.csv")["price"]
            )
            assert 0.9 < ratio.median() < 1.1


def test_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_commands.py"))
    assert generator["PAGE"].read_text() == generator["page"](), "run: make docs"


def test_every_method_is_documented():
    text = (ROOT / "docs/methods.md").read_text()
    assert [name for name in METHODS if not re.search(rf"^\|[^|]*`{name}\b", text, re.M)] == []


def test_links_lead_somewhere_and_every_page_is_listed():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    listed = set(re.findall(r"docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
