"""Optional dependencies."""

from importlib.util import find_spec

from featscale.errors import FeatscaleError

_MODULES = {"plot": "matplotlib", "sklearn": "sklearn", "dask": "distributed", "onnx": "onnx"}


def require(extra: str, feature: str) -> None:
    if find_spec(_MODULES[extra]) is None:
        raise FeatscaleError(
            f"{feature} needs the {extra} extra, which is not installed",
            f"In a clone of featscale, run: pip install '.[{extra}]'\n"
            "If uv or pipx installed featscale, install '.[all]' with that, and add --force.",
        )
