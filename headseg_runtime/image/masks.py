"""Operations on masks."""

import cv2
import numpy as np

from ..support.portable import primitive
from .geometry import Size, transform

# In units. It covers any face from brow to chin.
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_FACE_OVAL = np.column_stack([1.05 * np.cos(_TURNS), 0.55 + 1.45 * np.sin(_TURNS)])


@primitive
def brightest_near(image: np.ndarray, by: int) -> np.ndarray:
    """The greatest value up to `by` rows and columns away."""
    return cv2.dilate(image, np.ones((2 * int(by) + 1,) * 2, np.uint8))


@primitive
def grown(mask: np.ndarray, by: int) -> np.ndarray:
    return brightest_near(mask.view(np.uint8), by).view(np.bool_)


@primitive
def blurred(image: np.ndarray) -> np.ndarray:
    """By a Gaussian of one pixel."""
    return cv2.GaussianBlur(image, (0, 0), 1)


def shrunk(mask: np.ndarray, by: int) -> np.ndarray:
    return ~grown(~mask, by)


@primitive
def convex_area(polygon: np.ndarray, size: Size) -> np.ndarray:
    """The pixels that a clockwise convex polygon touches."""
    blank = np.zeros((int(size[1]), int(size[0])), np.uint8)
    return cv2.fillConvexPoly(blank, np.rint((polygon - 0.5) * 16).astype(np.int32), (1,), shift=4).view(np.bool_)


def face_area(face_to_picture: np.ndarray, size: Size) -> np.ndarray:
    """The pixels in an oval where a frame has its face."""
    return convex_area(transform(face_to_picture, _FACE_OVAL), size)


def filled(mask: np.ndarray) -> np.ndarray:
    """Without holes."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, (1,), cv2.FILLED).view(np.bool_)


@primitive
def pieces_with(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected pieces of `mask` that hold a pixel of `seeds`."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    if count == 2:
        return mask & (mask & seeds).any()
    pieces = np.asarray(labels, np.intp)
    return np.bincount(pieces[mask & seeds], minlength=count).astype(bool)[pieces]


@primitive
def averaged(image: np.ndarray, by: float) -> np.ndarray:
    """The mean of the values up to `by` rows and columns away."""
    return cv2.blur(image, (2 * int(by) + 1,) * 2)


@primitive
def distance_to(mask: np.ndarray, reach: float) -> np.ndarray:
    """Each pixel's from the nearest one of the mask. Beyond `reach`, it may be any greater number."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


@primitive
def hull_of(mask: np.ndarray) -> np.ndarray:
    """The (x, y) of pixels that span its convex hull, if it has any."""
    rims, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.vstack(rims)).reshape(-1, 2).astype(float) if rims else np.empty((0, 2))


@primitive
def running_lead(ayes: np.ndarray, noes: np.ndarray) -> np.ndarray:
    """By how many pixels the one mask is ahead of the other, from the start of each row."""
    return np.cumsum(ayes.view(np.int8) - noes.view(np.int8), axis=1, dtype=np.int16)


def depth_of(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest one on the other side of the mask's edge."""
    inside, outside = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (mask, ~mask))
    return np.minimum(np.maximum(inside, outside), sum(mask.shape))
