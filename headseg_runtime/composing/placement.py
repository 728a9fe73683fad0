"""Where in the photo a result lies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..image import geometry
from ..image.pixels import resampled, resampled_rgba
from ..support.portable import either


@dataclass(frozen=True)
class Placement:
    to_photo: np.ndarray
    size: tuple[int, int]

    def of(self, pixels: np.ndarray, *, blend: bool = True, outside: int | None = 0) -> np.ndarray:
        """Any picture of the photo's size, placed. Beyond the photo is `outside`, or else the nearest pixel."""
        if blend or np.array_equal(self.to_photo, np.eye(3)):
            return resampled(pixels, self.to_photo, self.size, outside=outside)
        return geometry.warp(pixels, self.to_photo, self.size, outside=outside, blend=False)

    def of_rgba(self, rgba: np.ndarray, *, outside: int | None = 0) -> np.ndarray:
        return resampled_rgba(rgba, self.to_photo, self.size, outside=outside)


def depth_inside(offsets: np.ndarray, half: np.ndarray, *, is_round: Any) -> np.ndarray:
    """How far inside a picture these offsets (..., 2) from its middle lie, given half its sides. Negative outside."""
    return either(
        is_round,
        lambda: (1 - geometry.length(offsets / half)) * half.min(),
        lambda: np.minimum(half[0] - np.abs(offsets[..., 0]), half[1] - np.abs(offsets[..., 1])),
    )
