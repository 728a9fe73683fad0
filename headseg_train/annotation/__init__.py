"""Reads labelme files into labelled heads."""
