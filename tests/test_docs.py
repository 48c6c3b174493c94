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

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
RECIPES = ROOT / "docs/recipes.md"


def examples(text):
    """Blocks marked `bash` install something or need a server, and are not run."""
    return re.findall(r"^```(sh|console|python)\n(.*?)^```", text, re.M | re.S)


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def recipes():
    sections = (part.partition("\n") for part in RECIPES.read_text().split("\n## ")[1:])
    return {anchor(heading): examples(body) for heading, _, body in sections}


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "sample_data")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # The make that runs these tests must not pass its options on to the one in a recipe.
    clean = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    clean.pop("GITHUB_STEP_SUMMARY", None)
    clean |= {"PATH": path, "COLUMNS": "80", "DVC_SITE_CACHE_DIR": str(tmp_path / "dvc")}

    def run(*command):
        done = subprocess.run(command, env=clean, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == 0, done.stdout.decode()
        return done.stdout.decode()

    return run


def run_example(shell, kind, text):
    if kind == "console":
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            assert shell("bash", "-ec", command) == expected
        return ""
    output = shell(sys.executable, "-c", text) if kind == "python" else shell("bash", "-ec", text)
    assert ("error:" in output) == ("echo refused" in text)
    return output


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != RECIPES and examples(page.read_text())],
    ids=lambda page: page.stem,
)
def test_examples_run_in_the_order_of_their_page(shell, page):
    for example in examples(page.read_text()):
        run_example(shell, *example)


def check_make(output):
    assert output.count("featscale fit-transform") == 1
    assert output.count("featscale transform") == 2


def check_regression(output):
    ratio = pd.read_csv("prices.csv")["predicted"] / pd.read_csv(SAMPLES / "test.csv")["price"]
    assert 0.9 < ratio.median() < 1.1


def check_forecast(output):
    sales, scaled = pd.read_csv("sales.csv"), pd.read_csv("scaled.csv")
    past = sales["date"] < "2024-11-01"
    for column in ("sales", "last_week"):
        trained = sales[past].groupby("store")[column]
        mean, std = sales["store"].map(trained.mean()), sales["store"].map(trained.std(ddof=0))
        assert list(scaled[column]) == pytest.approx(list((sales[column] - mean) / std), abs=1e-9)
    forecast = pd.read_csv("forecast.csv").merge(sales, on=["date", "store"])
    assert len(forecast) == (~past).sum() == 3 * 61
    errors = (forecast["predicted"] / forecast["sales"] - 1).abs()
    assert errors.groupby(forecast["store"]).mean().max() < 0.05


def check_reports(output):
    assert Path("report.md").read_text().count("### ") == 3


def check_dvc(output):
    assert output.count("Running stage 'fit'") == 1
    assert output.count("Running stage 'check'") == 2
    assert "worst_drift" in output


CHECKS = {
    "a-makefile-pipeline": check_make,
    "a-regression-with-a-log-scaled-target": check_regression,
    "a-forecast-split-by-date": check_forecast,
    "reports-for-a-pull-request": check_reports,
    "a-dvc-pipeline": check_dvc,
}


# A check whose recipe has been renamed fails, where it would otherwise never run again.
@pytest.mark.parametrize("name", list(recipes() | CHECKS))
def test_recipe(shell, name):
    if name == "a-dvc-pipeline" and not shutil.which("dvc"):
        pytest.skip("DVC is not installed")
    (example,) = recipes()[name]
    output = run_example(shell, *example)
    if name in CHECKS:
        CHECKS[name](output)


def test_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_commands.py"))
    assert generator["PAGE"].read_text() == generator["page"](), "run: make docs"


def test_every_method_is_documented():
    text = (ROOT / "docs/methods.md").read_text()
    assert [name for name in METHODS if not re.search(rf"^\|[^|]*`{name}\b", text, re.M)] == []


def test_links_lead_somewhere_and_every_page_is_listed():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text()):
            path, _, section = link.partition("#")
            target = page.parent / (path or page.name)
            assert target.exists(), f"{page.name}: {link}"
            if section:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert section in map(anchor, headings), f"{page.name}: {link}"
    listed = set(re.findall(r"docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
