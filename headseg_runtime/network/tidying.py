"""Removes what a head cannot have: stray blobs, and specks that are missing from it."""

import cv2
import numpy as np

from ..errors import NoFaceError
from ..image import geometry

_NOSE = np.array([0.0, 0.5])
# Areas are in square units; a head has about 12. No smaller piece is a head.
_SMALLEST_HEAD = 0.5
# A separate piece stays, as hair beyond a collar does, if it is this large, this sure and this many units near.
_SMALLEST_PIECE, _SURE_LOGIT, _WIDEST_GAP = 0.05, 2.0, 0.5
# A hole stays, as the gap behind a ponytail does, only if the network is this sure of it somewhere.
_SURE_HOLE = -2.5
_OVERRULED = 2.0


def tidied(logits: np.ndarray, covered: np.ndarray, to_face: np.ndarray) -> np.ndarray:
    """The logits of head, for the piece that holds the nose or lies nearest to it."""
    # The margin lets a head that reaches the photo's edge go on beyond it.
    logits = np.where(cv2.dilate(covered, np.ones((5, 5), np.uint8)), logits, np.float32(-_OVERRULED))
    contours, tree = cv2.findContours((logits > 0).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    cell = geometry.scale_of(to_face)
    areas = [cv2.contourArea(contour) * cell**2 for contour in contours]
    heads = [index for index, area in enumerate(areas) if area > _SMALLEST_HEAD and tree[0, index, 3] < 0]
    if not heads:
        raise NoFaceError("the network sees no head at the eyes")
    nose = geometry.transform(geometry.inverse(to_face), _NOSE).tolist()
    main = max(heads, key=lambda index: cv2.pointPolygonTest(contours[index], nose, True))
    for index, contour in enumerate(contours):
        if index == main:
            continue
        inside = cv2.drawContours(np.zeros_like(covered), contours, index, (1,), cv2.FILLED).view(np.bool_)
        if tree[0, index, 3] == main:
            if logits[inside].min() > _SURE_HOLE:
                logits[inside] = np.maximum(logits[inside], _OVERRULED)
        elif tree[0, index, 3] < 0:
            gap = -max(cv2.pointPolygonTest(contours[main], point, True) for point in contour[:, 0].tolist()) * cell
            if areas[index] < _SMALLEST_PIECE or logits[inside].max() < _SURE_LOGIT or gap > _WIDEST_GAP:
                logits[inside] = -_OVERRULED
    return logits
