"""Hides the cuts that a placement could not keep out of a picture of head and shoulders.

Across a narrow gap the clothes are continued to the picture's edge. At any other cut, the person fades out.
"""

from typing import Any

import numpy as np

from ..bust import CHIN_Y, eased
from ..image import geometry
from ..image.pixels import alpha_plane, mixed, resampled, smoothed_by_weight, thinned, to_bytes
from ..support.portable import array, either, fold
from .cuts import END, OUTWARDS, START, cuts_of, points_of
from .placement import Placement, depth_inside
from .subject import Subject

# In units. Clothes that are continued further look smeared.
WIDEST_GAP = 1.2
# In units: the same for a cut just below the chin, or the neck would look too long. It grows as the cut lies lower.
_NECK_GAP = 0.4
# In units: continued clothes are blurred by this much, from this far beyond the photo. Else they would be streaks.
_BLUR, _BLURRED_FROM = 0.12, 0.2
# In units. The fade is narrow on the head, so that it spares the face.
_NARROWEST_FADE = 0.15
# On the body it widens by this much for each unit from the chin, which rounds the cut off.
_FADE_WIDENING = 0.5
# Fades are worked out on cells, of which a unit has at most this many, and the picture's longer side the second.
_UNIT_CELLS, _MOST_CELLS = 32, 1024


class Ends:
    """Places the pictures of one person alike."""

    def __init__(self, subject: Subject, placement: Placement, *, is_round: Any) -> None:
        self._subject, self._placement, self._is_round = subject, placement, is_round
        self._unit, cuts, size = subject.frame.unit, cuts_of(subject), array(placement.size)
        # One pixel deep, a cut is the picture's own edge.
        is_shown = (self._depth(points_of(cuts)) > 1).any(axis=1)
        self._shown, self._shows_any = cuts[is_shown], is_shown.any()
        pixel = geometry.scale_of(placement.to_photo)
        self._cell = array((self._unit / _UNIT_CELLS / pixel, size.max() / _MOST_CELLS, 1)).max()
        self._cells_to_photo = placement.to_photo @ geometry.scaling(self._cell)
        self._cells = np.ceil(size / self._cell)

    def of_rgba(self, rgba: np.ndarray) -> np.ndarray:
        placed = self._placement.of_rgba(rgba, outside=None)

        def mended() -> np.ndarray:
            alpha = alpha_plane(placed)
            colors = self._without_streaks(placed[..., :3], alpha)
            return thinned(np.concatenate([colors, alpha[..., None]], axis=2), self._share())

        return either(self._shows_any, mended, lambda: placed)

    def of_plane(self, plane: np.ndarray, *, blend: bool) -> np.ndarray:
        """An alpha if `blend`, and else a mask or the parts."""
        placed = self._placement.of(plane, blend=blend, outside=None)

        def faded() -> np.ndarray:
            share = self._share()
            return to_bytes(placed * (share.astype(np.float32) / 255)) if blend else placed * (share > 127)

        return either(self._shows_any, faded, lambda: placed)

    def without_streaks(self, colors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """For placed colours that repeat the photo's outermost pixels beyond it."""
        return either(self._shows_any, lambda: self._without_streaks(colors, alpha), lambda: colors)

    def _without_streaks(self, colors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        to_result = geometry.scaling(self._cell)
        weight = resampled(alpha, to_result, self._cells).astype(np.float32) + np.float32(0.01)
        sigma = _BLUR * self._unit / geometry.scale_of(self._cells_to_photo)
        blurred = self._enlarged(smoothed_by_weight(resampled(colors, to_result, self._cells), weight, sigma))
        half = array(self._subject.photo.size) / 2
        beyond = -depth_inside(self._places() - half, half, is_round=False) / (_BLURRED_FROM * self._unit)
        return mixed(blurred, colors, self._enlarged(eased(beyond)))

    def _places(self) -> np.ndarray:
        """Those of the cells in the photo."""
        return geometry.pixel_grid(self._cells_to_photo, self._cells)

    def _share(self) -> np.ndarray:
        """uint8: what the fades leave of each pixel."""
        frame = self._subject.frame
        x, y = geometry.pixel_centres(frame.from_photo @ self._cells_to_photo, self._cells)
        on_body = np.clip(y - CHIN_Y + 1, 0, 1)
        width = _NARROWEST_FADE + _FADE_WIDENING * on_body * np.hypot(x - frame.centre, np.maximum(y - CHIN_Y, 0))
        # Beyond the photo, a cell shows the nearest pixel.
        nearest = np.clip(self._places(), 0, array(self._subject.photo.size))

        def add_fade(share: np.ndarray, cut: np.ndarray) -> tuple[np.ndarray, bool]:
            # It is 0 on all that continues the cut, and for one cell around.
            offsets = nearest - np.clip(nearest, cut[START], cut[END])
            distance = geometry.length(offsets) - geometry.scale_of(self._cells_to_photo)
            return share * (eased(distance / (width * self._unit)).astype(np.float32) / 255), False

        share = fold(add_fade, self._shown[self._must_fade(self._shown)], x * 0 + 255)
        return self._enlarged(to_bytes(share))

    def _must_fade(self, cuts: np.ndarray) -> np.ndarray:
        points, to_face = points_of(cuts), self._subject.frame.from_photo
        is_shown = self._depth(points) > 1
        below_chin = (points * to_face[1, :2]).sum(axis=2) + to_face[1, 2] - CHIN_Y
        lowest = np.where(is_shown, below_chin, -_NECK_GAP).max(axis=1)
        gaps = np.minimum(lowest + _NECK_GAP, WIDEST_GAP) * self._unit
        is_deep = self._depth(points + (cuts[:, OUTWARDS] * gaps[:, None])[:, None]) > 0
        return (is_shown & ((below_chin < 0) | is_deep)).any(axis=1)

    def _depth(self, points: np.ndarray) -> np.ndarray:
        """Inside the picture, in its pixels."""
        half, to_result = array(self._placement.size) / 2, geometry.inverse(self._placement.to_photo)
        return depth_inside(points @ to_result[:2, :2].T + to_result[:2, 2] - half, half, is_round=self._is_round)

    def _enlarged(self, cells: np.ndarray) -> np.ndarray:
        return resampled(cells, geometry.scaling(1 / self._cell), self._placement.size)
