"""Print pip constraints that hold each dependency at its lower bound in pyproject.toml."""

import sys
import tomllib
from pathlib import Path

# Users do not install these, so they may have any version.
DEVELOPMENT = {"test", "lint", "bench"}

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
lists = [project["dependencies"], *(extras[name] for name in extras if name not in DEVELOPMENT)]
for requirement in sorted({requirement for each in lists for requirement in each}):
    if ">=" in requirement:
        print(requirement.replace(">=", "=="))
    elif not requirement.startswith("featscale["):
        sys.exit(f"pyproject.toml: {requirement} has no lower bound")
