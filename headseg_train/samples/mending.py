"""Mends the commonest fault of model-made labels: a head that takes in part of its neighbour."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.frame import Frame
from headseg_runtime.labelme.heads import LabelledHead

# Ovals in a frame, as (y of the centre, half width, half height): the inner face, and a head with short hair.
_FACE = (0.45, 0.85, 1.15)
_HEAD = (0.1, 1.6, 2.3)


def without_neighbours(head: LabelledHead, frame: Frame, neighbours: Sequence[Frame]) -> LabelledHead:
    """A neighbour's face becomes background, and the rest of where that head should be becomes unknown."""
    if not neighbours:
        return head
    rows, columns = np.nonzero(head.mask)
    points = np.column_stack([columns, rows]).astype(np.float32) + 0.5
    own = _oval_radius(points, frame, _HEAD)
    mask, known = head.mask.copy(), head.known.copy()
    for neighbour in neighbours:
        theirs = _oval_radius(points, neighbour, _HEAD)
        # The middle of our own head stays ours, since a face behind it is hidden there.
        doubted = (theirs < np.minimum(own, 1)) & (own > 0.75)
        unsure = doubted & (_oval_radius(points, neighbour, _FACE) > 1)
        mask[rows[doubted], columns[doubted]] = False
        known[rows[unsure], columns[unsure]] = False
    return replace(head, mask=mask, known=known, parts=None if head.parts is None else head.parts * mask)


def _oval_radius(points: np.ndarray, frame: Frame, oval: tuple[float, float, float]) -> np.ndarray:
    """1 on the oval's edge."""
    x, y = geometry.transform(frame.from_photo, points).T
    return np.hypot((x - frame.centre) / oval[1], (y - oval[0]) / oval[2])
