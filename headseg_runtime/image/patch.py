"""A rectangle of values in a larger picture, so that a head costs its own size and not the photo's."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..support.portable import array, primitive
from . import geometry

type Box = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Patch:
    """Beyond it, every value is 0."""

    left: int
    top: int
    values: np.ndarray

    @property
    def box(self) -> Box:
        return self.left, self.top, self.left + self.values.shape[1], self.top + len(self.values)

    @property
    def tight_box(self) -> Box:
        """Around the values that are not 0."""
        left, top, width, height = cv2.boundingRect(self.values.view(np.uint8))
        return self.left + left, self.top + top, self.left + left + width, self.top + top + height

    @property
    def to_picture(self) -> np.ndarray:
        return geometry.scaling(1, (self.left, self.top))

    @property
    def size(self) -> tuple[int, int]:
        return self.values.shape[1], len(self.values)

    def holding(self, values: np.ndarray) -> Patch:
        return Patch(self.left, self.top, values)

    def within(self, box: Box) -> np.ndarray:
        """The values in another rectangle."""
        left, top, right, bottom = box
        values = np.zeros((bottom - top, right - left, *self.values.shape[2:]), self.values.dtype)
        if shared := overlap(box, self.box):
            values[window(shared, left, top)] = self.values[window(shared, self.left, self.top)]
        return values

    def grown_to(self, box: Box) -> Patch:
        """A copy that also covers the box."""
        own = self.box
        both = min(own[0], box[0]), min(own[1], box[1]), max(own[2], box[2]), max(own[3], box[3])
        return Patch(*both[:2], self.within(both))

    def holds(self, point: np.ndarray) -> bool:
        return bool(self.at(point[None, None]))

    def at(self, points: np.ndarray) -> np.ndarray:
        """The values under a grid of points (rows, columns, 2), as uint8."""
        own = geometry.transform(geometry.scaling(1, (-self.left, -self.top)), points)
        return geometry.nearest(self.values.view(np.uint8), own)


@primitive
def windowed(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Between these corners, and 0 beyond the picture."""
    return Patch(0, 0, values).within((int(low[0]), int(low[1]), int(high[0]), int(high[1])))


@primitive
def tight_corners(mask: np.ndarray) -> np.ndarray:
    """(2, 2): the upper left and the lower right one of its box."""
    return np.reshape(Patch(0, 0, mask).tight_box, (2, 2)).astype(float)


def corners_around(points: np.ndarray, size: geometry.Size, margin: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Those of a box of whole pixels in a picture of this size, which is never empty."""
    ends = array(size)
    low = np.minimum(np.maximum(np.floor(points.min(axis=0) - margin), 0), ends - 1)
    return low, np.minimum(np.maximum(np.ceil(points.max(axis=0) + margin), low + 1), ends)


def box_around(points: np.ndarray, size: geometry.Size, margin: float = 0) -> Box:
    (left, top), (right, bottom) = corners_around(points, size, margin)
    return int(left), int(top), int(right), int(bottom)


def overlap(box: Box, other: Box) -> Box | None:
    left, top, right, bottom = (
        max(box[0], other[0]),
        max(box[1], other[1]),
        min(box[2], other[2]),
        min(box[3], other[3]),
    )
    return (left, top, right, bottom) if left < right and top < bottom else None


def window(box: Box, left: int = 0, top: int = 0) -> tuple[slice, slice]:
    """The box as an index into an array whose corner lies at (left, top)."""
    return slice(box[1] - top, box[3] - top), slice(box[0] - left, box[2] - left)


def warp_into(box: Box, image: np.ndarray, to_picture: np.ndarray, *, outside: float | None = None) -> np.ndarray:
    """`image` as it falls into a box of the picture to which `to_picture` takes its points."""
    to_image = geometry.inverse(to_picture) @ geometry.scaling(1, box[:2])
    return geometry.warp(image, to_image, (box[2] - box[0], box[3] - box[1]), outside=outside)
