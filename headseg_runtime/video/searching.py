"""Looks for heads that are not followed yet: only where the picture has changed, and only as often as that is cheap."""

import cv2
import numpy as np

from ..detect.detector import Detector, search_steps
from ..detect.faces import ORIGIN, unit_of
from ..image import geometry
from ..image.pyramid import Pyramid

# The cells along the longer side of the thumbnail on which change is seen.
_CELLS = 64
# In levels of a byte: a cell that differs by more has changed, and so has one that a small head enters.
_CHANGED = 12
# A frame that correlates less with the one before begins a new shot. A quick pan stays above it.
_SAME_SHOT = 0.5
# The detector's pixels that a frame may spend on each scale. It sees about 10,000 in a millisecond.
_BUDGET = 1000
# Newcomers are mostly as large as those who are there, so their scale gets this many times as much.
_FOR_PEERS = 3
# While nobody is followed, there is little else to do.
_FOR_NOBODY = 40
# In frames: the longest that a scale waits while the picture changes.
_LONGEST_WAIT = 90
# In a search's pixels: the units that it sees well, and the room that a face needs around it.
_SEEN_WELL, _ROOM = (6.0, 12.0), 16
# In units. What changes so near to a followed face is that head.
_OWN = 1.6


class Lookout:
    """For frames of one size."""

    def __init__(self, detector: Detector, size: tuple[int, int]) -> None:
        self.size, self._detector, self._cell = size, detector, max(size) / _CELLS
        self._steps = np.unique(search_steps(size))[::-1]
        self._thumbnail: np.ndarray | None = None
        self._searched: dict[float, np.ndarray] = {}
        """For each step, the thumbnail when it was last searched."""
        self._waited = dict.fromkeys(self._steps, 0)

    def is_cut_before(self, photo: Pyramid) -> bool:
        """To be asked once for each frame, before `newcomers`."""
        cells = np.maximum(np.rint(np.divide(photo.size, self._cell)), 1)
        before, self._thumbnail = self._thumbnail, photo.warp(geometry.scaling(self._cell), cells)
        is_cut = before is None or (
            cv2.norm(before, self._thumbnail, cv2.NORM_L1) > _CHANGED * before.size
            and cv2.matchTemplate(before, self._thumbnail, cv2.TM_CCOEFF_NORMED).item() < _SAME_SHOT
        )
        if is_cut:
            self._searched.clear()
        return is_cut

    def newcomers(self, photo: Pyramid, known: np.ndarray, missed: np.ndarray) -> np.ndarray:
        """A table of faces beside the `known` ones. It also looks around the places of faces that are `missed`."""
        assert self._thumbnail is not None
        if not self._searched:
            self._searched = dict.fromkeys(self._steps, self._thumbnail)
            return self._detector.search(photo)
        found = known
        for face in missed:
            step = max(unit_of(face) / np.mean(_SEEN_WELL), self._steps[-1])
            found = self._with_those_in(photo, step, np.array([face[ORIGIN]] * 2), found, 5 * np.mean(_SEEN_WELL))
        for step in self._steps:
            if (corners := self._due(step, known)) is not None:
                self._searched[step], self._waited[step] = self._thumbnail, 0
                found = self._with_those_in(photo, step, corners, found, _ROOM)
        return found[len(known) :]

    def _due(self, step: float, known: np.ndarray) -> np.ndarray | None:
        """The corners of what has changed since this scale was searched, if that may be searched now."""
        assert self._thumbnail is not None
        self._waited[step] += 1
        has_peer = any(_SEEN_WELL[0] <= unit / step < _SEEN_WELL[1] for unit in unit_of(known))
        budget = _BUDGET * self._waited[step] * (_FOR_PEERS if has_peer else 1 if len(known) else _FOR_NOBODY)
        if budget < (3 * _ROOM) ** 2:
            return None
        changed = 255 - cv2.inRange(cv2.absdiff(self._thumbnail, self._searched[step]), (0,) * 3, (_CHANGED,) * 3)
        for face in known:
            middle = np.rint(face[ORIGIN] / self._cell - 0.5).astype(int)
            cv2.circle(changed, tuple(middle), round(_OWN * unit_of(face) / self._cell), (0,), cv2.FILLED)
        left, top, width, height = cv2.boundingRect(changed)
        corners = np.array([(left, top), (left + width, top + height)]) * self._cell
        cost = np.minimum((corners[1] - corners[0]) / step + 2 * _ROOM, np.divide(self.size, step)).prod()
        return corners if width and (cost <= budget or self._waited[step] >= _LONGEST_WAIT) else None

    def _with_those_in(
        self, photo: Pyramid, step: float, corners: np.ndarray, found: np.ndarray, room: float
    ) -> np.ndarray:
        proposals = self._detector.propose(photo, step, tuple(np.clip(corners, 0, self.size).flat), room=room)
        return self._detector.with_confirmed(photo, proposals, found)
