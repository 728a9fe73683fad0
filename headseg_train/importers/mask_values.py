"""Reads a mask's picture as classes: numbers, which are never rescaled, or colours."""

from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageOps

from headseg_runtime.errors import AnnotationError
from headseg_runtime.image.photo import opened_image, read_photo_bytes

_BLACK_AND_WHITE = {(0, 0, 0), (255, 255, 255)}
_PACKING = np.array([1 << 16, 1 << 8, 1], np.int32)
# Classes are few; a soft edge has many values, each rare.
_SOFT = 24


def classes_in(file: Path, known: Collection[str] = ()) -> dict[str, np.ndarray]:
    """Each class's pixels, by its number or as #rrggbb. Unless some are `known`, a soft edge is cut at mid-grey."""
    colors = [key for key in known if key.startswith("#")]
    with opened_image(read_photo_bytes(file), str(file)) as image:
        is_jpeg = image.format == "JPEG"
        ImageOps.exif_transpose(image, in_place=True)
        if (
            image.mode == "P"
            and not known
            and {color for _, color in image.convert("RGB").getcolors() or []} <= _BLACK_AND_WHITE
        ):
            image = image.convert("L")
        by_color = image.mode == "CMYK" or (
            colors and image.mode in ("P", "L", "1") and _shows(image.convert("RGB").getcolors() or [], colors)
        )
        values, is_indexed = np.asarray(image.convert("RGB") if by_color else image), image.mode == "P"
    if values.ndim == 3:
        opacity = values[..., -1] if values.shape[2] in (2, 4) else None
        values = values[..., : 1 if values.shape[2] == 2 else 3]
        if opacity is not None and opacity.min() < 128:
            values = values * (opacity[..., None] > 127) if known else opacity[..., None]
        if not is_jpeg and values.shape[2] == 3 and (colors or (values != values[..., :1]).any()):
            return _by_color(values, colors)
        values = values.max(axis=2) if not is_jpeg else _one_class(values, file)
    elif is_jpeg:
        values = _one_class(values[..., None], file)
    values = values.view(np.uint8) if values.dtype == bool else values
    present = np.flatnonzero(np.bincount(values.ravel())) if values.dtype.kind == "u" else np.unique(values)
    white = 255 if present[-1] < 256 else 65535
    if (
        not (known or is_indexed)
        and present[-1] == white
        and len(present) > _SOFT
        and ((values > 0.1 * white) & (values < 0.9 * white)).mean() < 0.2
    ):
        return {"0": values <= white / 2, str(white): values > white / 2}
    if len(present) > 256:
        raise AnnotationError(f"{file} has {len(present)} different values, which are too many for classes")
    return {f"{value:g}" if values.dtype.kind == "f" else str(value): values == value for value in present.tolist()}


def _shows(counted: list[tuple[int, tuple[int, ...]]] | list[tuple[int, float]], colors: list[str]) -> bool:
    return any("#{:02x}{:02x}{:02x}".format(*np.ravel(color)) in colors for _, color in counted if np.any(color))


def _one_class(values: np.ndarray, file: Path) -> np.ndarray:
    """JPEG smears values, so only two tones can be told apart for sure."""
    brightest = cv2.medianBlur(np.ascontiguousarray(values), 5).reshape(values.shape)
    top = brightest.reshape(-1, values.shape[2])[brightest.sum(axis=2).argmax()].astype(np.int16)
    is_other = (brightest.max(axis=2) > 24) & (np.abs(brightest - top).max(axis=2) > 32)
    if (top.max() < 32 < values.size and values.max() > 0) or cv2.erode(
        is_other.view(np.uint8), np.ones((7, 7), np.uint8)
    ).mean() > 0.002:
        raise AnnotationError(
            f"{file} has several classes or class numbers, and JPEG has smeared them; export the masks as PNG"
        )
    return (values.max(axis=2) > max(top.max(), 32) / 2) * np.uint8(255)


def _by_color(rgb: np.ndarray, named: list[str]) -> dict[str, np.ndarray]:
    packed = rgb.astype(np.int32) @ _PACKING
    colors, places = np.unique(packed, return_inverse=True)
    places = places.reshape(packed.shape)
    # A class fills an area, and a blend lies only along an edge.
    as_float, window = places.astype(np.float32), np.ones((3, 3), np.uint8)
    filled = np.bincount(places[cv2.erode(as_float, window) == cv2.dilate(as_float, window)], minlength=len(colors))
    is_class = (filled > 0.05 * np.bincount(places.ravel())) | np.isin(colors, [int(name[1:], 16) for name in named])
    is_class |= len(colors) <= _SOFT or not is_class.any()
    if is_class.sum() > 256:
        raise AnnotationError(f"it has {is_class.sum()} colours, which are too many for classes")
    levels = (colors[:, None] // _PACKING % 256).astype(np.float32)
    nearest = _nearest_class(levels, levels[is_class])[places]
    return {f"#{color:06x}": nearest == index for index, color in enumerate(colors[is_class].tolist())}


def _nearest_class(colors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A blend goes to the nearer of the two classes that it lies between, and not to a third that it resembles."""
    best, chosen = np.full(len(colors), np.inf), np.zeros(len(colors), np.uint8)
    for first, start in enumerate(classes):
        spans = classes - start
        shares = np.clip((colors - start) @ spans.T / np.maximum((spans**2).sum(axis=1), 1), 0, 0.5)
        misses = ((colors[:, None] - start - shares[..., None] * spans) ** 2).sum(axis=2) + shares
        chosen[misses.min(axis=1) < best], best = first, np.minimum(best, misses.min(axis=1))
    return chosen
