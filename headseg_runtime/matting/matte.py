"""Applies the network's answer to the photo's own pixels."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.patch import Box, Patch, box_around, overlap, warp_into, window
from ..image.photo import Photo
from ..image.pyramid import Pyramid
from .field import alpha_of, field_over, own_colors, view_around
from .network import matting_net

# A tile's floats stay in the processor's cache, and its pixels number fewer than cv2.remap takes in a row.
_TILE = 176


def matted(photo: Photo, frame: Frame, mask: Patch, settled: Sequence[Patch] = ()) -> np.ndarray:
    """RGBA of the photo's size, with the old background taken out of soft pixels, and clear pixels all zero.

    `settled` marks the pixels that a person, a dropped part or a neighbour has decided. The photo has no say there.
    """
    rgba = np.zeros((photo.size[1], photo.size[0], 4), np.uint8)
    view = view_around(np.reshape(mask.tight_box, (2, 2)), photo, frame)
    box = box_around(np.array([view.low, view.high]), photo.size)

    def seen(patch: Patch) -> np.ndarray:
        to_box = geometry.scaling(1, -view.low) @ view.to_photo
        return Pyramid(patch.within(box) * np.uint8(255)).warp(to_box, view.size) / np.float32(255)

    is_settled = np.zeros(view.cells[::-1].astype(int), bool)
    for patch in settled:
        if overlap(patch.box, box):
            is_settled |= geometry.resized(seen(patch)[None], view.cells)[0] > 0
    field = field_over(view, photo, frame, seen(mask), is_settled, matting_net())
    line, contrast = cv2.merge(tuple(field.line)), cv2.merge(tuple(field.contrast))
    from_photo, cell_count = geometry.inverse(field.to_photo), field.is_clear.shape[::-1]
    for top, left in itertools.product(range(box[1], box[3], _TILE), range(box[0], box[2], _TILE)):
        tile = (left, top, min(left + _TILE, box[2]), min(top + _TILE, box[3]))
        cells = window(box_around(geometry.transform(from_photo, np.reshape(tile, (2, 2)) * 1.0), cell_count, 0.5))
        if field.is_opaque[cells].all():
            rgba[window(tile)] = cv2.cvtColor(photo.colors[window(tile)], cv2.COLOR_RGB2RGBA)
        elif not field.is_clear[cells].all():
            rgba[window(tile)] = _edge_tile(photo, line, contrast, field.to_photo, tile)
    return within_opacity(rgba, photo, box)


def within_opacity(rgba: np.ndarray, photo: Photo, box: Box) -> np.ndarray:
    """Changes a cutout that lies in this box in place, so that it is nowhere more opaque than the photo."""
    if photo.opacity is not None:
        inside, opacity = rgba[window(box)], photo.opacity[window(box)]
        np.minimum(inside[..., 3], opacity, out=inside[..., 3])
        inside[opacity == 0] = 0
    return rgba


def _edge_tile(photo: Photo, line: np.ndarray, contrast: np.ndarray, to_photo: np.ndarray, tile: Box) -> np.ndarray:
    # Split into planes, on which numpy is several times as fast.
    levels = alpha_of(
        cv2.split(warp_into(tile, line, to_photo)), cv2.split(photo.image[window(tile)].astype(np.float32))
    )
    alpha = cv2.convertScaleAbs(np.maximum(levels, 0, out=levels))
    rgba = cv2.cvtColor(photo.colors[window(tile)], cv2.COLOR_RGB2RGBA)
    cv2.insertChannel(alpha, rgba, 3)
    soft = cv2.findNonZero(cv2.inRange(alpha, 1, 254))
    if soft is not None:
        soft = soft.reshape(1, -1, 2)
        columns, rows = soft[0].T
        cells = geometry.transform(geometry.inverse(to_photo), soft + np.add(tile[:2], 0.5))
        rgb, theirs = rgba[rows, columns, :3].T, geometry.sample(contrast, cells)[0].T
        rgba[rows, columns, :3] = own_colors(rgb, alpha[rows, columns] / np.float32(255), theirs).T
    return cv2.copyTo(rgba, alpha)
