"""The stretches along which the photo's edge cuts a person."""

import numpy as np

from ..support.portable import array
from .subject import Subject

# In units. Stretches that lie closer, as strands of hair do, are one cut.
_SAME_CUT = 0.3
# So many points stand for a cut.
_POINTS = 16
_ALONG = np.linspace(0, 1, _POINTS)[:, None]
# A cut is a row: its two ends in the photo, and the direction in which the person leaves the photo.
START, END, OUTWARDS = slice(0, 2), slice(2, 4), slice(4, 6)
_FAR = 1e6


def cuts_of(subject: Subject) -> np.ndarray:
    """A table of them."""
    rgba, cuts = subject.rgba, []
    lines = {(0, -1): rgba[0], (0, 1): rgba[-1], (-1, 0): rgba[:, 0], (1, 0): rgba[:, -1]}
    for outwards, line in lines.items():
        places = np.concatenate([np.array([[-_FAR]]), np.argwhere(line[:, 3] > 0), np.array([[_FAR]])])
        is_gap = (places[1:] - places[:-1])[:, 0] > _SAME_CUT * subject.frame.unit + 1
        firsts, lasts = places[1:][is_gap][:-1], places[:-1][is_gap][1:]
        corner, along = array(subject.photo.size) * np.maximum(outwards, 0), np.abs(outwards)[::-1]
        row = [corner + firsts * along, corner + (lasts + 1) * along, firsts * 0 + np.array(outwards)]
        cuts.append(np.concatenate(row, axis=1))
    return np.concatenate(cuts)


def points_of(cuts: np.ndarray) -> np.ndarray:
    """(..., n, 2) of a cut or a table, evenly from one end to the other."""
    return cuts[..., None, START] * (1 - _ALONG) + cuts[..., None, END] * _ALONG
