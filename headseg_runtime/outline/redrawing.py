"""Carries a corrected outline over to the mask."""

import cv2
import numpy as np

from ..image.patch import Patch, box_around
from ..image.raster import fill_outline

# In units. This near to where the outline moved, the mask follows the outline too, so that no sliver is left.
_SEAM = 0.05


def redrawn(mask: Patch, before: np.ndarray, after: np.ndarray, unit: float, size: tuple[int, int]) -> Patch:
    """Changed only where the outline moved, so that its gaps and its other pieces stay."""
    box = box_around(np.vstack([np.reshape(mask.box, (2, 2)), before, after]), size)
    corner = np.array(box[:2])
    old, new = (fill_outline(outline - corner, (box[2] - box[0], box[3] - box[1])) for outline in (before, after))
    seam = 2 * round(_SEAM * unit) + 1
    moved = cv2.dilate((old ^ new).view(np.uint8), np.ones((seam, seam), np.uint8))
    return Patch(*box[:2], cv2.copyTo(new.view(np.uint8), moved, mask.within(box).view(np.uint8)).view(np.bool_))
