"""Imports annotations, fits the models and writes bundles to stores."""
