"""What the detector's network says for each cell of 8 x 8 pixels. Lengths are in cells."""

import numpy as np

from ..image import geometry
from ..image.masks import brightest_near
from ..support.portable import array
from . import faces

CELL = 8
OUTPUTS = ("votes", "eye_offsets")
# The planes of `votes`: the logit that a face's origin is in the cell, the offset from the cell's centre to it, the
# log of the unit, the direction of the x axis, `Frame.frontality` and `Frame.centre`.
LOGIT, X, Y, LOG_UNIT, COS, SIN, FRONTALITY, CENTRE = range(8)
PLANES, FORMAT_1_PLANES = 8, 5
# The logits of a format-1 network run this much higher.
_FORMAT_1_EXCESS = 2
# A face is confirmed upright at this size, where the eye offsets are valid.
CLOSE_UP_UNIT = 28
# Frontalities: below the first, the nose hides the far eye; above the second, the eye distance is the unit.
BOTH_EYES_SEEN, _FRONTAL = 0.7, 0.95
_CELL_AND_NEIGHBOURS = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])


def in_full(votes: np.ndarray) -> np.ndarray:
    """A format-1 network ends in a tilt, and knows only faces that are seen from the front."""
    if len(votes) == PLANES:
        return votes
    tilt = votes[COS]
    return np.stack(
        [votes[LOGIT] - _FORMAT_1_EXCESS, *votes[X:COS], np.cos(tilt), np.sin(tilt), tilt * 0 + 1, tilt * 0]
    )


def peaks(votes: np.ndarray, least_logit: float) -> np.ndarray:
    """The (x, y) of the cells that are likelier to hold a face than their neighbours."""
    logits = votes[LOGIT]
    return np.argwhere((logits > least_logit) & (logits >= brightest_near(logits, 1)))[:, ::-1]


def faces_at(votes: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each of the cells (n, 2), the face that it and its neighbours vote for on average."""
    _, height, width = votes.shape
    near = cells[:, None] + _CELL_AND_NEIGHBOURS
    on_grid = np.minimum(np.maximum(near, 0), array((width - 1, height - 1)))
    theirs = votes.reshape(PLANES, -1).T[(on_grid @ array((1, width))).astype(int)]
    logits = theirs[..., LOGIT]
    weights = np.exp(logits - logits.max(axis=1, keepdims=True)) * (near == on_grid).all(axis=2)
    weights = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    mean = (weights @ theirs)[:, 0]
    origin, direction = (weights @ near)[:, 0] + mean[:, X : Y + 1] + 0.5, mean[:, COS : SIN + 1]
    axis = direction * (np.exp(np.minimum(mean[:, LOG_UNIT], 5)) / geometry.length(direction))[:, None]
    across = axis * np.minimum(np.maximum(mean[:, FRONTALITY, None], 0.05), 1)
    return np.concatenate([origin, axis, across, mean[:, CENTRE, None], logits[:, 4:5]], axis=1)


def sharpened(face: np.ndarray, eye_offsets: np.ndarray) -> np.ndarray:
    """The cells on an eye place it better than those between the eyes, and from the front the eyes fix the frame."""
    eyes, frontality = faces.eyes_of(face), geometry.length(face[faces.ACROSS]) / faces.unit_of(face)
    one, other = eyes + geometry.sample(eye_offsets.transpose(1, 2, 0), eyes[None])[0]
    across = other - one
    axis = np.where((frontality < _FRONTAL) | (geometry.length(across) < 1), face[faces.AXIS], across)
    by_eyes = np.concatenate([one + across / 2, axis, across, face[faces.CENTRE :]])
    return np.where(frontality < BOTH_EYES_SEEN, face, by_eyes)
