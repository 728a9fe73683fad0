"""Affine maps as 3 x 3 matrices. Points are (x, y), and pixel i covers [i, i+1)."""

from typing import Any

import cv2
import numpy as np

from ..support.portable import array, count_to, primitive

# The width and the height, as whole numbers of any type.
type Size = tuple[int, int] | np.ndarray


@primitive
def scaling(factor: float, origin: np.ndarray | tuple[float, float] = (0.0, 0.0)) -> np.ndarray:
    """The map `point * factor + origin`."""
    return similarity((factor, 0.0), origin)


@primitive
def similarity(x_axis: np.ndarray | tuple[float, float], origin: np.ndarray | tuple[float, float]) -> np.ndarray:
    """The rotation, scale and shift that takes (0, 0) to `origin` and (1, 0) to `origin + x_axis`."""
    dx, dy = x_axis
    return np.array([[dx, -dy, origin[0]], [dy, dx, origin[1]], [0.0, 0.0, 1.0]])


@primitive
def inverse(matrix: np.ndarray) -> np.ndarray:
    # A tenth of the time of np.linalg.inv, which matters several times a photo.
    return cv2.invert(matrix)[1]


@primitive
def length(vectors: np.ndarray) -> Any:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def eye_distance(eyes: np.ndarray) -> float:
    return float(length(eyes[1] - eyes[0]))


@primitive
def scale_of(matrix: np.ndarray) -> float:
    return float(np.hypot(matrix[0, 0], matrix[1, 0]))


@primitive
def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Maps points of shape (..., 2), keeping their float type."""
    return cv2.transform(points.reshape(1, -1, 2), matrix[:2]).reshape(points.shape)


_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def corners(width: float, height: float) -> np.ndarray:
    return _UNIT_SQUARE * array((width, height))


@primitive
def middle_of(points: np.ndarray) -> np.ndarray:
    """That of the smallest circle around them."""
    return np.array(cv2.minEnclosingCircle(points.astype(np.float32))[0])


def is_inside(points: np.ndarray, size: Size) -> np.ndarray:
    x, y = points[..., 0], points[..., 1]
    return (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])


def pixel_centres(to_other: np.ndarray, size: Size) -> np.ndarray:
    """(2, height, width): the x and the y to which a map takes the centres of a picture's pixels."""
    across, down, origin = to_other[:2].T[..., None, None].astype(np.float32)
    columns, rows = (count_to(side).astype(np.float32) + 0.5 for side in size)
    return (across * columns + origin) + down * rows[:, None]


def pixel_grid(to_other: np.ndarray, size: Size) -> np.ndarray:
    """The same as points: (height, width, 2)."""
    return np.stack(tuple(pixel_centres(to_other, size)), axis=-1)


# OpenCV puts a pixel's centre on the whole number.
_TO_CENTRES, _FROM_CENTRES = scaling(1, (-0.5, -0.5)), scaling(1, (0.5, 0.5))


@primitive
def warp(
    image: np.ndarray, to_image: np.ndarray, size: Size, *, outside: float | None = None, blend: bool = True
) -> np.ndarray:
    """Resamples `image`, bilinearly if `blend`. Beyond its edge is `outside`, or else the nearest pixel."""
    by_centres = _TO_CENTRES @ to_image @ _FROM_CENTRES
    return cv2.warpAffine(
        image,
        by_centres[:2],
        (int(size[0]), int(size[1])),
        flags=(cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST) | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=(outside or 0,) * 4,
    )


@primitive
def resized(planes: np.ndarray, size: Size) -> np.ndarray:
    """(planes, height, width), bilinearly. To half the size, that is the mean of four pixels."""
    width, height = map(int, size)
    if planes.shape[1:] == (height, width):
        return planes
    result = np.empty((len(planes), height, width), planes.dtype)
    for plane, target in zip(planes, result, strict=True):
        cv2.resize(plane, (width, height), target)
    return result


@primitive
def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Bilinear values at a grid of points (rows, columns, 2); the nearest pixel's beyond the edge."""
    by_centres = np.asarray(points, np.float32) - np.float32(0.5)
    return cv2.remap(image, by_centres, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def nearest(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels under a grid of points (rows, columns, 2); 0 beyond the edge."""
    by_centres = np.asarray(points, np.float32) - np.float32(0.5)
    return cv2.remap(image, by_centres, None, cv2.INTER_NEAREST)
