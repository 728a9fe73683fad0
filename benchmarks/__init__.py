"""Each module is a command: `python -m benchmarks.NAME --help`. docs/figures.md has their results."""
