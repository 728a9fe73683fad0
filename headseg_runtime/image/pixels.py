"""Basic operations on 8-bit pictures, (height, width) or (height, width, channels)."""

from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..support.portable import primitive
from . import geometry
from .geometry import Size
from .pyramid import Pyramid

# Pillow's image where that spares a copy, or else an array.
type Picture = Any


def as_image(picture: Picture) -> Image.Image:
    return picture if isinstance(picture, Image.Image) else Image.fromarray(picture)


def keeps_pixels(to_pixels: np.ndarray) -> Any:
    """Whether a map only shifts by whole pixels."""
    return (to_pixels == geometry.scaling(1, np.rint(to_pixels[:2, 2]))).all()


@primitive
def resampled(pixels: np.ndarray, to_pixels: np.ndarray, size: Size, *, outside: int | None = None) -> np.ndarray:
    """At any scale. Beyond the picture is `outside`, or else the nearest pixel."""
    if tuple(size) == pixels.shape[1::-1] and np.array_equal(to_pixels, np.eye(3)):
        return pixels
    if keeps_pixels(to_pixels):
        return geometry.warp(pixels, to_pixels, size, outside=outside, blend=False)
    return Pyramid(np.ascontiguousarray(pixels)).warp(to_pixels, size, outside=outside)


@primitive
def resampled_rgba(rgba: np.ndarray, to_rgba: np.ndarray, size: Size, *, outside: int | None = None) -> np.ndarray:
    if keeps_pixels(to_rgba):
        return resampled(rgba, to_rgba, size, outside=outside)
    # Weighted by alpha, or the black under clear pixels would darken the edge.
    weighted = cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA)
    return cv2.cvtColor(resampled(weighted, to_rgba, size, outside=outside), cv2.COLOR_mRGBA2RGBA)


@primitive
def alpha_plane(rgba: np.ndarray) -> np.ndarray:
    return cv2.extractChannel(rgba, 3)


@primitive
def to_bytes(levels: np.ndarray) -> np.ndarray:
    """Rounded, and held to 255. No level may be negative."""
    return cv2.convertScaleAbs(levels).reshape(levels.shape)


@primitive
def smoothed(levels: np.ndarray, sigma: float) -> np.ndarray:
    """Floats, blurred by a Gaussian."""
    return cv2.GaussianBlur(levels, (0, 0), float(sigma))


def smoothed_by_weight(colors: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """Each pixel adds to its surroundings by its weight, which is above 0."""
    sums = smoothed(np.concatenate([colors * weight[..., None], weight[..., None]], axis=2), sigma)
    return to_bytes(sums[..., :3] / sums[..., 3:])


@primitive
def mixed(one: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """So many 255ths of the one, and the rest of the other."""
    return np.asarray(Image.composite(*map(Image.fromarray, (one, other, share))))


@primitive
def lacking(alpha: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The alpha that must lie behind this one for the two to make the whole."""
    return cv2.divide(cv2.subtract(whole, alpha), 255 - alpha, scale=255)


@primitive
def thinned(rgba: np.ndarray, share: np.ndarray) -> np.ndarray:
    """With so many 255ths of each pixel's alpha, and no colour under clear pixels."""
    alpha = cv2.multiply(cv2.extractChannel(rgba, 3), share, scale=1 / 255)
    return cv2.insertChannel(alpha, cv2.copyTo(rgba, alpha), 3)


@primitive
def as_rgba(picture: Picture) -> np.ndarray:
    return np.asarray(as_image(picture).convert("RGBA"))


@primitive
def fitted(picture: Picture, size: Size) -> Picture:
    """Scaled to cover this size, and cut to it around its middle."""
    image, sides = as_image(picture), (int(size[0]), int(size[1]))
    return Image.new(image.mode, sides, image.getpixel((0, 0))) if image.size == (1, 1) else ImageOps.fit(image, sides)


@primitive
def in_front_of(behind: Picture, rgba: np.ndarray) -> Picture:
    """It may draw on `behind`. The result has no alpha if that has none, and no colour under clear pixels."""
    behind, cutout = as_image(behind), Image.fromarray(rgba)
    if behind.mode == "RGB":
        behind.paste(cutout, mask=cutout)
        return behind
    pixels = np.asarray(Image.alpha_composite(behind, cutout))
    return cv2.copyTo(pixels, pixels[..., 3])
