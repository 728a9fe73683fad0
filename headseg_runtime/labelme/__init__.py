"""Reads and writes labelme files, for the editor and the trainer alike."""
