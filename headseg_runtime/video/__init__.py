"""Clips: following heads from frame to frame, steadying them, and reading and writing the files."""
