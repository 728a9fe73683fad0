"""What goes behind a cutout: a colour, a picture, or the photo blurred."""

import os
from numbers import Integral
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from PIL import Image, ImageColor

from ..errors import ArgumentError
from ..image.decoding import Source, decoded

BLUR: Literal["blur"] = "blur"


@runtime_checkable
class _Photo(Protocol):
    srgb: np.ndarray
    opacity: np.ndarray | None


type Background = str | tuple[int, ...] | Source | _Photo
# A picture is in sRGB, and is RGB unless it is translucent. A colour is a picture of one pixel.
type Backdrop = Image.Image | Literal["blur"]


def backdrop_of(given: Background | None) -> Backdrop | None:
    """None if nothing is to be seen behind the head."""
    if given is None:
        return None
    if isinstance(given, str) and given == BLUR:
        return BLUR
    if isinstance(given, tuple | list) or (isinstance(given, str) and not os.path.isfile(given)):  # noqa: PTH113 (pathlib raises for an overlong name)
        color = (*_color_of(given), 255)[:4]
        return Image.new("RGB" if color[3] == 255 else "RGBA", (1, 1), color) if color[3] else None
    if isinstance(given, _Photo):
        srgb, opacity = given.srgb, given.opacity
    else:
        picture = decoded(given)
        srgb, opacity = np.asarray(picture.colors) if picture.srgb is None else picture.srgb, picture.opacity
    return Image.fromarray(srgb if opacity is None else np.dstack([srgb, opacity]))


def _color_of(given: str | tuple[int, ...] | list[int]) -> tuple[int, ...]:
    try:
        levels = ImageColor.getrgb(given) if isinstance(given, str) else given
    except ValueError:
        raise ArgumentError(
            f"the background {given!r} is no colour such as white or #1e90ff, no file, and not blur"
        ) from None
    if len(levels) not in (3, 4) or not all(isinstance(level, Integral) and 0 <= int(level) <= 255 for level in levels):
        raise ArgumentError(
            f"a background colour is three whole numbers from 0 to 255, or four with alpha, not {given!r}"
        )
    return tuple(map(int, levels))
