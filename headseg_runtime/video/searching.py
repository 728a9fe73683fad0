"""Looks for heads that are not followed yet: only where the picture has changed, and within a budget."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from ..detect.detector import Detector, search_steps
from ..detect.faces import ORIGIN, unit_of
from ..image import geometry
from ..image.pyramid import Pyramid

# The cells along the longer side of the thumbnail on which change is seen.
_CELLS = 64
# In levels of a byte. The detail of a cell that a small head enters changes by more.
_CHANGED_DETAIL = 12
# A frame begins a new shot if most of it differs from the last by these levels, and it correlates less than this.
_OTHER_SHOT, _SAME_SHOT = 14, 0.5
# The detector's pixels that each scale earns in a frame. It sees about 10,000 in a millisecond.
_INCOME = 400
# In those pixels: what a search costs however small it is.
_FEE = 5000
# Newcomers are mostly as large as those who are there, so their scale earns this many times as much.
_FOR_PEERS = 8
# While nobody is followed there is little else to do, and people come in groups: for so many frames after a newcomer,
# and in an empty scene, a scale earns this many times as much.
_ALERT_FOR, _WHEN_ALERT = 45, 10
# What a scale has saved at the start of a shot, and the most: enough to watch someone come in, frame by frame.
_FIRST_SAVINGS, _MOST_SAVINGS = 50_000, 300_000
# In frames: the longest that a scale waits while the picture changes.
_LONGEST_WAIT = 90
# In a search's pixels: the unit that it sees best, and the room that a face needs around it.
_BEST_UNIT, _ROOM = 9.0, 16
# In units around the place of a face that is missed.
_MISSED_BY = 5.0
# It is looked for at these units in turn, since a profile may show at one and not at the other.
_MISSED_UNITS = (_BEST_UNIT, 14.0)
# A face that looks less likely will be proposed again later, whereas each close-up of a hand costs a millisecond.
_LEAST_LOGIT = -1.0
# In units from a followed face, as the clip lies: what changes in this outline is that person.
_PERSON = np.array([(-1.8, -2.6), (1.8, -2.6), (2.2, 1.5), (4.5, 2.5), (4.5, 30), (-4.5, 30), (-4.5, 2.5), (-2.2, 1.5)])


@dataclass
class _Scale:
    step: float
    searched: np.ndarray
    """The thumbnail's detail at its last search."""
    savings: float = _FIRST_SAVINGS
    waited: int = 0


class Lookout:
    """For frames of one size."""

    def __init__(self, detector: Detector, size: tuple[int, int]) -> None:
        self.size, self._detector, self._cell = size, detector, max(size) / _CELLS
        self._steps = np.unique(search_steps(size))[::-1]
        self._thumbnail: np.ndarray = np.zeros(0)
        self._detail: np.ndarray = np.zeros(0)
        self._scales: list[_Scale] = []
        self._alert_for = 0
        self._missed_units = itertools.cycle(_MISSED_UNITS)

    def is_cut_before(self, photo: Pyramid) -> bool:
        """To be asked once for each frame, before `newcomers`."""
        cells = np.maximum(np.rint(np.divide(photo.size, self._cell)), 1)
        before, self._thumbnail = self._thumbnail, photo.warp(geometry.scaling(self._cell), cells)
        # Without what varies slowly, so that a camera's changing exposure is no change.
        self._detail = cv2.addWeighted(self._thumbnail, 1, cv2.blur(self._thumbnail, (5, 5)), -1, 128)
        is_cut = not before.size or (
            (cv2.absdiff(before, self._thumbnail) > _OTHER_SHOT).mean() > 0.5
            and cv2.matchTemplate(before, self._thumbnail, cv2.TM_CCOEFF_NORMED).item() < _SAME_SHOT
        )
        if is_cut:
            self._scales = []
        return bool(is_cut)

    def newcomers(self, photo: Pyramid, known: np.ndarray, missed: np.ndarray) -> np.ndarray:
        """A table of faces beside the `known` ones. It also looks around the places of faces that are `missed`."""
        if not self._scales:
            self._scales = [_Scale(step, self._detail) for step in self._steps]
            return self._detector.search(photo)
        found, unit = known, next(self._missed_units)
        for face in missed:
            step = max(unit_of(face) / unit, self._steps[-1])
            found = self._with_those_in(photo, step, np.array([face[ORIGIN]] * 2), _MISSED_BY * unit, found)
        found = self._detector.with_confirmed(photo, missed[geometry.is_inside(missed[:, ORIGIN], self.size)], found)
        expected, elsewhere = len(found), self._beside(known)
        peers = {np.abs(np.log(unit / self._steps / _BEST_UNIT)).argmin() for unit in unit_of(known)}
        income = _INCOME * (_WHEN_ALERT if self._alert_for > 0 or not peers else 1)
        for number, scale in enumerate(self._scales):
            scale.savings = min(
                scale.savings + income * (_FOR_PEERS if number in peers or not peers else 1), _MOST_SAVINGS
            )
            if (corners := self._due(scale, elsewhere)) is not None:
                found = self._with_those_in(photo, scale.step, corners, _ROOM, found)
        self._alert_for = _ALERT_FOR if len(found) > expected else self._alert_for - 1
        return found[len(known) :]

    def _beside(self, known: np.ndarray) -> np.ndarray:
        """A mask of the thumbnail's cells that do not show these people."""
        mask = np.full(self._thumbnail.shape[:2], 255, np.uint8)
        for face in known:
            cv2.fillPoly(mask, [((face[ORIGIN] + _PERSON * unit_of(face)) / self._cell).astype(np.int32)], (0,))
        return mask

    def _due(self, scale: _Scale, elsewhere: np.ndarray) -> np.ndarray | None:
        """The corners of what has changed since this scale was searched, if that is searched now."""
        scale.waited += 1
        is_overdue = scale.waited >= _LONGEST_WAIT
        if scale.savings < _FEE and not is_overdue:
            return None
        is_same = cv2.inRange(cv2.absdiff(self._detail, scale.searched), (0,) * 3, (_CHANGED_DETAIL,) * 3)
        changed: np.ndarray = cv2.bitwise_not(is_same)
        # Once in a while, and if it can afford that, it also looks at the people. A child may stand before one.
        for cells in (changed, changed & elsewhere)[not is_overdue :]:
            left, top, width, height = cv2.boundingRect(cells)
            sides = np.minimum(np.multiply((width, height), self._cell) + 2 * _ROOM * scale.step, self.size)
            cost = _FEE + sides.prod() / scale.step**2
            if width and (cost <= scale.savings or (is_overdue and cells is not changed)):
                scale.savings, scale.waited = max(scale.savings - cost, 0), 0 if is_overdue else scale.waited
                scale.searched = cv2.copyTo(self._detail, cells, scale.searched.copy())
                return np.array([(left, top), (left + width, top + height)]) * self._cell
        return None

    def _with_those_in(
        self, photo: Pyramid, step: float, corners: np.ndarray, room: float, found: np.ndarray
    ) -> np.ndarray:
        around = tuple(np.clip(corners, 0, self.size).flat)
        return self._detector.with_confirmed(
            photo, self._detector.propose(photo, step, around, _LEAST_LOGIT, room), found
        )
