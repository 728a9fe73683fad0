"""From a mask to its outline and its pieces."""

import cv2
import numpy as np

from ..image.patch import Patch

# A piece with less than this share of the largest one's area is a crumb.
_CRUMB = 0.05


def traced(mask: Patch) -> np.ndarray:
    """Around the largest piece, along the edges of its pixels, and clockwise on screen."""
    contours, _ = cv2.findContours(mask.values.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return np.empty((0, 2))
    centres = max(contours, key=cv2.contourArea)[::-1, 0] + 0.5
    along = np.roll(centres, -1, axis=0) - np.roll(centres, 1, axis=0)
    outwards = along[:, ::-1] * (1, -1) / np.maximum(np.abs(along).sum(axis=1, keepdims=True), 1)
    # Within a third of a pixel, the polygon still parts the same pixel centres.
    simplified = cv2.approxPolyDP((centres + outwards / 2).astype(np.float32), 0.33, True)[:, 0]
    return simplified.astype(np.float64) + np.array([mask.left, mask.top])


def without_crumbs(mask: np.ndarray) -> np.ndarray:
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    if count <= 2:
        return mask
    areas = stats[1:, cv2.CC_STAT_AREA]
    return np.append(False, areas >= _CRUMB * areas.max()).take(np.asarray(pieces, np.intp))


def filled(mask: np.ndarray) -> np.ndarray:
    """Without holes."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, (1,), cv2.FILLED).view(np.bool_)
