"""The round edge of a profile picture."""

import cv2
import numpy as np

from ..image.pixels import thinned, to_bytes
from ..support.portable import count_to


def rounded(rgba: np.ndarray) -> np.ndarray:
    """Clear beyond the circle or oval that fills the picture, with an edge of one pixel."""
    return thinned(rgba, to_bytes(255 * _cover(rgba)))


def cut_round(pixels: np.ndarray) -> np.ndarray:
    """Any picture, 0 beyond that oval."""
    return cv2.copyTo(pixels, (_cover(pixels) > 0.5).view(np.uint8))


def _cover(pixels: np.ndarray) -> np.ndarray:
    half_width, half_height = pixels.shape[1] / 2, pixels.shape[0] / 2
    x, y = ((count_to(2 * half).astype(np.float32) + 0.5 - half) / half for half in (half_width, half_height))
    # The oval's equation over its slope is the distance from its edge, in pixels.
    slope = 2 * np.hypot(x / half_width, y[:, None] / half_height) + np.float32(1e-6)
    return np.clip((1 - x * x - (y * y)[:, None]) / slope + 0.5, 0, 1)
