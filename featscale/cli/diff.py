"""`diff`."""

from typing import Annotated

from featscale.cli.declare import Argument, Option
from featscale.options import Diffing, Showing


def diff(
    old: Annotated[str, Argument("OLD", "The sidecar in use.")],
    new: Annotated[str, Argument("NEW", "The one that is to replace it.")],
    *,
    diffing: Diffing,
    showing: Showing,
    quiet: Annotated[
        bool, Option("-q --quiet", None, "Print nothing if --max-shift is met.")
    ] = False,
) -> int:
    """Show what a refit has changed between two sidecars.

    # Which columns moved most?
    featscale diff old.json new.json
    # Fail a CI step on a large change, with a report for the pull request
    featscale diff old.json new.json --max-shift 0.5 --markdown
    """
    from featscale.cli.show import show
    from featscale.jobs.diff import diff
    from featscale.report.diff import page

    document = diff(old, new, diffing)
    show(document, page, showing, quiet and diffing.max_shift is not None and document["ok"])
    return 0 if document["ok"] else 3
