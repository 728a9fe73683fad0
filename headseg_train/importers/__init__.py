"""Turns other tools' annotations into labelme files."""
