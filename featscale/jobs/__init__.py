"""One module for each use. The command line and the Python API both call these."""
