"""The bundle format, as docs/bundle-format.md describes it."""
