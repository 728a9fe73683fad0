"""Self-contained HTML pages about a bundle and its scores."""
