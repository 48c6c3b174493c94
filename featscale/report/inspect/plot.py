"""The picture of `inspect --plot`: a box plot on one shared axis, and a histogram per column."""

import io
import math
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from featscale.errors import visible
from featscale.jobs.inspect.statistics import Document
from featscale.report.terminal import number

_COLOURS = {"before": "#7b8794", "after": "#1f77b4"}
_ACROSS = 3
_STYLE: Any = {
    "text.parse_math": False,  # A column called $x_$ is not a formula.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "featscale",
}
# No date, so that the same input gives the same bytes.
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def _label(name: str) -> str:
    return visible(name if len(name) <= 32 else name[:29] + "...")


def draw(title: str, columns: list[Document], kind: str) -> bytes:
    """Each column has statistics under `before`, and may have them under `after`."""
    stages = [stage for stage in _COLOURS if any(column.get(stage) for column in columns)]
    across = min(_ACROSS, len(columns))
    bands = math.ceil(len(columns) / across)
    heights = [0.8 + 0.25 * len(columns), 1.25 * bands * len(stages)]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((10, sum(heights) + 0.4), layout="constrained")
        figure.suptitle(visible(title), fontsize=11)
        top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
        boxes = top.subplots(1, len(stages), sharey=True, squeeze=False)[0]
        for axes, stage in zip(boxes, stages, strict=True):
            _boxes(axes, columns, stage, named=len(stages) > 1)
        boxes[0].invert_yaxis()
        grid = bottom.add_gridspec(bands * len(stages), across)
        for position, column in enumerate(columns):
            for offset, stage in enumerate(stages):
                if column.get(stage):
                    cell = grid[position // across * len(stages) + offset, position % across]
                    _histogram(bottom.add_subplot(cell), column, stage)
        picture = io.BytesIO()
        figure.savefig(picture, format=kind, dpi=110, metadata=_METADATA[kind])
    return picture.getvalue()


def _boxes(axes: Any, columns: list[Document], stage: str, named: bool) -> None:
    drawn = {position: c[stage] for position, c in enumerate(columns) if c.get(stage)}
    axes.bxp(
        [
            {
                "whislo": s["min"],
                "q1": s["q1"],
                "med": s["median"],
                "q3": s["q3"],
                "whishi": s["max"],
            }
            for s in drawn.values()
        ],
        positions=list(drawn),
        widths=0.6,
        showfliers=False,
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": _COLOURS[stage]},
        medianprops={"color": "black"},
        orientation="horizontal",
    )
    axes.set_yticks(range(len(columns)), [_label(column["name"]) for column in columns])
    axes.set_title(f"{f'{stage}: ' * named}minimum, quartiles and maximum", loc="left")
    axes.locator_params(axis="x", nbins=5)
    _trim(axes, drawn)


def _trim(axes: Any, drawn: dict[int, Document]) -> None:
    """One far outlier would flatten every box, so its whisker is cut off and labelled."""
    reach = 8 * max(s["q3"] - s["q1"] for s in drawn.values()) or math.inf
    low = min(max(s["min"], s["q1"] - reach) for s in drawn.values())
    high = max(min(s["max"], s["q3"] + reach) for s in drawn.values())
    if low < high:
        axes.set_xlim(low - (high - low) / 30, high + (high - low) / 30)
    for position, s in drawn.items():
        if s["min"] < low:
            axes.text(low, position - 0.1, f"from {number(s['min'])}", fontsize=8)
        if s["max"] > high:
            axes.text(high, position - 0.1, f"to {number(s['max'])}", fontsize=8, ha="right")


def _histogram(axes: Any, column: Document, stage: str) -> None:
    s = column[stage]
    high = s["max"] if s["max"] > s["min"] else s["min"] + max(1.0, abs(s["min"]) / 100)
    # Pairs of bins read better at this size.
    counts = np.reshape(s["histogram"], (-1, 2)).sum(axis=1)
    # A bar too low to see would hide the very outlier that stretches the axis.
    counts = np.where(counts > 0, np.maximum(counts, counts.max() / 30), 0)
    axes.stairs(
        counts, np.linspace(s["min"], high, len(counts) + 1), fill=True, color=_COLOURS[stage]
    )
    method = f" after {column['method']}" if stage == "after" else ""
    axes.set_title(_label(column["name"]) + method, loc="left", fontsize=9)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)
