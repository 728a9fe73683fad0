"""The upright square around a head that the network looks at."""

import cv2
import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.pyramid import Pyramid
from ..support.onnx_net import color_planes

PLANES = 6
# In units. A head reaches a little further below the eyes than above them.
CENTRE_Y = 0.35
NARROWEST_SPAN = 3.6


def crop_to_face(photo_corners: np.ndarray, centre_x: float, span: float, pixels: int) -> np.ndarray:
    """Places a crop up to `span` units wide, given the photo's corners in the face frame.

    The crop shrinks to the photo, so that a tight portrait is seen at a higher resolution.
    """
    centre = np.array([centre_x, CENTRE_Y])
    low = np.maximum(photo_corners.min(axis=0), centre - span / 2)
    high = np.minimum(photo_corners.max(axis=0), centre + span / 2)
    side = max(float((high - low).max()), NARROWEST_SPAN)
    return geometry.scaling(side / pixels, (low + high - side) / 2)


def photo_coverage(to_photo: np.ndarray, photo_size: tuple[int, int], pixels: int) -> np.ndarray:
    """1 on the crop's pixels that show the photo, else 0."""
    outline = geometry.transform(geometry.inverse(to_photo), geometry.corners(*photo_size)) - 0.5
    covered = np.zeros((pixels, pixels), np.uint8)
    return cv2.fillConvexPoly(covered, np.rint(outline * 16).astype(np.int32), (1,), shift=4)


def input_planes(rgb: np.ndarray, covered: np.ndarray, to_face: np.ndarray) -> np.ndarray:
    """The network's six planes: colour, 1 outside the photo, and half the face frame's x and y."""
    pixels = len(rgb)
    steps = (np.arange(pixels) + 0.5) * to_face[0, 0]
    planes = np.empty((PLANES, pixels, pixels), np.float32)
    planes[:3] = color_planes(rgb)
    planes[3] = 1 - covered
    planes[4] = ((steps + to_face[0, 2]) / 2).astype(np.float32)
    planes[5] = ((steps + to_face[1, 2]) / 2).astype(np.float32)[:, None]
    return planes


def mirrored(planes: np.ndarray) -> np.ndarray:
    """The planes that the photo's mirror image would have."""
    flipped = planes[..., ::-1].copy()
    flipped[4] *= -1
    return flipped


class Crop:
    def __init__(self, photo: Pyramid, frame: Frame, span: float, pixels: int) -> None:
        photo_corners = geometry.transform(frame.from_photo, geometry.corners(*photo.size))
        self.to_face = crop_to_face(photo_corners, frame.centre, span, pixels)
        self.to_photo = frame.to_photo @ self.to_face
        self.covered = photo_coverage(self.to_photo, photo.size, pixels)
        self.planes = input_planes(photo.warp(self.to_photo, (pixels, pixels)), self.covered, self.to_face)
