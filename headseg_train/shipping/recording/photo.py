"""The runtime's `Pyramid` in ONNX."""

from collections.abc import Callable
from typing import Any

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.patch import corners_around
from headseg_runtime.image.photo import BEHIND_TRANSPARENCY
from headseg_runtime.image.pixels import resampled
from headseg_runtime.image.pyramid import WIDEST_STEP
from headseg_runtime.support.onnx_net import COLOR_SPREAD, MID_GREY
from headseg_runtime.support.portable import count_to

from .pictures import Scaling, warped
from .tensor import Tensor, number, op, whole

_POWERS_OF_TWO = 2 ** np.arange(20)
_CHANNELS_LAST = (1, None, None)


class RecordedPhoto:
    """RGB or RGBA. It keeps no halvings: each warp shrinks the piece that it needs, at a cost that its size sets."""

    def __init__(self, image: Tensor, size: Tensor | None = None) -> None:
        """With its `size`, a graph that needs no more than that is spared the pixels."""
        self.image: Any = image
        self.size = number(op("Shape", image))[1::-1] if size is None else size

    def color_planes(self, to_image: Any, size: Any, *, grey_outside: bool = False) -> Tensor:
        # Exact for up to two halvings. Beyond that, 16 of a cell's pixels stand for all.
        piece, _, (width, height), to_level = self._piece(
            to_image, size, lambda shrink: np.where(shrink > 4, np.array([8, 2]), 4)
        )
        # The sum of each cell's rows, and then of its columns as a product, which also turns them into planes.
        sums = (
            number(piece).reshape(height, -1, piece.shape[2] * piece.shape[3]).sum(axis=1).reshape(height * width, -1)
        )
        channels, count = self.image.shape[2], piece.shape[1] * piece.shape[2] / (width * height)
        weights = (count_to(sums.shape[1]) % channels == np.arange(channels)[:, None]) / (count * COLOR_SPREAD)
        planes = op("Gemm", weights, sums, transB=1).reshape(channels, height, width)
        planes = flattened(planes, 1 / COLOR_SPREAD) - MID_GREY / COLOR_SPREAD
        return warped(planes, to_level, size, zero_outside=grey_outside)

    def fine_planes(self, weighted: Callable[[Any], Any], to_image: Any, size: Any, *, zero_outside: bool) -> Tensor:
        """A warp to be shown, of the planes as they are once `weighted`. It is exact for up to three halvings."""
        piece, shrink, sides, to_level = self._piece(to_image, size, lambda _: 8)
        planes = weighted(number(piece.without_batch().transpose(2, 0, 1)))
        for times in (4, 2, 1):
            planes = geometry.resized(planes, sides * np.minimum(shrink, times))
        return warped(planes, to_level, size, zero_outside=zero_outside)

    def warp(self, to_image: Any, size: Any) -> Any:
        return resampled(self.image, to_image, size)

    def _piece(self, to_image: Any, size: Any, most_samples: Callable[[Any], Any]) -> tuple[Tensor, Any, Any, Any]:
        """Some of the pixels that a warp needs, by how much to shrink them, their size then, and the map to those."""
        limit = geometry.scale_of(to_image) * (2 / WIDEST_STEP)
        shrink = np.where(limit >= _POWERS_OF_TWO, _POWERS_OF_TWO, 1).max()
        corners = geometry.transform(to_image, geometry.corners(*size)) / shrink
        # A strip stays one pixel thick.
        low, high = corners_around(corners, np.maximum(np.floor(self.size / shrink), 1), 2)
        apart = np.maximum(np.floor(np.minimum(shrink, self.size) / most_samples(shrink)), 1)
        bounds = (low * shrink + np.floor(apart / 2), high * shrink, (2, 1), apart)
        piece = op("Slice", self.image[None], *map(whole, bounds), dims=(*_CHANNELS_LAST, self.image.dims[2]))
        if isinstance(to_image, Scaling):
            return piece, shrink, high - low, Scaling(to_image.factor / shrink, to_image.origin / shrink - low)
        return piece, shrink, high - low, geometry.scaling(1 / shrink, -low) @ to_image


def flattened(planes: Any, level: float = 1) -> Any:
    """Red, green and blue as the runtime looks at them: what lies under transparent pixels is not seen."""
    if len(planes) == 3:
        return planes
    behind = BEHIND_TRANSPARENCY * level
    return (planes[:3] - behind) * (planes[3:] / (255 * level)) + behind
