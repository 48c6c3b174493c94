"""A model as one Python module that needs only the standard library."""
