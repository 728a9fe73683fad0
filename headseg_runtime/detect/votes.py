"""What the detector's network says for each cell of 8 x 8 pixels. Lengths are in cells."""

import cmath
import math
from dataclasses import replace

import numpy as np

from ..image import geometry
from ..image.frame import Frame

CELL = 8
OUTPUTS = ("votes", "eye_offsets")
# The planes of `votes`: the logit that a face's origin is in the cell, the offset from the cell's centre to it, the
# log of the unit, the direction of the x axis, `Frame.frontality` and `Frame.centre`.
LOGIT, X, Y, LOG_UNIT, COS, SIN, FRONTALITY, CENTRE = range(8)
PLANES, FORMAT_1_PLANES = 8, 5
# The logits of a format-1 network run this much higher.
FORMAT_1_EXCESS = 2
# A face is confirmed upright at this size, where the eye offsets are valid.
CLOSE_UP_UNIT = 28
# Frontalities: below the first, the nose hides the far eye; above the second, the eye distance is the unit.
BOTH_EYES_SEEN, FRONTAL = 0.7, 0.95


def in_full(votes: np.ndarray) -> np.ndarray:
    """A format-1 network ends in a tilt, and knows only faces that are seen from the front."""
    if len(votes) == PLANES:
        return votes
    tilt = votes[COS]
    return np.stack(
        [
            votes[LOGIT] - FORMAT_1_EXCESS,
            *votes[X:COS],
            np.cos(tilt),
            np.sin(tilt),
            np.ones_like(tilt),
            np.zeros_like(tilt),
        ]
    )


def frame_at(votes: np.ndarray, row: int, column: int) -> Frame:
    """The mean vote of a cell and its neighbours, in the network's input pixels."""
    top, left = max(row - 1, 0), max(column - 1, 0)
    near = votes[:, top : row + 2, left : column + 2].astype(np.float64)
    near[X] += np.arange(near.shape[2]) + left + 0.5
    near[Y] += np.arange(near.shape[1])[:, None] + top + 0.5
    weights = np.exp(near[LOGIT] - near[LOGIT].max()).ravel()
    _, x, y, log_unit, cos, sin, frontality, centre = (near.reshape(PLANES, -1) @ weights / weights.sum()).tolist()
    axis, origin = cmath.rect(CELL * math.exp(min(log_unit, 5)), math.atan2(sin, cos)), CELL * complex(x, y)
    half = axis * min(max(frontality, 0.05), 1) / 2
    eyes = sorted([eye.real, eye.imag] for eye in (origin - half, origin + half))
    return Frame(geometry.similarity((axis.real, axis.imag), (origin.real, origin.imag)), np.array(eyes), centre)


def sharpened(frame: Frame, eye_offsets: np.ndarray) -> Frame:
    """The cells on an eye place it better than those between the eyes, and from the front the eyes fix the frame."""
    if frame.frontality < BOTH_EYES_SEEN:
        return frame
    eyes = frame.eyes + CELL * geometry.sample(np.dstack(tuple(eye_offsets)), frame.eyes[None] / CELL)[0]
    if frame.frontality < FRONTAL or geometry.eye_distance(eyes) < CELL:
        return frame.with_eyes(eyes)
    return replace(Frame.of(eyes), centre=frame.centre)
