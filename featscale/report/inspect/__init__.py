"""The tables and the plot of `inspect`."""

from featscale.jobs.inspect.statistics import Document


def draw(title: str, columns: list[Document], kind: str) -> bytes:
    from featscale.report.inspect import plot  # matplotlib is an extra.

    return plot.draw(title, columns, kind)
