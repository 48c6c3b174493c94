"""`--plot`: where a picture goes, and which columns it has room for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from featscale.errors import FeatscaleError, UsageError, plural
from featscale.extras import require
from featscale.listener import Listener
from featscale.tables.location import Location
from featscale.tables.output import check_outputs
from featscale.tables.source import Source
from featscale.tables.staging import save

MOST_PLOTTED = 24

# It makes the picture from a title, some columns of a report, and a file type.
type Draw = Callable[[str, list[dict[str, Any]], str], bytes]


@dataclass(frozen=True)
class Plot:
    path: str
    draw: Draw

    @classmethod
    def of(cls, path: str | None, draw: Draw) -> Self | None:
        if path is None:
            return None
        if not path.lower().endswith((".png", ".svg", ".pdf")):
            raise UsageError("--plot takes a file that ends in .png, .svg or .pdf")
        require("plot", "--plot")
        return cls(path, draw)

    def save(
        self,
        title: str,
        columns: list[dict[str, Any]],
        source: Source | None,
        read: Sequence[Location],
        listener: Listener,
    ) -> None:
        """It may not replace `source`, or anything else that was `read`."""
        check_outputs(source, read, [picture := Location.of(self.path)])
        if not columns:
            raise FeatscaleError("there is no column to plot", "-c names columns.")
        drawn = columns[:MOST_PLOTTED]
        save(picture, self.draw(title, drawn, self.path[-3:].lower()))
        more = f" of {len(columns):,} (-c picks others)" * (len(columns) > len(drawn))
        listener.note(f"drew {plural(len(drawn), 'column')}{more} in {picture.name}")
