"""Scale the numeric columns of CSV and Parquet files without leaks between splits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from featscale.errors import FeatscaleError

if TYPE_CHECKING:
    from featscale.api import Scaler, diff, fit, from_sklearn, inspect, load
    from featscale.report.result import Check, Report

__version__ = "0.2.0"
__all__ = [
    "Check",
    "FeatscaleError",
    "Report",
    "Scaler",
    "diff",
    "fit",
    "from_sklearn",
    "inspect",
    "load",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `featscale --help` never imports NumPy.
    if name in __all__:
        return getattr(import_module("featscale.api"), name)
    raise AttributeError(f"module 'featscale' has no attribute {name!r}")
