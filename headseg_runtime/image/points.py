"""Checks the points that callers give."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ArgumentError
from . import geometry

_LEAST_EYE_DISTANCE = 2


def checked_points(points: ArrayLike, size: tuple[int, int], what: str) -> np.ndarray:
    """(n, 2), each in the photo or on its edge."""
    try:
        checked = np.array(points, np.float64).reshape(-1, 2)
    except (TypeError, ValueError):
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
    if geometry.eye_distance(eyes) < _LEAST_EYE_DISTANCE:
        raise ArgumentError(f"the eyes must be at least {_LEAST_EYE_DISTANCE} pixels apart; give them in pixels")
    return np.array(sorted(eyes.tolist()))
