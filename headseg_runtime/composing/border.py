"""A sticker's white border."""

import numpy as np

from ..image.masks import averaged, distance_to
from ..image.patch import tight_corners, windowed
from ..image.pixels import alpha_plane, as_rgba, in_front_of, to_bytes
from ..support.portable import array


def with_border(rgba: np.ndarray, width: float) -> np.ndarray:
    solid = alpha_plane(rgba) > 127
    # The blur must find true distances all round the border, or that flares where the head reaches furthest.
    room = width + width // 2 + 2
    low, high = tight_corners(solid) + room * np.array([[-1], [1]])
    distance = distance_to(windowed(solid, low, high), room)
    # Blurred, so that the border runs smoothly past curls and the steps of pixels.
    distance = np.minimum(averaged(distance, width // 2), distance + 0.5)
    cover = to_bytes(255 * np.clip(width + 1 - distance, 0, 1))
    opacity = windowed(cover, -low, array(solid.shape[::-1]) - low)
    white = np.where(opacity > 0, np.uint8(255), opacity)
    return as_rgba(in_front_of(np.stack([white, white, white, opacity], axis=-1), rgba))
