"""Passes over a source, whose blocks are read as numbers and keys."""
