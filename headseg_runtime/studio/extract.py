"""Runs a face method on a photo of any size."""

import numpy as np

from ..choices import FaceMethod
from ..errors import ArgumentError, NoFaceError
from ..image import geometry
from ..image.photo import PhotoSource, read_photo
from .ext_wark import ext_wark
from .gauss_remove import gauss_remove

# Each method with the longer side, in pixels, that its filters are sized for.
_METHODS = {FaceMethod.gauss_remove: (gauss_remove, 225), FaceMethod.ext_wark: (ext_wark, 450)}
_LEAST_SHARE = 0.002


def extract_face(photo: PhotoSource, method: str = "gauss-remove") -> np.ndarray:
    """A boolean mask of the face in a portrait on a plain background. Raises NoFaceError if there is none."""
    if method not in list(FaceMethod):
        raise ArgumentError(f"the method must be {' or '.join(FaceMethod)}, not {method!r}")
    find, side = _METHODS[FaceMethod(method)]
    photo = read_photo(photo)
    step = max(photo.size) / side
    width, height = (max(round(length / step), 1) for length in photo.size)
    small = find(photo.warp(geometry.scaling(step), (width, height)))
    if small.mean() < _LEAST_SHARE:
        raise NoFaceError(f"no face found; {method} needs a portrait on a plain background")
    mask = geometry.warp(small * np.uint8(255), geometry.scaling(1 / step), photo.size) > 127
    return mask if photo.opacity is None else mask & (photo.opacity > 0)
