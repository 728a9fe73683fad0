"""The runtime's `Pyramid` in ONNX."""

from typing import Any

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.patch import corners_around
from headseg_runtime.image.pyramid import WIDEST_STEP
from headseg_runtime.support.onnx_net import color_planes
from headseg_runtime.support.portable import fold

from .pictures import Scaling, warped
from .tensor import Tensor, ints, joined, number, op, whole

_POWERS_OF_TWO = 2 ** np.arange(20)


class RecordedPhoto:
    """It keeps no halvings, so each warp shrinks just the piece that it needs."""

    def __init__(self, image: Tensor) -> None:
        self.image = image
        self.size = number(op("Shape", image))[1::-1]

    def color_planes(self, to_image: Any, size: Any, *, grey_outside: bool = False) -> Tensor:
        limit = np.minimum(geometry.scale_of(to_image) * (2 / WIDEST_STEP), self.size.min())
        shrink = np.where(limit >= _POWERS_OF_TWO, _POWERS_OF_TWO, 1).max()
        corners = geometry.transform(to_image, geometry.corners(*size)) / shrink
        low, high = corners_around(corners, np.floor(self.size / shrink), 2)
        piece = op("Slice", self.image, whole(low * shrink), whole(high * shrink), ints(1, 0), dims=(None, None, 3))

        def shrunk(picture: Tensor, shape: Tensor) -> tuple[Tensor, bool]:
            # In a loop, onnxruntime 1.20 takes a shape of unknown length for an empty one.
            return op(
                "Resize", picture, None, None, whole(shape).reshape(4), mode="linear", dims=(1, None, None, 3)
            ), False

        # Exact for up to two halvings. Beyond that, 16 of a cell's pixels stand for all.
        shapes = joined([[1], (high - low)[::-1], [3]]) * np.array([[1, 2, 2, 1], [1, 1, 1, 1]])
        level: Any = fold(shrunk, shapes[shrink > np.array([2, 1])], piece[None]).without_batch()
        if isinstance(to_image, Scaling):
            to_level: Any = Scaling(to_image.factor / shrink, to_image.origin / shrink - low)
        else:
            to_level = geometry.scaling(1 / shrink, -low) @ to_image
        return warped(color_planes(level), to_level, size, zero_outside=grey_outside)
