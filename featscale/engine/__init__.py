"""Passes over a source: survey, choose, fit and write."""
