"""Removes what a head cannot have: stray blobs, and specks that are missing from it."""

from functools import cache
from typing import Any

import numpy as np

from ..image import geometry
from ..image.masks import grown, pieces_with, shrunk
from ..support.portable import count_to, either

_FROM_NOSE = geometry.scaling(1, (0, -0.5))
# In units: a piece is a head only if it holds a square that reaches this far from its middle.
_LEAST_RADIUS = 0.2
# A separate piece stays, as hair beyond a collar does, if it is this sure somewhere this many units near.
_SURE_LOGIT, _WIDEST_GAP = 2.0, 0.6
# A hole stays, as the gap behind a ponytail does, only if the network is this sure of it somewhere.
_SURE_HOLE = -2.5
_OVERRULED = np.float32(2)


def tidied(logits: np.ndarray, covered: np.ndarray, to_face: np.ndarray) -> np.ndarray:
    """The logits of head, for the piece that holds the nose or lies nearest to it, if there is one."""
    cell, side = geometry.scale_of(to_face), logits.shape[0]
    # The margin lets a head that reaches the photo's edge go on beyond it.
    logits = np.where(grown(covered, 2), logits, -_OVERRULED)
    claimed = logits > 0
    solid = shrunk(claimed, np.ceil(_LEAST_RADIUS / cell))
    x, y = geometry.pixel_centres(_FROM_NOSE @ to_face, (side, side))
    nearness = solid / (1 + x * x + y * y)
    main = pieces_with(claimed, solid & (nearness >= nearness.max()))

    def with_near_pieces() -> Any:
        is_sure = shrunk(claimed, 1) & (logits > _SURE_LOGIT)
        kept = pieces_with(claimed, main | (is_sure & grown(main, np.ceil(_WIDEST_GAP / cell))))
        return np.where(claimed ^ kept, -_OVERRULED, logits)

    logits = either((claimed ^ main).any(), with_near_pieces, lambda: logits)
    is_open = logits <= 0
    is_speck = is_open ^ pieces_with(is_open, (logits < _SURE_HOLE) | rim_of(is_open))
    return np.where(is_speck, _OVERRULED, logits)


def rim_of(square: np.ndarray) -> np.ndarray:
    places = count_to(square.shape[0])
    is_end = (places == 0) | (places == square.shape[0] - 1)
    return is_end[:, None] | is_end


@cache
def rim(side: int) -> np.ndarray:
    """The outermost cells of a square."""
    return rim_of(np.empty((side, side)))
