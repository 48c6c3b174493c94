"""One module for each use. The command line and the Python API both call these."""

from typing import Any

# What a job has found, in the shape that `--json` prints.
type Document = dict[str, Any]
