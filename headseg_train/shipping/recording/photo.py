"""The runtime's `Pyramid` in ONNX."""

from collections.abc import Callable
from typing import Any

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.patch import corners_around
from headseg_runtime.image.pyramid import WIDEST_STEP
from headseg_runtime.support.onnx_net import color_planes

from .pictures import Scaling, warped
from .tensor import Tensor, joined, number, op, whole

_POWERS_OF_TWO = 2 ** np.arange(20)


class RecordedPhoto:
    """It keeps no halvings. Each warp shrinks the piece that it needs, at a cost that the warp's size sets."""

    def __init__(self, image: Tensor) -> None:
        self.image = image
        self.size = number(op("Shape", image))[1::-1]

    def color_planes(self, to_image: Any, size: Any, *, grey_outside: bool = False) -> Tensor:
        return self.planes(color_planes, to_image, size, zero_outside=grey_outside)

    def planes(self, of: Callable[[Any], Any], to_image: Any, size: Any, *, zero_outside: bool) -> Tensor:
        """A warp of the planes that `of` makes of a shrunken piece (height, width, channels)."""
        limit = geometry.scale_of(to_image) * (2 / WIDEST_STEP)
        shrink = np.where(limit >= _POWERS_OF_TWO, _POWERS_OF_TWO, 1).max()
        corners = geometry.transform(to_image, geometry.corners(*size)) / shrink
        # A strip stays one pixel thick.
        low, high = corners_around(corners, np.maximum(np.floor(self.size / shrink), 1), 2)
        # Exact for up to two halvings. Beyond that, 16 of a cell's pixels stand for all.
        rows_apart = np.maximum(np.floor(np.minimum(shrink, self.size[1]) / 4), 1) * np.array([0, 1])
        bounds = (low * shrink + np.floor(rows_apart / 2), high * shrink, (2, 1), np.maximum(rows_apart, 1))
        dims = (1, None, None, self.image.dims[2])
        level = op("Slice", self.image[None], *map(whole, bounds), dims=dims)
        for sides in ((high - low) * np.minimum(shrink, 2), high - low):
            shape = whole(joined([[1], sides[::-1], op("Shape", self.image)[2:]]))
            level = op("Resize", level, None, None, shape, mode="linear", dims=dims)
        if isinstance(to_image, Scaling):
            to_level: Any = Scaling(to_image.factor / shrink, to_image.origin / shrink - low)
        else:
            to_level = geometry.scaling(1 / shrink, -low) @ to_image
        return warped(of(level.without_batch()), to_level, size, zero_outside=zero_outside)
