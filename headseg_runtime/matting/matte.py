"""Applies the local model to every pixel of the photo."""

import cv2
import numpy as np

from ..image import geometry
from ..image.photo import Photo
from ..image.pyramid import shrunk
from ..support.compiled import compiled
from .local_model import BAND_INSIDE, BAND_OUTSIDE, COLOR_REACH, local_model

_WORKING_EYE_DISTANCE = 56
_MOST_WORKING_PIXELS = 1000
# So that noise leaves neither haze around the head nor pinholes in it.
_STRETCH = 1.12


def matted(photo: Photo, mask: np.ndarray, eyes: np.ndarray, corrected: np.ndarray | None = None) -> np.ndarray:
    """RGBA of the photo's size, with the old background taken out of soft pixels, and clear pixels all zero.

    Colour does not overrule the mask where a person has `corrected` it, nor make holes in the face.
    """
    eye_distance = geometry.eye_distance(eyes)
    rgba = np.zeros((*mask.shape, 4), np.uint8)
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    margin = round((BAND_OUTSIDE + 2 * COLOR_REACH) * eye_distance) + 2
    window = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
    rows, columns = (range(*part.indices(length)) for part, length in zip(window, mask.shape, strict=True))

    shrink = max(round(eye_distance / _WORKING_EYE_DISTANCE), max(width, height) // _MOST_WORKING_PIXELS + 1)
    distance = _signed_distance(shrunk(mask[window] * np.uint8(255), shrink) > 127) * (shrink / eye_distance)
    visible = True if photo.opacity is None else shrunk(photo.opacity[window], shrink) > 127
    to_face = geometry.inverse(geometry.face_to_photo(eyes)) @ geometry.scaling(shrink, (columns.start, rows.start))
    settled = _on_the_face(to_face, distance.shape) * np.clip(-distance / 0.03 - 0.5, 0, 1)
    if corrected is not None:
        changed = shrunk(corrected[window] * np.uint8(255), shrink) / np.float32(255)
        settled = np.clip(3 * cv2.GaussianBlur(changed, (0, 0), 2) - 0.5, settled, 1)
    model = local_model(
        shrunk(photo.colors[window], shrink) / np.float32(255), distance, visible, settled, eye_distance / shrink
    )
    # One type for every photo, or each kind of array would be compiled anew.
    colors = np.ascontiguousarray(photo.colors).view()
    colors.flags.writeable = False
    _apply(colors, np.dstack(model), distance, shrink, (rows.start, rows.stop, columns.start, columns.stop), rgba)
    if photo.opacity is not None:
        np.minimum(rgba[..., 3], photo.opacity, out=rgba[..., 3])
        rgba[photo.opacity == 0] = 0
    return rgba


@compiled
def _apply(
    colors: np.ndarray,
    model: np.ndarray,
    distance: np.ndarray,
    shrink: int,
    window: tuple[int, int, int, int],
    rgba: np.ndarray,
) -> None:
    top, bottom, left, right = window
    rows, columns, planes = model.shape
    line = np.empty((columns, planes), np.float32)
    for row in range(top, bottom):
        y = min(max((row - top + 0.5) / shrink - 0.5, 0.0), rows - 1.0)
        above, below, down = int(y), min(int(y) + 1, rows - 1), y - int(y)
        for cell in range(columns):
            for plane in range(planes):
                line[cell, plane] = model[above, cell, plane] * (1 - down) + model[below, cell, plane] * down
        for column in range(left, right):
            x = min(max((column - left + 0.5) / shrink - 0.5, 0.0), columns - 1.0)
            before, after, across = int(x), min(int(x) + 1, columns - 1), x - int(x)
            alpha = 1.0
            if distance[above, before] > BAND_OUTSIDE:
                continue
            if distance[above, before] > -BAND_INSIDE:
                alpha = _between(line, before, after, across, 3)
                for channel in range(3):
                    alpha += _between(line, before, after, across, channel) * colors[row, column, channel] * (1 / 255)
                alpha = 0.5 + (alpha - 0.5) * _STRETCH
            if alpha >= 1:
                for channel in range(3):
                    rgba[row, column, channel] = colors[row, column, channel]
                rgba[row, column, 3] = 255
            elif alpha >= 1 / 255:
                for channel in range(3):
                    head = 255 * _between(line, before, after, across, 4 + channel)
                    back = 255 * _between(line, before, after, across, 7 + channel)
                    # What the two local colours leave unexplained goes to the head, by its share.
                    own = head + alpha * (colors[row, column, channel] - back - alpha * (head - back))
                    rgba[row, column, channel] = min(max(own + 0.5, 0.0), 255.0)
                rgba[row, column, 3] = 255 * alpha + 0.5


@compiled
def _between(line: np.ndarray, before: int, after: int, across: float, plane: int) -> float:
    return line[before, plane] * (1 - across) + line[after, plane] * across


def _on_the_face(to_face: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """1 on an oval that covers any face from brow to chin, and 0 a little beyond it."""
    rows, columns = (np.arange(length, dtype=np.float32) + 0.5 for length in shape)
    x, y = (a * columns + b * rows[:, None] + c for a, b, c in to_face[:2].astype(np.float32))
    return np.clip((1.15 - np.hypot(x / 1.05, (y - 0.55) / 1.45)) / 0.15, 0, 1)


def _signed_distance(mask: np.ndarray) -> np.ndarray:
    """Negative inside."""
    inside, outside = (cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, 5) for part in (mask, ~mask))
    # Blurred, or the small mask's steps would show in the photo.
    return cv2.GaussianBlur(np.clip(np.where(mask, 0.5 - inside, outside - 0.5), -1e4, 1e4), (0, 0), 0.8)
