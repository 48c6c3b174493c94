"""Markdown, printed row by row."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil
from measure import Result

LIBRARIES = ["featscale", "numpy", "pandas", "pyarrow", "scikit-learn", "polars", "duckdb", "dask"]


class Table:
    """Its heading is printed with the first row, so a table that is filtered out leaves none."""

    def __init__(self, title: str, caption: str, *columns: str) -> None:
        rule = "|---" * len(columns) + "|"
        self._heading = f"\n### {title}\n\n{caption}\n\n| {' | '.join(columns)} |\n{rule}\n"
        self._width = len(columns)

    def row(self, *cells: object) -> None:
        texts = [*map(str, cells), *[""] * (self._width - len(cells))]
        print(f"{self._heading}| {' | '.join(texts)} |", flush=True)
        self._heading = ""


def seconds(value: float) -> str:
    if value >= 0.1:
        return f"{value:.2f} s"
    return f"{value * 1e3:.1f} ms" if value >= 1e-3 else f"{value * 1e6:.0f} µs"


def megabytes(value: float | None) -> str:
    return f"{value:,.0f} MB" if value else ""


def cost(result: Result) -> tuple[str, str]:
    return seconds(result.seconds), megabytes(result.megabytes)


def label(result: Result) -> str:
    program = result.program
    return f"{program.name} ({program.variant})" if program.variant else program.name


def ratio(value: float, floor: float = 0, limit: float = float("inf")) -> str:
    """In bold where it misses its floor or its limit."""
    return f"{value:.2f}" if floor <= value <= limit else f"**{value:.2f}**"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(psutil.Process().cpu_affinity())
    memory = psutil.virtual_memory().total / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return (
        f"{model[1] if model else platform.machine()}, {cores} cores, {memory:.0f} GiB, "
        f"{platform.system()}. Python {platform.python_version()}, {libraries}."
    )
