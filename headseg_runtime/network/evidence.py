"""What the network knows about one head."""

from functools import cached_property

import cv2
import numpy as np

from ..errors import NoFaceError
from ..image import geometry
from ..image.frame import Frame
from ..image.patch import Patch
from ..image.pyramid import Pyramid
from ..parts import Part
from .body import NetworkBody
from .claims import as_bytes, chance_at, claim_of
from .head_network import HeadNetwork
from .looking import HeadLogits, look_at


class SeenEvidence:
    """What follows from a head's logits alone."""

    def __init__(self, seen: HeadLogits, photo_size: geometry.Size) -> None:
        self._seen, self._photo_size = seen, photo_size

    @cached_property
    def claim(self) -> Patch:
        return claim_of(self._seen.of_head, self._seen.to_photo, self._photo_size)

    def parts(self, to_photo: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        of_parts = self._seen.of_parts
        below_best = [as_bytes(logits, 255) for logits in of_parts - of_parts.max(axis=0)]
        face, *others = cv2.split(
            geometry.warp(cv2.merge(below_best), geometry.inverse(self._seen.to_photo) @ to_photo, size)
        )
        best, parts = face, np.full_like(face, Part.face)
        for part, steps in enumerate(others, Part.face + 1):
            parts = cv2.max(parts, (steps > best) * np.uint8(part))
            best = cv2.max(best, steps)
        return parts

    def probability(self, points: np.ndarray, lab: np.ndarray) -> np.ndarray:
        return chance_at(points, self._seen.of_head, self._seen.to_photo)


class NetworkEvidence(SeenEvidence):
    def __init__(self, photo: Pyramid, frame: Frame, network: HeadNetwork) -> None:
        super().__init__(look_at(photo, frame, network), photo.size)
        self._photo, self._frame, self._network = photo, frame, network
        if self._seen.of_head.max() <= 0:
            raise NoFaceError("the network sees no head at the eyes")

    @cached_property
    def body(self) -> NetworkBody:
        return NetworkBody(self._photo, self._frame, self._network, self._seen)
