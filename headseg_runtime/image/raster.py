"""Outlines to masks."""

import math

import numpy as np

from ..support.compiled import compiled


def fill_outline(outline: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """True for each pixel whose centre the outline, running clockwise on screen, winds around.

    cv2.fillPoly would add the pixels under the edge, and leave a hole where the outline overlaps itself.
    """
    winding = np.zeros((size[1], size[0]), np.int8)
    _fill(np.ascontiguousarray(outline, np.float64), winding)
    return winding.view(np.bool_)


@compiled
def _fill(outline: np.ndarray, winding: np.ndarray) -> None:
    height, width = winding.shape
    top, bottom = height, 0
    for index in range(len(outline)):
        x0, y0 = outline[index - 1, 0], outline[index - 1, 1]
        x1, y1 = outline[index, 0], outline[index, 1]
        first, last = max(math.ceil(min(y0, y1) - 0.5), 0), min(math.ceil(max(y0, y1) - 0.5), height)
        top, bottom = min(top, first), max(bottom, last)
        for row in range(first, last):
            column = max(math.ceil(x0 + (row + 0.5 - y0) * (x1 - x0) / (y1 - y0) - 0.5), 0)
            if column < width:
                winding[row, column] += 1 if y1 < y0 else -1
    for row in range(top, bottom):
        line = winding[row]
        turns = 0
        for column in range(width):
            turns += line[column]
            line[column] = turns > 0
