"""The pictures of `--plot`. Each column has an axis of its own, so that none flattens another."""

import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from featscale.arrays import Floats
from featscale.errors import shortened, visible
from featscale.jobs import Document
from featscale.report.figures import number, percent
from featscale.report.tone import Tone, tone_of

_GREY, _BLUE, _RED, _INK = "#b3bcc6", "#2b7bba", "#c8372d", "#4a5560"
_STYLE: Any = {
    "text.parse_math": False,  # A column called $x_$ is not a formula.
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": _GREY,
    "xtick.color": _INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "featscale",
}
# No date, so that the same input gives the same bytes.
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}

type _Panel = Callable[[Any], None]


def shapes(title: str, columns: list[Document], kind: str) -> bytes:
    """Each column has statistics under `before`, and may have them under `after`."""
    stages = ["before", "after"] if any(column.get("after") for column in columns) else ["before"]

    def panel(column: Document, stage: str) -> _Panel:
        name = _label(column["name"]) if stage == "before" else f"→ {_label(column['method'])}"
        colour = _GREY if stage != stages[-1] else _BLUE
        return lambda axes: _shape(axes, name, column[stage], colour)

    key = "Grey is before scaling, and blue after. " * (len(stages) > 1)
    key += "A box marks the quartiles, and an arrow the share of values that lie off the axis."
    panels = [panel(column, stage) for column in columns for stage in stages]
    return _figure(title, key, panels, 2 + len(stages), kind)


def drift(title: str, columns: list[Document], kind: str) -> bytes:
    key = "Grey is the training data, and the line is this file. Outer bars hold what lies beyond."
    return _figure(title, key, [partial(_drift, column=c) for c in columns], 3, kind)


def _figure(title: str, key: str, panels: list[_Panel], across: int, kind: str) -> bytes:
    across = min(across, len(panels))
    down = math.ceil(len(panels) / across)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((10 if across > 2 else 7, 0.8 + 1.4 * down), layout="constrained")
        figure.suptitle(visible(title), fontsize=11, fontweight="bold")
        figure.supxlabel(key, fontsize=8, color=_INK)
        grid = figure.add_gridspec(down, across, hspace=0.06, wspace=0.04)
        for position, panel in enumerate(panels):
            axes = figure.add_subplot(grid[position])
            axes.set_yticks([])
            panel(axes)
        picture = io.BytesIO()
        figure.savefig(picture, format=kind, dpi=110, metadata=_METADATA[kind])
    return picture.getvalue()


def _label(name: str) -> str:
    return visible(shortened(name, 28))


def _place(axes: Any, bulk: Document) -> Callable[[Any], Any]:
    """Lay the bins from 0 to 1, because matplotlib cannot place an axis near the largest floats."""
    low, span = bulk["low"], bulk["high"] - bulk["low"]

    def place(value: Any) -> Any:
        return (value - low) / (span or 1)

    ticks: Any = [low, bulk["high"]] if span else [low]
    if 1e-300 < span < 1e300:
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(low, low + span)
        ticks = ticks[(ticks >= low) & (ticks <= bulk["high"])]
    axes.set_xticks(place(np.array(ticks)), _ticks(ticks))
    return place


def _ticks(values: Any) -> list[str]:
    """With as few digits as tell them apart, and k or M for thousands and millions."""
    largest = max(map(abs, values))
    unit, sign = next(((u, s) for u, s in ((1e6, "M"), (1e3, "k")) if largest >= 10 * u), (1, ""))
    unit, sign = (1, "") if largest >= 1e10 else (unit, sign)
    for digits in (6, 12, 17):
        labels = [f"{v / unit:.{digits}g}{sign}" if v else "0" for v in values]
        if len(set(labels)) == len(labels):
            break
    return labels


def _shares(bulk: Document) -> Floats:
    """Below the bins, in each pair of them, and above. Pairs read better at this size."""
    pairs = np.reshape(bulk["histogram"], (-1, 2)).sum(axis=1)
    counts = np.array([bulk["below"], *pairs, bulk["above"]])
    shares: Floats = counts / max(counts.sum(), 1)
    return shares


def _shape(axes: Any, name: str, s: Document | None, colour: str) -> None:
    if s is None:
        axes.set_visible(False)
        return
    place, (below, *inside, above) = _place(axes, s["bulk"]), _shares(s["bulk"])
    # A bar too low to see would hide a rare value.
    heights = np.where(inside, np.maximum(np.divide(inside, max(inside)), 0.03), 0)
    axes.stairs(heights, np.linspace(0, 1, len(heights) + 1), fill=True, color=colour)
    q1, median, q3 = (place(s[key]) for key in ("q1", "median", "q3"))
    axes.plot([0, place(s["bulk"]["high"])], [-0.16] * 2, color=_INK, linewidth=0.8)
    axes.barh(-0.16, q3 - q1, 0.16, q1, color="white", edgecolor=_INK, linewidth=0.8, zorder=3)
    axes.plot([median] * 2, [-0.24, -0.08], color="black", linewidth=1.5, zorder=4)
    if below:
        axes.text(0, 1.05, f"← {percent(below)} to {number(s['min'])}", color=_INK, fontsize=7)
    if above:
        text = f"{percent(above)} to {number(s['max'])} →"
        axes.text(1, 1.05, text, color=_INK, fontsize=7, ha="right")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.32, 1.22))
    axes.set_title(name, loc="left", pad=3)


def _drift(axes: Any, column: Document) -> None:
    _place(axes, column["bulk"])
    trained, new = _shares(column["training_bulk"]), _shares(column["bulk"])
    width, failed = 1 / (len(new) - 2), tone_of(column["verdict"]) is Tone.BAD
    # A gap sets the two outer bars apart from the bins.
    edges = [-2 * width, -width, *np.linspace(0, 1, len(new) - 1), 1 + width, 1 + 2 * width]
    trained, new = (np.insert(shares, [1, -1], 0) for shares in (trained, new))
    axes.stairs(trained, edges, fill=True, color=_GREY)
    axes.stairs(new, edges, color=_RED if failed else _BLUE, linewidth=1.4)
    axes.set_title(_label(column["name"]), loc="left", pad=3)
    result = column["verdict"] if failed and column["drift"]["ok"] else "drift {value:.2f}"
    colour = _RED if failed else _INK
    axes.set_title(result.format(**column["drift"]), loc="right", pad=3, size=8, color=colour)
