"""Checks the points that callers give."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ArgumentError

LEAST_EYE_DISTANCE = 2


def checked_points(points: ArrayLike, size: tuple[int, int], what: str) -> np.ndarray:
    """(n, 2), each in the photo or on its edge."""
    try:
        checked = np.array(points, np.float64).reshape(-1, 2)
    except TypeError, ValueError:
        raise ArgumentError(f"{what} must be given as (x, y) pairs of numbers, not {points!r}") from None
    for x, y in checked:
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise ArgumentError(f"{what} must lie in the photo: ({x:g}, {y:g}) is outside {size[0]} x {size[1]}")
    return checked


def checked_eyes(points: ArrayLike, size: tuple[int, int]) -> np.ndarray:
    """(2, 2), the eye on the photo's left first, in whichever order they came."""
    eyes = checked_points(points, size, "the eyes")
    if len(eyes) != 2:
        raise ArgumentError(f"the eyes must be two points, not {len(eyes)}")
    if np.hypot(*(eyes[1] - eyes[0])) < LEAST_EYE_DISTANCE:
        raise ArgumentError(f"the eyes must be at least {LEAST_EYE_DISTANCE} pixels apart; give them in pixels")
    return np.array(sorted(eyes.tolist()))


def checked_point(point: ArrayLike, size: tuple[int, int], what: str) -> np.ndarray:
    points = checked_points(point, size, what)
    if len(points) != 1:
        raise ArgumentError(f"{what} must be one (x, y), not {len(points)}")
    return points[0]


def checked_box(box: ArrayLike, size: tuple[int, int]) -> np.ndarray:
    """The upper left and lower right corners (2, 2), cut to the photo, since other tools' boxes overhang it."""
    try:
        corners = np.clip(np.array(box, np.float64).reshape(2, 2), 0, size)
    except TypeError, ValueError:
        raise ArgumentError(f"a box must be (left, top, right, bottom), not {box!r}") from None
    if not (corners[1] - corners[0] >= 1).all():
        raise ArgumentError(
            f"the box {box!r} encloses no pixel of {size[0]} x {size[1]}; give left, top, right, bottom"
        )
    return corners
