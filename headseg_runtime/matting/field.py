"""The network's answer for one head, held to what is known for sure."""

from typing import Any, NamedTuple

import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.masks import blurred, face_area, grown, pieces_with, shrunk
from ..image.patch import corners_around
from ..image.pixels import smoothed
from ..image.pyramid import Pyramid
from ..support.onnx_net import COLOR_SPREAD, MID_GREY, OnnxNet, input_size
from ..support.portable import either
from .network import BLOCK, UNIT_PIXELS, input_planes

# In units: how far loose hair may reach beyond the mask.
_REACH = 0.35
# In units. Deeper inside the mask, what looks like background is mostly an ear, a parting or skin between curls.
_SOLID = 0.25
# Only a correction far from the head makes the picture this large; the network then sees it smaller.
_MOST_PIXELS = 1024
# Below this, and as near to 1, alpha is the network's noise. It would leave haze around a head and pinholes in it.
_FAINT = 0.03
# In cells, of which a unit has 32: this near to a cut that the photo does not show, the mask stands.
_SEAM = 3
# In units and in the photo's pixels: the width of the edge along such a cut is the larger of these.
_CUT_WIDTH = (0.015, 1.3)
# In the photo's pixels: the blur that stands for a pixel's own width. More would cost accuracy, and less leaves steps.
_PIXEL_BLUR = 0.42
_OFFSET_ALONE = np.array([0, 0, 0, 1], np.float32)[:, None, None]
# Takes a line over the network's colour planes to one over 8-bit colours.
_FOR_BYTES = np.array([*(255 / COLOR_SPREAD * np.eye(3, 4)), [*[-255 * MID_GREY / COLOR_SPREAD] * 3, 255]], np.float32)


class View(NamedTuple):
    """The box of the photo that may hold any of the head, and the picture of it that the network sees."""

    low: np.ndarray
    high: np.ndarray
    to_photo: np.ndarray
    size: np.ndarray

    @property
    def cells(self) -> np.ndarray:
        """The size of the network's answer."""
        return self.size / 2


class Field(NamedTuple):
    """Its cells cover the head, and `to_photo` places them."""

    line: np.ndarray
    """(4, rows, columns): 255 times alpha has these weights on a pixel's 8-bit red, green and blue, and this offset."""
    contrast: np.ndarray
    """(3, rows, columns): the head's 8-bit colour less the background's."""
    is_clear: np.ndarray
    is_opaque: np.ndarray
    to_photo: np.ndarray


def view_around(points: np.ndarray, photo: Pyramid, frame: Frame) -> View:
    """For a mask that reaches as far as these points."""
    low, high = corners_around(points, photo.size, _REACH * frame.unit)
    longest = (high - low).max()
    # The scale gives a little, so that the longer side fills its blocks.
    blocks = np.maximum(np.rint(longest / frame.unit * (UNIT_PIXELS / BLOCK)), 1)
    step = longest / np.minimum(blocks * BLOCK, _MOST_PIXELS)
    return View(low, high, geometry.scaling(step, low), input_size((high - low) / step, BLOCK))


def field_over(view: View, photo: Pyramid, frame: Frame, mask: np.ndarray, settled: np.ndarray, net: OnnxNet) -> Field:
    """`mask` covers each of the view's pixels by 0 to 1. It stands in and around the `settled` cells."""
    planes = input_planes(photo.color_planes(view.to_photo, view.size), mask)
    learnt_line, learnt_contrast = net(planes)
    to_photo, halved = view.to_photo @ geometry.scaling(2), geometry.resized(planes, view.cells)
    cell = geometry.scale_of(to_photo)

    def held_to_mask() -> tuple[np.ndarray, np.ndarray]:
        near, edge = grown(settled, _SEAM), np.maximum(_CUT_WIDTH[0] * frame.unit, _CUT_WIDTH[1]) / cell
        # A step from -1 to 1 that is blurred by one cell rises by 0.8 in a cell.
        smooth = 0.5 + blurred(halved[3]) * np.maximum(1.25 / edge, 0.5).astype(np.float32)
        return np.where(near, smooth * _OFFSET_ALONE, learnt_line), learnt_contrast * ~near

    line, contrast = either(settled.any(), held_to_mask, lambda: (learnt_line, learnt_contrast))
    alpha, inside = alpha_of(line, halved), halved[3] > 0
    # Specks that float beside the head are clear too.
    is_clear = ~grown(pieces_with((alpha > _FAINT) & grown(inside, np.rint(_REACH * frame.unit / cell)), inside), 1)
    oval = face_area(geometry.inverse(to_photo) @ frame.to_photo, view.cells)
    is_deep = shrunk(inside, np.rint(_SOLID * frame.unit / cell))
    is_opaque = (oval & shrunk(inside, 2)) | is_deep | shrunk(alpha >= 1 - _FAINT, 1)
    line = line * ~(is_clear | is_opaque) + is_opaque * _OFFSET_ALONE
    line = (_FOR_BYTES @ line.reshape(4, -1)).reshape(*line.shape)
    return _without_steps(Field(line, contrast * COLOR_SPREAD, is_clear & ~is_opaque, is_opaque, to_photo))


def _without_steps(field: Field) -> Field:
    """A small head's cells are finer than its pixels. An edge read at their centres alone would be a staircase."""
    cell = geometry.scale_of(field.to_photo)

    def spread() -> tuple[np.ndarray, ...]:
        line = smoothed(field.line.transpose(1, 2, 0), _PIXEL_BLUR / cell).transpose(2, 0, 1)
        reach = np.ceil(3 * _PIXEL_BLUR / cell)
        return line, shrunk(field.is_clear, reach), shrunk(field.is_opaque, reach)

    line, is_clear, is_opaque = either(cell < 1, spread, lambda: (field.line, field.is_clear, field.is_opaque))
    return field._replace(line=line, is_clear=is_clear, is_opaque=is_opaque)


def alpha_of(line: Any, colors: Any) -> np.ndarray:
    """Of pixels whose first axis is their colour, given the line at each. It is not yet held to its range."""
    return line[0] * colors[0] + line[1] * colors[1] + line[2] * colors[2] + line[3]


def own_colors(rgb: np.ndarray, alpha: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Of pixels (3, n), without the old background and ready to be cast to bytes."""
    return np.clip(rgb + (1 - alpha) * contrast + 0.5, 0, 255)
