"""A labelled photo, cut down to what the networks need."""

from dataclasses import dataclass

import numpy as np

from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid

from ..annotation.heads import LabelledHead

_EYE_DISTANCE = 64
# In eye distances from between the eyes.
_REACH = 5.0


@dataclass(frozen=True)
class Portrait:
    rgb: np.ndarray
    labels: np.ndarray
    """(height, width, 2): how much of each pixel is head, and how much is labelled at all, 0 to 255."""
    eyes: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    def digest(self) -> str:
        return digest_of(self.rgb.tobytes() + self.labels.tobytes() + self.eyes.tobytes())

    @classmethod
    def cut_from(cls, photo: Pyramid, head: LabelledHead, eyes: np.ndarray) -> "Portrait":
        distance = geometry.eye_distance(eyes)
        step = max(distance / _EYE_DISTANCE, 1.0)
        low = np.maximum(eyes.mean(axis=0) - _REACH * distance, 0).round()
        high = np.minimum(eyes.mean(axis=0) + _REACH * distance, photo.size)
        width, height = np.maximum((high - low) / step, 1).astype(int).tolist()
        to_photo = geometry.scaling(step, low)
        labels = Pyramid(np.dstack([head.mask, head.known]) * np.uint8(255))
        return cls(photo.warp(to_photo, (width, height)), labels.warp(to_photo, (width, height)), (eyes - low) / step)
