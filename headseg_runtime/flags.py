"""Cheap warnings about a head, by which a batch can set bad results aside."""

from typing import Any

import numpy as np

from .choices import Flag
from .evidence import Evidence
from .image import geometry
from .image.frame import Frame
from .image.masks import face_area
from .image.patch import Patch
from .parts import Part
from .support.portable import array, either, fold

# In pixels. A face with a smaller unit is under 45 pixels wide, and blurs at the size of any avatar.
_SMALL_UNIT = 20
# Of `worst_doubt`. A little under a quarter of everyday photos lie above it.
_MOST_DOUBT = 0.17
# Below this, the whole outline is unsure or unlikely, though no one place may stand out.
_LEAST_CONFIDENCE = 0.9
# In units. Along less of the photo's edge, a head only grazes it.
_LEAST_CUT = 0.3
# In units: above this y lies the top of the head. Hair that is cut further down looks like hair that ends.
_HAIRLINE_Y = -1.0
# The photo's outermost rows and columns: on which axes each lies at the far end, and along which it runs.
_EDGES = np.array([[(0, 0), (1, 0)], [(0, 1), (1, 0)], [(0, 0), (0, 1)], [(1, 0), (0, 1)]])


def flags_of(frame: Frame, doubt: float, confidence: float, *, is_clipped: bool) -> frozenset[str]:
    holds = flags_held(frame, doubt, confidence, is_clipped=is_clipped)
    return frozenset(flag.value for flag in Flag if holds[flag])


def flags_held(frame: Frame, doubt: float, confidence: float, *, is_clipped: bool) -> dict[Flag, Any]:
    is_doubtful = (doubt > _MOST_DOUBT) | (confidence < _LEAST_CONFIDENCE)
    return {Flag.clipped: is_clipped, Flag.small: frame.unit < _SMALL_UNIT, Flag.doubtful: is_doubtful}


def is_clipped(mask: Patch, frame: Frame, photo_size: tuple[int, int], parts_from: Evidence | None) -> Any:
    """Whether the photo's edge cuts the face or the top of the head. Without parts, an oval stands in for the face."""

    def try_edge(_: Any, edge: np.ndarray) -> tuple[Any, Any]:
        corner, size = edge * (array(photo_size) - 1) + np.array([[0], [1]])
        to_photo = geometry.scaling(1, corner)
        on_edge = mask.at(geometry.pixel_grid(to_photo, size)) > 0

        def length_cut() -> Any:
            if parts_from:
                is_face = parts_from.parts(to_photo, size) == Part.face
            else:
                is_face = face_area(geometry.inverse(to_photo) @ frame.to_photo, size)
            is_top = geometry.pixel_centres(frame.from_photo @ to_photo, size)[1] < _HAIRLINE_Y
            return (on_edge & (is_face | is_top)).sum()

        is_cut = either(on_edge.any(), length_cut, lambda: 0) > _LEAST_CUT * frame.unit
        return is_cut, is_cut

    return fold(try_edge, _EDGES)
