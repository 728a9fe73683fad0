"""Which of a photo's heads a point or a box means."""

import cv2
import numpy as np

from .errors import NoFaceError
from .head import Head
from .image import geometry
from .image.frame import Frame
from .image.patch import box_around, window

# In units. A point further from every head was meant for one that was not found.
_NEAR = 1.0


def head_near(heads: list[Head], point: np.ndarray) -> Head:
    gaps = [_gap(head, point) for head in heads]
    if not gaps or min(gaps) == np.inf:
        raise NoFaceError(f"no head found at ({point[0]:g}, {point[1]:g}); if there is one, give its eyes")
    return heads[int(np.argmin(gaps))]


def head_in(heads: list[Head], corners: np.ndarray) -> Head:
    """Of the heads whose eyes lie in the box, the one whose own box is most like it."""
    inside = [head for head in heads if ((corners[0] <= head.frame.origin) & (head.frame.origin <= corners[1])).all()]
    if not inside:
        raise NoFaceError("no face found in the box; if there is one, give its eyes")
    return max(inside, key=lambda head: _box_iou(np.reshape(head.box, (2, 2)), corners))


def _gap(head: Head, point: np.ndarray) -> float:
    """In pixels, from the point to the mask; infinite if it is not near."""
    box = box_around(point[None], head.photo.size, _NEAR * head.frame.unit)
    pixels = cv2.findNonZero(head.mask[window(box)].astype(np.uint8))
    return np.inf if pixels is None else float(gap_to(pixels.reshape(-1, 2) + np.add(box[:2], 0.5), point, head.frame))


def gap_to(places: np.ndarray, point: np.ndarray, frame: Frame) -> np.ndarray:
    """The same, given the places (n, 2) of a mask that has some."""
    gap = geometry.length(places - point).min()
    return np.where(gap <= _NEAR * frame.unit, gap, np.inf)


def _box_iou(corners: np.ndarray, others: np.ndarray) -> float:
    shared = np.maximum(np.minimum(corners[1], others[1]) - np.maximum(corners[0], others[0]), 0).prod()
    return float(shared / (np.diff(corners, axis=0).prod() + np.diff(others, axis=0).prod() - shared))
