"""The table of `compare`, and the command that it ends with."""
