"""Writes bundles, and keeps and moves them in stores."""
