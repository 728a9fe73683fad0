"""Operations on boolean pictures."""

import cv2
import numpy as np


def grown(mask: np.ndarray, by: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1, 2 * by + 1), np.uint8)).view(np.bool_)


def filled(mask: np.ndarray) -> np.ndarray:
    """Without holes."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, (1,), cv2.FILLED).view(np.bool_)


def pieces_with(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected pieces of `mask` that hold a pixel of `seeds`."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    pieces = np.asarray(labels, np.intp)
    return np.bincount(pieces[mask & seeds], minlength=count).astype(bool)[pieces]


def depth_of(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest one on the other side of the mask's edge."""
    inside, outside = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (mask, ~mask))
    return np.minimum(np.maximum(inside, outside), sum(mask.shape))
