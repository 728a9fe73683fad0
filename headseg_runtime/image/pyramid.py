"""Resampling a photo at any scale without aliasing, at a cost that the output's size sets."""

import cv2
import numpy as np

from ..support.onnx_net import MID_GREY, color_planes
from . import geometry

# Bilinear sampling aliases visibly once samples lie further apart than this many pixels.
WIDEST_STEP = 1.5


class Pyramid:
    """An image and its halvings, each made on first use."""

    def __init__(self, image: np.ndarray) -> None:
        self.image = image
        self.size = (image.shape[1], image.shape[0])
        self._levels = {1: image}

    def warp(self, to_image: np.ndarray, size: geometry.Size, *, outside: float | None = None) -> np.ndarray:
        level, shrink = self._level_for(geometry.scale_of(to_image))
        return geometry.warp(level, geometry.scaling(1 / shrink) @ to_image, size, outside=outside)

    def color_planes(self, to_image: np.ndarray, size: geometry.Size, *, grey_outside: bool = False) -> np.ndarray:
        """A warp of a photo, as the networks take it."""
        return color_planes(self.warp(to_image, size, outside=MID_GREY if grey_outside else None))

    def sample(self, points: np.ndarray, *, step: float) -> np.ndarray:
        """Values at a grid of points that lie about `step` pixels apart."""
        level, shrink = self._level_for(step)
        return geometry.sample(level, points / shrink)

    def _level_for(self, step: float) -> tuple[np.ndarray, int]:
        level, shrink = self.image, 1
        while step > WIDEST_STEP * shrink and min(level.shape[:2]) > 1:
            shrink *= 2
            if shrink not in self._levels:
                height, width = level.shape[0] // 2, level.shape[1] // 2
                even = level[: 2 * height, : 2 * width]
                self._levels[shrink] = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            level = self._levels[shrink]
        return level, shrink
