"""The runtime's operations on 8-bit pictures in ONNX. A picture with a background is always RGBA here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from headseg_runtime.image import geometry, patch, pixels
from headseg_runtime.support.portable import count_to, either

from .control import each
from .photo import RecordedPhoto, flattened
from .pictures import Scaling
from .tensor import STAND_INS, Tensor, ints, joined, number, op, stands_in_for, tensor, whole

# So many pixels are turned into floats at a time, which then stay in the processor's cache.
CACHED_PIXELS = 32_768
# The same for a warp, which has more to work out for each tile. Its side is at most this.
_TILE = 256

STAND_INS[pixels.as_rgba] = tensor
STAND_INS[pixels.alpha_plane] = lambda rgba: rgba.reshape(-1, 4).T[3].reshape(*rgba.shape[:2])


@stands_in_for(pixels.to_bytes)
def to_bytes(levels: Any) -> Tensor:
    return op("QuantizeLinear", number(levels), np.float32(1), np.uint8(0))


@stands_in_for(patch.windowed)
def _windowed(values: Tensor, low: Any, high: Any, mode: str = "constant") -> Tensor:
    if values.ndim == 3 and mode == "constant":
        # As rows of bytes, since Pad would go pixel by pixel.
        scale, (width, height) = number((values.shape[2], 1)), number(high) - low
        rows = _windowed(values.reshape(values.shape[0], -1), low * scale, high * scale)
        return rows.reshape(height, width, values.shape[2])
    beyond, unchanged = high - number(op("Shape", values))[1::-1], np.zeros(values.ndim - 2)
    pads = whole(joined([-number(low)[::-1], unchanged, beyond[::-1], unchanged]))
    return op("Pad", values, pads, mode=mode, dims=(None, None, *values.dims[2:]))


@stands_in_for(pixels.resampled)
def _resampled(given: Any, to_given: Any, size: Any, *, outside: int | None = None, is_rgba: bool = False) -> Tensor:
    given = tensor(given)
    if given.ndim == 2:
        return _resampled(given[..., None], to_given, size, outside=outside).reshape(size[1], size[0])

    def tile_at(corner: Any, tile_size: Any) -> Tensor:
        if isinstance(to_given, Scaling):
            to_tile = geometry.scaling(to_given.factor, to_given.origin + to_given.factor * corner)
        else:
            to_tile = to_given @ geometry.scaling(1, corner)
        weighted = _premultiplied if is_rgba else lambda planes: planes
        planes = RecordedPhoto(given).fine_planes(weighted, to_tile, tile_size, zero_outside=outside is not None)
        return to_bytes(_straight(planes) if is_rgba else planes).transpose(1, 2, 0)

    def scaled() -> Tensor:
        return _by_tiles(tile_at, number(size))

    def shifted() -> Tensor:
        low = to_given[:2, 2]
        return _windowed(given, low, low + number(size), "edge" if outside is None else "constant")

    return scaled() if isinstance(to_given, Scaling) else either(pixels.keeps_pixels(to_given), shifted, scaled)


@stands_in_for(pixels.resampled_rgba)
def _resampled_rgba(rgba: Tensor, to_rgba: Any, size: Any, *, outside: int | None = None) -> Tensor:
    return _resampled(rgba, to_rgba, size, outside=outside, is_rgba=True)


@stands_in_for(pixels.fitted)
def _fitted(picture: Tensor, size: Any) -> Tensor:
    own, size = RecordedPhoto(picture).size, number(size)
    step = (own / size).min()
    return either(
        own.max() > 1,
        lambda: _resampled(picture, geometry.scaling(step, (own - step * size) / 2), size),
        lambda: op("Expand", picture, whole(joined([size[::-1], [1]])), dims=(None, None, picture.dims[2])),
    )


@stands_in_for(pixels.smoothed)
def _smoothed(levels: Tensor, sigma: Any) -> Tensor:
    """Along the edges, it takes the mean of what is there, where OpenCV mirrors the picture."""

    def bell(length: Any) -> Any:
        apart = (count_to(length)[:, None] - number(count_to(length))) / sigma
        weights = np.exp(np.maximum(apart * apart * -0.5, -20))
        return weights / weights.sum(axis=1, keepdims=True)

    down, across = (bell(length) for length in number(op("Shape", levels))[:2])
    if levels.ndim == 2:
        return down @ levels @ across.T
    return (down @ levels.transpose(2, 0, 1) @ across.T).transpose(1, 2, 0)


@stands_in_for(pixels.mixed)
def _mixed(one: Tensor, other: Tensor, share: Tensor) -> Tensor:
    return _by_bands(lambda one, other, share: other + (one - other) * (share / 255), one, other, share[..., None])


@stands_in_for(pixels.lacking)
def _lacking(alpha: Tensor, whole: Tensor) -> Tensor:
    return to_bytes((number(whole) - number(alpha)) * 255 / np.maximum(255 - number(alpha), 1))


@stands_in_for(pixels.thinned)
def _thinned(rgba: Tensor, share: Tensor) -> Tensor:
    return _by_bands(lambda rgba, share: with_alpha(rgba[:3], rgba[3:] * share / 255), rgba, share[..., None])


@stands_in_for(pixels.in_front_of)
def _in_front_of(behind: Tensor, rgba: Tensor) -> Tensor:
    def over(behind: Any, rgba: Any) -> Any:
        # One more plane, which is the alpha if there was none.
        behind, front = np.concatenate([behind, behind[:1] * 0 + 255])[:4], rgba[3:]
        seen = behind[3:] * (1 - front / 255)
        alpha = front + seen
        return with_alpha(behind[:3] + (rgba[:3] - behind[:3]) * (front / np.maximum(alpha, 1e-3)), alpha)

    return _by_bands(over, behind, rgba)


def without_alpha(rgba: Tensor) -> Tensor:
    return _by_bands(flattened, rgba)


def with_alpha(colors: Any, alpha: Any) -> Tensor:
    """Four planes of levels, with no colour under what will be rounded to clear pixels."""
    return joined([colors * number(alpha > 0.5), alpha])


def _premultiplied(planes: Tensor) -> Tensor:
    return joined([planes[:3] * (planes[3:] / 255), planes[3:]])


def _straight(planes: Tensor) -> Tensor:
    return with_alpha(planes[:3] * (255 / np.maximum(planes[3:], 0.5)), planes[3:])


def _by_tiles(tile_at: Callable[[Any, Any], Tensor], size: Any) -> Tensor:
    """A picture of this size, from a function that gets the corner and the size of each tile."""
    counts = np.ceil(size / _TILE)
    (across, down), (width, height) = counts, np.ceil(size / counts)
    tile_size = number((width, height))
    tiles = each(lambda n: tile_at(number((n % across, n // across)) * tile_size, tile_size), count_to(across * down))
    picture = tiles.reshape(down, across, height, -1).transpose(0, 2, 1, 3)
    return _windowed(picture.reshape(down * height, across * width, tiles.shape[3]), np.zeros(2), size)


def _by_bands(function: Callable[..., Any], *pictures: Tensor) -> Tensor:
    """It goes pixel by pixel. It gets the planes of each picture as floats, and gives those of the result."""
    size = RecordedPhoto(pictures[0]).size
    rows = np.minimum(np.ceil(CACHED_PIXELS / size[0]), size[1])
    count, origin = np.ceil(size[1] / rows), np.zeros(2)
    padded = (_windowed(picture, origin, number((size[0], count * rows))) for picture in pictures)
    bands = [picture.reshape(count, rows * size[0], picture.shape[2]) for picture in padded]
    done = each(lambda band: to_bytes(function(*(number(one[band].T) for one in bands))).T, count_to(count))
    done = done.reshape(count * rows, size[0], done.shape[2])
    return op("Slice", done, ints(0), whole(size[1:]), dims=(None, None, done.dims[2]))
