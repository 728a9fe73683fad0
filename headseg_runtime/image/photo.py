"""A decoded photo, as the pipeline looks at it."""

import numpy as np
from PIL import Image

from .decoding import (
    Decoded,
    Source,
    check_size,
    decoded,
    decoded_file,
    in_srgb,
    opened_image,
    read_open_file,
    read_photo_bytes,
    with_end_marker,
)
from .metadata import Dpi
from .pyramid import Pyramid

__all__ = [
    "BEHIND_TRANSPARENCY",
    "Photo",
    "PhotoSource",
    "check_size",
    "decode_photo",
    "in_srgb",
    "opened_image",
    "read_open_file",
    "read_photo",
    "read_photo_bytes",
    "with_end_marker",
]

type PhotoSource = Source | Photo

BEHIND_TRANSPARENCY = 128


class Photo(Pyramid):
    """An upright photo. `image` is opaque sRGB, to be judged; `colors`, `profile` and `dpi` are to be shown."""

    def __init__(
        self,
        colors: np.ndarray,
        *,
        srgb: np.ndarray | None = None,
        profile: bytes | None = None,
        opacity: np.ndarray | None = None,
        dpi: Dpi | None = None,
    ) -> None:
        judged = self.srgb = colors if srgb is None else srgb
        if opacity is not None:
            flat = Image.new("RGB", colors.shape[1::-1], (BEHIND_TRANSPARENCY,) * 3)
            flat.paste(Image.fromarray(judged), mask=Image.fromarray(opacity))
            judged = np.asarray(flat)
        super().__init__(judged)
        self.colors = colors
        self.profile = profile
        self.opacity = opacity
        self.dpi = dpi


def read_photo(source: PhotoSource) -> Photo:
    if isinstance(source, Photo):
        return source
    found = decoded(source)
    if isinstance(source, np.ndarray) and found.colors is source:
        # The matte is made later, and the caller may reuse the array.
        found = Decoded(source.copy())
    return _photo_of(found)


def decode_photo(data: bytes, name: str, *, turn_upright: bool = True) -> Photo:
    return _photo_of(decoded_file(data, name, turn_upright=turn_upright))


def _photo_of(found: Decoded) -> Photo:
    return Photo(np.asarray(found.colors), srgb=found.srgb, profile=found.profile, opacity=found.opacity, dpi=found.dpi)
