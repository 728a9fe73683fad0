"""The network's answer for one head, held to what is known for sure."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.masks import grown, pieces_with
from ..image.patch import Box, Patch, overlap
from ..image.pyramid import Pyramid
from ..support.onnx_net import COLOR_SPREAD, MID_GREY, input_size
from .network import UNIT_PIXELS, input_planes, matting_net

# In units: how far loose hair may reach beyond the mask.
REACH = 0.35
# Only a correction far from the head makes the picture this large; the network then sees it smaller.
_MOST_PIXELS = 1024
# Below this, and as near to 1, alpha is the network's noise. It would leave haze around a head and pinholes in it.
FAINT = 0.03
# In cells, of which a unit has 32: this near to a cut that the photo does not show, the mask stands.
SEAM = 3
# In units and in the photo's pixels: the width of the edge along such a cut is the larger of these.
_CUT_WIDTH = (0.015, 1.3)
# The y of its middle, its half width and its half height. It covers any face from brow to chin.
FACE_OVAL = (0.55, 1.05, 1.45)


@dataclass(frozen=True)
class Field:
    """Its cells cover the head, and `to_photo` places them."""

    line: np.ndarray
    """(rows, columns, 4): 255 times alpha is the sum of these times a pixel's 8-bit red, green, blue and 255."""
    contrast: np.ndarray
    """(rows, columns, 3): the head's 8-bit colour less the background's."""
    is_clear: np.ndarray
    is_opaque: np.ndarray
    to_photo: np.ndarray


def field_over(box: Box, photo: Pyramid, frame: Frame, mask: Patch, settled: Sequence[Patch]) -> Field:
    """The mask stands in and around the pixels of `settled`."""
    extent = np.subtract(box[2:], box[:2])
    step = max(frame.unit / UNIT_PIXELS, extent.max() / _MOST_PIXELS)
    width, height = input_size(extent / step)
    seen_to_photo = geometry.scaling(step, box[:2])

    def seen(patch: Patch) -> np.ndarray:
        return Pyramid(patch.within(box) * np.uint8(255)).warp(geometry.scaling(step), (width, height))

    rgb, seen_mask = photo.warp(seen_to_photo, (width, height)), seen(mask)
    line, contrast = (cv2.merge(tuple(planes)) for planes in matting_net()(input_planes(rgb, seen_mask)))
    to_raw = np.diag([255 / COLOR_SPREAD] * 3 + [1.0])
    to_raw[3, :3] = -MID_GREY / COLOR_SPREAD
    line, contrast = cv2.transform(line, to_raw), contrast * np.float32(COLOR_SPREAD)

    to_photo, coverage = seen_to_photo @ geometry.scaling(2), _halved(seen_mask)
    for patch in settled:
        if overlap(patch.box, box):
            near = grown(_halved(seen(patch)) > 0, SEAM)
            edge = max(_CUT_WIDTH[0] * frame.unit, _CUT_WIDTH[1]) / (2 * step)
            # A step that is blurred by one cell rises by 0.4 in a cell.
            smooth = 0.5 + (cv2.GaussianBlur(coverage / np.float32(255), (0, 0), 1)[near] - 0.5) * max(2.5 / edge, 1)
            line[near], contrast[near] = smooth[:, None] * np.array([0, 0, 0, 1], np.float32), 0

    alpha, inside = apply_line(line, _halved(rgb)), coverage > 127
    reach = round(REACH * frame.unit / (2 * step))
    # Specks that float beside the head are clear too.
    is_clear = ~grown(pieces_with((alpha > 255 * FAINT) & grown(inside, reach), inside), 1)
    on_face = _face_oval(geometry.inverse(to_photo) @ frame.to_photo, inside.shape) & ~grown(~inside, 2)
    is_opaque = on_face | ~grown(alpha < 255 * (1 - FAINT), 1)
    is_clear &= ~is_opaque
    cv2.copyTo(np.zeros_like(line), (is_clear | is_opaque).view(np.uint8), line)
    line[..., 3] += is_opaque
    return Field(line, contrast, is_clear, is_opaque, to_photo)


def apply_line(line: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """8-bit alpha."""
    terms = cv2.multiply(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), line, dtype=cv2.CV_32F)
    return cv2.convertScaleAbs(np.maximum(cv2.transform(terms, np.ones((1, 4))), 0))


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _face_oval(from_face: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    turns = np.linspace(0, 2 * np.pi, 24)
    oval = geometry.transform(
        from_face, np.column_stack([FACE_OVAL[1] * np.cos(turns), FACE_OVAL[0] + FACE_OVAL[2] * np.sin(turns)])
    )
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), oval.astype(np.int32), (1,)).view(np.bool_)
