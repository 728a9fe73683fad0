"""Scores bundles against annotations."""
