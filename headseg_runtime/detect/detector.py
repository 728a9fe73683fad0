"""Finds faces of every size and pose.

One network searches the photo from coarse to fine and proposes faces. It then runs on each proposal, upright and
enlarged, to confirm it and to fix its frame.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import cv2
import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.points import LEAST_EYE_DISTANCE
from ..image.pyramid import Pyramid
from ..support.onnx_net import MID_GREY, OnnxNet, color_planes
from . import votes as planes
from .votes import CELL, CLOSE_UP_UNIT, frame_at, sharpened

Box: TypeAlias = tuple[float, float, float, float]

# The first search sees the photo's longer side at this size, and each later one at twice that of the last.
FIRST_PIXELS = 64
# In photo pixels for each of the search's. A face 24 pixels wide then has a unit of almost 8.
FINEST_STEP = 1.4
# A face with a smaller unit is left to the next search, which sees it better.
SURE_UNIT = 6.5
# In a search's pixels. Tiles bound the memory, and overlap by more than a face that no coarser search finds.
_TILE, _OVERLAP = 768, 32
# In a search's pixels around a place: the furthest that a head there has its eyes.
_SURROUNDINGS = 80
CLOSE_UP_PIXELS, CLOSE_UPS = 96, 3
# Those around the close-up's face. A neighbour's may be in view too.
CLOSE_UP_CELLS = np.s_[3:7, 4:8]
CLOSE_UP_TO_FACE = geometry.scaling(1 / CLOSE_UP_UNIT, (-48 / CLOSE_UP_UNIT, -40 / CLOSE_UP_UNIT))
# A proposal costs only a close-up, so it needs little evidence. Fur and foliage reach 2.6 in a close-up.
PROPOSAL_LOGIT, FACE_LOGIT = -2.5, 2.75
# In units. A close-up that moves the frame further was badly placed, and is taken again.
SETTLED = 0.15
# In units. Even two people who kiss have their eyes further apart.
_SAME_FACE = 0.8


class Detector:
    def __init__(self, model: bytes) -> None:
        self.net = OnnxNet(model, "detector", planes.OUTPUTS)

    @property
    def knows_pose(self) -> bool:
        """False for the eye locator of format 1."""
        return len(self.net(np.zeros((3, 32, 32), np.float32))[0]) == planes.PLANES

    def searches(self, photo: Pyramid, around: Box | None = None) -> Iterator[list[Frame]]:
        """The new faces of each search that has any, the largest first. A later search adds smaller faces."""
        step, found = max(photo.size) / FIRST_PIXELS, list[Frame]()
        while True:
            is_last, known = step <= FINEST_STEP, len(found)
            for _, proposal in self.propose(photo, step, around):
                if (is_last or proposal.unit > SURE_UNIT * step) and _is_new(proposal, found):
                    face = self._confirm(photo, proposal)
                    found += [face] if face and _is_new(face, found) else []
            if found[known:]:
                yield largest_first(found[known:])
            if is_last:
                return
            step = max(step / 2, FINEST_STEP)

    def faces(self, photo: Pyramid, around: Box | None = None) -> Iterator[Frame]:
        return itertools.chain.from_iterable(self.searches(photo, around))

    def at_eyes(self, photo: Pyramid, eyes: np.ndarray) -> Frame:
        """The frame of these eyes. They alone cannot tell the scale of a turned face, nor which way is up."""
        given = Frame.of(eyes)
        near = self.faces(photo, (*given.origin, *given.origin))
        face = next((face for face in near if face.distance_to(given.origin) < _SAME_FACE / 2), None)
        if face is None:
            return given
        is_turned = face.frontality < 0.9 and given.unit < 0.9 * face.unit
        is_inverted = face.to_photo[:2, 0] @ given.to_photo[:2, 0] < 0
        return face.with_eyes(eyes) if is_turned or is_inverted else given

    def propose(
        self, photo: Pyramid, step: float, around: Box | None = None, least_logit: float = PROPOSAL_LOGIT
    ) -> list[tuple[float, Frame]]:
        """What looks like a face when the photo is shrunk by `step`, with its logit; the likeliest first."""
        low, high = np.zeros(2), np.array(photo.size) / step
        if around is not None:
            corners = np.reshape(around, (2, 2)) / step
            low, high = np.maximum(corners[0] - _SURROUNDINGS, low), np.minimum(corners[1] + _SURROUNDINGS, high)
        proposals = []
        for (left, width), (top, height) in itertools.product(*map(_tiles, low, high)):
            to_photo = geometry.scaling(step, (left * step, top * step))
            votes, _ = self._look(photo, to_photo, (width, height))
            logits = votes[planes.LOGIT]
            for row, column in np.argwhere((logits > least_logit) & (logits == cv2.dilate(logits, None))):  # type: ignore[call-overload]
                proposals.append((float(logits[row, column]), frame_at(votes, row, column).moved(to_photo)))
        return sorted(proposals, key=lambda proposal: -proposal[0])

    def _look(self, photo: Pyramid, to_photo: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        votes, eye_offsets = self.net(color_planes(photo.warp(to_photo, size, outside=MID_GREY)))
        return planes.in_full(votes), eye_offsets

    def logit_at(self, photo: Pyramid, face: Frame) -> float:
        """That there is a face with about this frame."""
        return self._close_up(photo, face)[0]

    def _close_up(self, photo: Pyramid, face: Frame) -> tuple[float, Frame]:
        to_photo = face.to_photo @ CLOSE_UP_TO_FACE
        votes, eye_offsets = self._look(photo, to_photo, (CLOSE_UP_PIXELS, CLOSE_UP_PIXELS))
        around = votes[planes.LOGIT][CLOSE_UP_CELLS]
        row, column = np.add(np.unravel_index(around.argmax(), around.shape), [part.start for part in CLOSE_UP_CELLS])
        seen = sharpened(frame_at(votes, row, column), eye_offsets).moved(to_photo)
        return float(votes[planes.LOGIT, row, column]), seen

    def _confirm(self, photo: Pyramid, face: Frame) -> Frame | None:
        for _ in range(CLOSE_UPS):
            proposed, (logit, face) = face, self._close_up(photo, face)
            if logit < PROPOSAL_LOGIT:
                return None
            if logit > FACE_LOGIT and _moved_by(proposed, face) < SETTLED:
                break
        return (
            _with_usable_eyes(face, photo.size)
            if logit > FACE_LOGIT and geometry.is_inside(face.origin, photo.size)
            else None
        )


def largest_first(faces: list[Frame]) -> list[Frame]:
    return sorted(faces, key=lambda face: -face.unit)


def _with_usable_eyes(face: Frame, size: tuple[int, int]) -> Frame:
    """Apart and inside the photo, as eyes must be that are handed back to `segment` or written to an annotation."""
    eyes = face.eyes
    if geometry.eye_distance(eyes) < 1.1 * LEAST_EYE_DISTANCE:
        eyes = face.origin + np.outer([-0.55, 0.55], face.to_photo[:2, 0]) * LEAST_EYE_DISTANCE / face.unit
    return replace(face, eyes=np.array(sorted(np.clip(eyes, 0, size).tolist())))


def _is_new(face: Frame, found: list[Frame]) -> bool:
    return all(math.dist(face.origin, other.origin) > _SAME_FACE * max(face.unit, other.unit) for other in found)


def _moved_by(before: Frame, after: Frame) -> float:
    """How far the places of frontal eyes moved, in units."""
    moves = (after.to_photo - before.to_photo)[:2] @ np.array([[-0.5, 0.5], [0, 0], [1, 1]])
    return float(np.hypot(*moves).max()) / after.unit


def _tiles(low: float, high: float) -> list[tuple[float, int]]:
    """The starts and the length of equal, overlapping tiles that cover a range, in whole pairs of cells."""
    count = max(math.ceil((high - low - _OVERLAP) / (_TILE - _OVERLAP)), 1)
    length = max(math.ceil(((high - low - _OVERLAP) / count + _OVERLAP) / (2 * CELL) - 1e-6), 2) * 2 * CELL
    first = low - max(length - (high - low), 0) / 2
    return [(start, length) for start in np.linspace(first, high - length, count).tolist()]
