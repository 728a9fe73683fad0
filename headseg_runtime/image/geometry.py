"""Affine maps as 3 x 3 matrices. Points are (x, y), and pixel i covers [i, i+1)."""

import cv2
import numpy as np


def scaling(factor: float, origin: np.ndarray | tuple[float, float] = (0.0, 0.0)) -> np.ndarray:
    """The map `point * factor + origin`."""
    return similarity((factor, 0.0), origin)


def similarity(x_axis: np.ndarray | tuple[float, float], origin: np.ndarray | tuple[float, float]) -> np.ndarray:
    """The rotation, scale and shift that takes (0, 0) to `origin` and (1, 0) to `origin + x_axis`."""
    dx, dy = x_axis
    return np.array([[dx, -dy, origin[0]], [dy, dx, origin[1]], [0.0, 0.0, 1.0]])


def inverse(matrix: np.ndarray) -> np.ndarray:
    # A tenth of the time of np.linalg.inv, which matters several times a photo.
    return cv2.invert(matrix)[1]


def eye_distance(eyes: np.ndarray) -> float:
    return float(np.hypot(*(eyes[1] - eyes[0])))


def scale_of(matrix: np.ndarray) -> float:
    return float(np.hypot(matrix[0, 0], matrix[1, 0]))


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Maps points of shape (..., 2), keeping their float type."""
    return cv2.transform(points.reshape(1, -1, 2), matrix[:2]).reshape(points.shape)


def corners(width: float, height: float) -> np.ndarray:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64)


def is_inside(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    x, y = points[..., 0], points[..., 1]
    return (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])


# OpenCV puts a pixel's centre on the whole number.
_TO_CENTRES, _FROM_CENTRES = scaling(1, (-0.5, -0.5)), scaling(1, (0.5, 0.5))


def warp(
    image: np.ndarray, to_image: np.ndarray, size: tuple[int, int], *, outside: float | None = None, blend: bool = True
) -> np.ndarray:
    """Resamples `image`, bilinearly if `blend`. Beyond its edge is `outside`, or else the nearest pixel."""
    by_centres = _TO_CENTRES @ to_image @ _FROM_CENTRES
    return cv2.warpAffine(
        image,
        by_centres[:2],
        size,
        flags=(cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST) | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=(outside or 0,) * 4,
    )


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Bilinear values at a grid of points (rows, columns, 2); the nearest pixel's beyond the edge."""
    by_centres = np.asarray(points, np.float32) - np.float32(0.5)
    return cv2.remap(image, by_centres, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def nearest(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels under a grid of points (rows, columns, 2); 0 beyond the edge."""
    by_centres = np.asarray(points, np.float32) - np.float32(0.5)
    return cv2.remap(image, by_centres, None, cv2.INTER_NEAREST)
