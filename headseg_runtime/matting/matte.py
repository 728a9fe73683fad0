"""Applies the network's answer to the photo's own pixels."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.patch import Box, Patch, box_around, warp_into, window
from ..image.photo import Photo
from .field import REACH, Field, apply_line, field_over

# A tile's floats stay in the processor's cache, and its pixels number fewer than cv2.remap takes in a row.
_TILE = 176


def matted(photo: Photo, frame: Frame, mask: Patch, settled: Sequence[Patch] = ()) -> np.ndarray:
    """RGBA of the photo's size, with the old background taken out of soft pixels, and clear pixels all zero.

    `settled` marks the pixels that a person, a dropped part or a neighbour has decided. The photo has no say there.
    """
    rgba = np.zeros((photo.size[1], photo.size[0], 4), np.uint8)
    box = box_around(np.reshape(mask.tight_box, (2, 2)), photo.size, REACH * frame.unit)
    field = field_over(box, photo, frame, mask, settled)
    from_photo, cell_count = geometry.inverse(field.to_photo), field.is_clear.shape[::-1]
    for top, left in itertools.product(range(box[1], box[3], _TILE), range(box[0], box[2], _TILE)):
        tile = (left, top, min(left + _TILE, box[2]), min(top + _TILE, box[3]))
        cells = window(box_around(geometry.transform(from_photo, np.reshape(tile, (2, 2)) * 1.0), cell_count, 0.5))
        if field.is_opaque[cells].all():
            rgba[window(tile)] = cv2.cvtColor(photo.colors[window(tile)], cv2.COLOR_RGB2RGBA)
        elif not field.is_clear[cells].all():
            rgba[window(tile)] = _edge_tile(photo, field, tile)
    if photo.opacity is not None:
        inside, opacity = rgba[window(box)], photo.opacity[window(box)]
        np.minimum(inside[..., 3], opacity, out=inside[..., 3])
        inside[opacity == 0] = 0
    return rgba


def _edge_tile(photo: Photo, field: Field, tile: Box) -> np.ndarray:
    alpha = apply_line(warp_into(tile, field.line, field.to_photo), photo.image[window(tile)])
    rgba = cv2.cvtColor(photo.colors[window(tile)], cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = alpha
    soft = cv2.findNonZero(cv2.inRange(alpha, 1, 254))
    if soft is not None:
        soft = soft.reshape(1, -1, 2)
        columns, rows = soft[0].T
        cells = geometry.transform(geometry.inverse(field.to_photo), soft + np.add(tile[:2], 0.5))
        hidden = 1 - alpha[rows, columns, None] / np.float32(255)
        own = rgba[rows, columns, :3] + hidden * geometry.sample(field.contrast, cells)[0]
        rgba[rows, columns, :3] = np.clip(own + 0.5, 0, 255)
    return cv2.copyTo(rgba, alpha)
