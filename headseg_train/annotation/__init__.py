"""Labelme files with their photos: finding, reading and drafting them."""
