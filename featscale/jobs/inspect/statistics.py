"""What the documents of `inspect` share."""

from dataclasses import fields

from featscale.arrays import Ints
from featscale.jobs import Document
from featscale.stats.histogram import Bins
from featscale.stats.need import Fit
from featscale.stats.shape import Shape, describe
from featscale.stats.training import Training


def shape_of(data: Training, plotted: bool) -> Fit[Shape]:
    return describe(data, Bins.whole, Bins.bulk) if plotted else describe(data, Bins.whole)


def statistics(shape: Shape, column: int) -> Document | None:
    if not shape.count[column]:
        return None
    names = (f.name for f in fields(shape) if f.name != "histograms")
    entries = {name: getattr(shape, name)[column].tolist() for name in names}
    (_, whole), *others = shape.histograms
    entries |= {"count": int(entries["count"]), "histogram": whole[column, 1:-1].tolist()}
    return entries | {"bulk": bulk(*others[0], column)} if others else entries


def bulk(bins: Bins, counts: Ints, column: int) -> Document:
    below, *inside, above = counts[column].tolist()
    ends = {"low": float(bins.low[column]), "high": float(bins.high[column])}
    return ends | {"below": below, "histogram": inside, "above": above}
