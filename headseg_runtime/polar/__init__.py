"""What every build fits: the polar prior, the trimap and the shape model."""

from .grid import BACKGROUND, HEAD, UNCERTAIN, cell_length, directions, outline_of, photo_grid, radii_of, to_face_image

__all__ = [
    "BACKGROUND",
    "HEAD",
    "UNCERTAIN",
    "cell_length",
    "directions",
    "outline_of",
    "photo_grid",
    "radii_of",
    "to_face_image",
]
