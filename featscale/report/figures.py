"""Numbers and histograms as short text."""

import math
import sys
from collections.abc import Sequence

from featscale.report.tone import Tone

_BARS = 12


def number(value: float | None) -> str:
    """About seven characters. `--json` has every digit."""
    if value is None or math.isnan(value):
        return ""
    if 999.5 <= abs(value) < 999_999.5:
        return f"{value:.0f}"
    if 0.01 <= abs(value) < 999.5 or value == 0:
        return f"{value + 0.0:.{4 if abs(value) >= 1 else 3}g}"
    digits, _, exponent = f"{value:.1e}".partition("e")
    return f"{digits}e{int(exponent)}" if exponent else digits


def percent(share: float) -> str:
    if math.isnan(share):
        return ""
    return "0" if share == 0 else "<0.1%" if abs(share) < 0.0005 else f"{share:.1%}"


def sparkline(counts: Sequence[int]) -> str:
    bars = (
        " ▁▂▃▄▅▆▇█" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else " .:-=+*#%"
    )
    step = len(counts) // _BARS
    merged = [sum(counts[i : i + step]) for i in range(0, step * _BARS, step)]
    # Rounding up keeps a lone outlier in sight.
    most = max(*merged, 1)
    return Tone.PICTURE("".join(bars[math.ceil(8 * count / most)] for count in merged))
