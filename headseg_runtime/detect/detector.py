"""Finds faces of every size and pose.

One network searches the photo from coarse to fine and proposes faces. It then runs on each proposal, upright and
enlarged, to confirm it and to fix its frame.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.points import LEAST_EYE_DISTANCE
from ..image.pyramid import Pyramid
from ..support.onnx_net import OnnxNet
from ..support.portable import array, count_to, either, fold
from . import faces, votes
from .faces import LOGIT, ORIGIN, WEAK_LOGIT, frame_of, unit_of
from .votes import CELL, CLOSE_UP_UNIT, faces_at, sharpened

type Box = tuple[float, float, float, float]

# The size at which each search sees the photo's longer side. The last is beyond that of any photo.
_SEARCH_PIXELS = 64 * 2.0 ** np.arange(20)
# In photo pixels for each of the search's. A face 24 pixels wide then has a unit of almost 8.
_FINEST_STEP = 1.4
# A face with a smaller unit is left to the next search, which sees it better.
_SURE_UNIT = 6.5
# A search misjudges units by up to a fifth. Only a face with this unit is larger than all that it left to the next.
_CLEAR_UNIT = 8.0
# In a search's pixels. Tiles bound the memory, and overlap by more than a face that no coarser search finds.
_TILE, _OVERLAP = 768, 32
# In a search's pixels around a place: the furthest that a head there has its eyes.
_SURROUNDINGS = 80
_CLOSE_UP_SIZE, _CLOSE_UPS = (96, 96), 3
# The (x, y) of those around the close-up's face. A neighbour's may be in view too.
_CLOSE_UP_CELLS = np.array([(x, y) for y in range(3, 7) for x in range(4, 8)])
_CLOSE_UP_TO_FACE = geometry.scaling(1 / CLOSE_UP_UNIT, (-48 / CLOSE_UP_UNIT, -40 / CLOSE_UP_UNIT))
_CELLS_TO_PIXELS = geometry.scaling(CELL)
# A proposal costs only a close-up, so it needs little evidence. Fur and foliage reach 2.6 in a close-up.
_PROPOSAL_LOGIT, _FACE_LOGIT = -2.5, 2.75
# In units. A close-up that moves the frame further was badly placed, and is taken again.
_SETTLED = 0.15
# In units. Even two people who kiss have their eyes further apart.
_SAME_FACE = 0.8
# In units of the larger face. Heads whose eyes are further apart do not touch.
_NEIGHBOURLY = 6.0


class Detector:
    def __init__(self, model: bytes) -> None:
        self.net = OnnxNet(model, "detector", votes.OUTPUTS)

    @property
    def knows_pose(self) -> bool:
        """False for the eye locator of format 1."""
        return len(self.net(np.zeros((3, 32, 32), np.float32))[0]) == votes.PLANES

    def largest_with_neighbours(self, photo: Pyramid, around: Box | None = None, or_all: Any = np.False_) -> np.ndarray:
        """A table of the largest face, and of the others of about its size whose heads may touch its head.

        A weak face may yet be vetoed, so the table goes on to the largest sure one and its neighbours. With `or_all`
        it is that of a whole `search`, so that a graph needs only one copy of that.
        """

        def sure_units(found: np.ndarray) -> np.ndarray:
            return unit_of(found) * (found[:, LOGIT] >= WEAK_LOGIT)

        found = self.search(photo, around, lambda found, step: (sure_units(found) > _CLEAR_UNIT * step).any() & ~or_all)
        leading = found[~(sure_units(found) > unit_of(found)[:, None]).any(axis=1)]
        apart = geometry.length(found[:, None, ORIGIN] - leading[:, ORIGIN])
        return found[(apart < _NEIGHBOURLY * unit_of(leading)).any(axis=1) | or_all]

    def at_eyes(self, photo: Pyramid, eyes: np.ndarray) -> Frame:
        """The frame of these eyes. They alone cannot tell the scale of a turned face, nor which way is up."""
        given = Frame.of(eyes)

        def are_there(found: np.ndarray) -> np.ndarray:
            return geometry.length(found[:, ORIGIN] - given.origin) < _SAME_FACE / 2 * unit_of(found)

        near = self.search(photo, (*given.origin, *given.origin), until=lambda found, _: are_there(found).any())
        for face in frames_of(near[are_there(near)][:1], photo.size):
            is_turned = face.frontality < 0.9 and given.unit < 0.9 * face.unit
            is_inverted = face.to_photo[:2, 0] @ given.to_photo[:2, 0] < 0
            if is_turned or is_inverted:
                return face.with_eyes(eyes)
        return given

    def logit_at(self, photo: Pyramid, face: Frame) -> float:
        """That there is a face with about this frame."""
        return float(self._close_up(photo, face)[LOGIT])

    def search(
        self, photo: Pyramid, around: Box | None = None, until: Callable[[np.ndarray, Any], Any] = lambda *_: False
    ) -> np.ndarray:
        """A table of faces, the largest first. Each search adds smaller ones. `until` gets the table and its step."""

        def search_once(found: np.ndarray, step: Any) -> tuple[np.ndarray, Any]:
            proposals, is_last = self.propose(photo, step, around), step <= _FINEST_STEP
            found = self.with_confirmed(photo, proposals[(unit_of(proposals) > _SURE_UNIT * step) | is_last], found)
            return found, is_last | until(found, step)

        found = fold(search_once, search_steps(photo.size), faces.NONE)
        return found[np.argsort(-unit_of(found))]

    def propose(
        self,
        photo: Pyramid,
        step: float,
        around: Box | None = None,
        least_logit: float = _PROPOSAL_LOGIT,
        room: float = _SURROUNDINGS,
    ) -> np.ndarray:
        """A table of what looks like a face when the photo is shrunk by `step`, the likeliest first."""
        low, high = np.zeros(2), array(photo.size) / step
        if around is not None:
            corners = np.reshape(around, (2, 2)) / step
            low, high = np.maximum(corners[0] - room, low), np.minimum(corners[1] + room, high)
        counts, size, first, stride = _tiles(low, high)

        def add_tile(proposals: np.ndarray, number: Any) -> tuple[np.ndarray, bool]:
            corner = first + stride * array((number // counts[1], number % counts[1]))
            to_photo = geometry.scaling(step, corner * step)
            seen, _ = self._look(photo, to_photo, size)
            peaks, from_cells = votes.peaks(seen, least_logit), to_photo @ _CELLS_TO_PIXELS
            added = either(
                peaks.shape[0] > 0, lambda: faces.moved(faces_at(seen, peaks), from_cells), lambda: faces.NONE
            )
            return np.concatenate([proposals, added]), False

        proposals = fold(add_tile, count_to(counts[0] * counts[1]), faces.NONE)
        return proposals[np.argsort(-proposals[:, LOGIT])]

    def settled(self, photo: Pyramid, proposal: np.ndarray) -> np.ndarray:
        """What close-ups make of a face that is about there. Its logit says whether it is one."""

        def look_closely(before: np.ndarray, _: Any) -> tuple[np.ndarray, Any]:
            face = self._close_up(photo, frame_of(before))
            is_settled = (face[LOGIT] > _FACE_LOGIT) & (faces.shift_between(before, face) < _SETTLED)
            return face, is_settled | (face[LOGIT] < _PROPOSAL_LOGIT)

        return fold(look_closely, range(_CLOSE_UPS), proposal)

    def with_confirmed(self, photo: Pyramid, proposals: np.ndarray, found: np.ndarray) -> np.ndarray:
        """`found`, and after it the new faces among the proposals."""

        def add_if_face(found: np.ndarray, proposal: np.ndarray) -> tuple[np.ndarray, bool]:
            return either(is_new(proposal, found), lambda: self._added(photo, proposal, found), lambda: found), False

        return fold(add_if_face, proposals, found)

    def _added(self, photo: Pyramid, proposal: np.ndarray, found: np.ndarray) -> np.ndarray:
        face = self.settled(photo, proposal)
        is_face = (face[LOGIT] > _FACE_LOGIT) & geometry.is_inside(face[ORIGIN], photo.size) & is_new(face, found)
        return np.concatenate([found, face[None][is_face[None]]])

    def _close_up(self, photo: Pyramid, face: Frame) -> np.ndarray:
        to_photo = face.to_photo @ _CLOSE_UP_TO_FACE
        seen, eye_offsets = self._look(photo, to_photo, _CLOSE_UP_SIZE)
        candidates = faces_at(seen, _CLOSE_UP_CELLS)
        likeliest = candidates[candidates[:, LOGIT].argmax()]
        return faces.moved(sharpened(likeliest, eye_offsets), to_photo @ _CELLS_TO_PIXELS)

    def _look(self, photo: Pyramid, to_photo: np.ndarray, size: geometry.Size) -> tuple[np.ndarray, np.ndarray]:
        seen, eye_offsets = self.net(photo.color_planes(to_photo, size, grey_outside=True))
        return votes.in_full(seen), eye_offsets


def search_steps(photo_size: geometry.Size) -> np.ndarray:
    """By how much each search shrinks the photo. The finest step is repeated to the end."""
    steps = array(photo_size).max() / _SEARCH_PIXELS
    return np.maximum(steps, np.minimum(steps[0], _FINEST_STEP))


def frames_of(found: np.ndarray, photo_size: tuple[int, int]) -> list[Frame]:
    return [_with_usable_eyes(frame_of(face), photo_size) for face in found]


def _with_usable_eyes(face: Frame, size: tuple[int, int]) -> Frame:
    """Apart and inside the photo, as eyes must be that are handed back to `segment` or written to an annotation."""
    eyes = face.eyes
    if geometry.eye_distance(eyes) < 1.1 * LEAST_EYE_DISTANCE:
        eyes = face.origin + np.outer([-0.55, 0.55], face.to_photo[:2, 0]) * LEAST_EYE_DISTANCE / face.unit
    return replace(face, eyes=np.array(sorted(np.clip(eyes, 0, size).tolist())))


def is_new(face: np.ndarray, found: np.ndarray) -> Any:
    apart = geometry.length(found[:, ORIGIN] - face[ORIGIN])
    return (apart > _SAME_FACE * np.maximum(unit_of(found), unit_of(face))).all()


def _tiles(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
    """Equal, overlapping tiles that cover a box in whole pairs of cells: counts, size, first corner and stride."""
    extent = high - low
    counts = np.maximum(np.ceil((extent - _OVERLAP) / (_TILE - _OVERLAP)), 1)
    # Less a trifle, or rounding could add a pair.
    size = np.maximum(np.ceil(((extent - _OVERLAP) / counts + _OVERLAP) / (2 * CELL) - 1e-4), 2) * (2 * CELL)
    first = low - np.maximum(size - extent, 0) / 2
    return counts, size, first, (high - size - first) / np.maximum(counts - 1, 1)
