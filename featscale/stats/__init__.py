"""Summaries that are taken block by block and merged in block order."""
