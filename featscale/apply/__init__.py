"""A model bound to the columns of an input, and run over its rows."""
