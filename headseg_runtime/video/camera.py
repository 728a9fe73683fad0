"""Keeps a head in a cropped clip as a calm camera operator would: at rest for small moves, and gliding after others."""

import math

import cv2
import numpy as np

from ..bust import CHIN_Y
from ..composing.placement import Placement, depth_inside
from ..composing.subject import Subject
from ..image import geometry

# What the camera ignores: as shares of the picture's height across and down, of its scale, and in radians of roll.
_SLACK = np.array([0.03, 0.03, 0.04, 0.02])
# In seconds: about how long it takes to pan, and to zoom and to turn.
_EASE = np.array([0.25, 0.25, 0.7, 0.2])
# The head keeps at least this share of the room that a still would leave around it.
_LEAST_ROOM = 0.3
# The shares of the way to a still's view that are tried, until the head has that room.
_HASTE = np.linspace(0, 1, 33)


class Camera:
    """Its view is the middle's x and y in the clip, the log of the scale, and the roll."""

    def __init__(self, size: tuple[int, int], *, is_round: bool) -> None:
        self._size, self._is_round = size, is_round
        self._view: np.ndarray | None = None
        self._aim = self._speed = np.zeros(4)

    def cut(self) -> None:
        """The next view is taken at once."""
        self._view = None

    def placement(self, subject: Subject, still: Placement, seconds: float) -> Placement:
        """For a head that a still would place so, this many seconds after the last."""
        wanted = self._view_of(still)
        if self._view is None:
            self._view, self._aim, self._speed = wanted, wanted, np.zeros(4)
        wanted[3] -= math.tau * round((wanted[3] - self._view[3]) / math.tau)
        slack = _SLACK * np.repeat([self._size[1] * math.exp(wanted[2]), 1], 2)
        self._aim = np.clip(self._aim, wanted - slack, wanted + slack)
        # A critically damped spring, solved exactly, so that it moves alike at every frame rate.
        pull = 2 / _EASE
        offset, decay = self._view - self._aim, np.exp(-pull * seconds)
        drift = (self._speed + pull * offset) * seconds
        view, self._speed = self._aim + (offset + drift) * decay, (self._speed - pull * drift) * decay

        points = _around_head(subject)
        room = self._depths(points, wanted)
        needed = np.minimum(room, _LEAST_ROOM * room.min())
        tried = (view + (wanted - view) * haste for haste in _HASTE)
        self._view = next((one for one in tried if (self._depths(points, one) >= needed - 1e-6).all()), wanted)
        return Placement(self._to_photo(self._view), self._size)

    def _view_of(self, still: Placement) -> np.ndarray:
        middle, (across, down) = geometry.transform(still.to_photo, np.divide(still.size, 2)), still.to_photo[:2, 0]
        step = math.hypot(across, down) * np.divide(still.size, self._size).max()
        return np.array([*middle, math.log(step), math.atan2(down, across)])

    def _to_photo(self, view: np.ndarray) -> np.ndarray:
        axis = math.exp(view[2]) * np.array([math.cos(view[3]), math.sin(view[3])])
        return geometry.similarity(axis, view[:2]) @ geometry.scaling(1, np.divide(self._size, -2))

    def _depths(self, points: np.ndarray, view: np.ndarray) -> np.ndarray:
        half, placed = np.divide(self._size, 2), geometry.transform(geometry.inverse(self._to_photo(view)), points)
        return depth_inside(placed - half, half, is_round=self._is_round)


def _around_head(subject: Subject) -> np.ndarray:
    """Points on its outline down to the chin, and one between the eyes."""
    region, frame = subject.region, subject.frame
    rims, _ = cv2.findContours(
        region.values.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=region.box[:2]
    )
    points = np.vstack([frame.origin, *(rim[:, 0] + 0.5 for rim in rims)])
    return points[geometry.transform(frame.from_photo, points)[:, 1] < CHIN_Y]
