"""A drawing's regions as labelme shapes on the upright photo."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags

from headseg_runtime.errors import AnnotationError
from headseg_runtime.image.photo import opened_image, read_photo_bytes
from headseg_runtime.labelme.writer import mask_shape, shape

from .items import Drawing, Region
from .label_map import LabelMap

# The EXIF orientations that swap width and height: after the swap, whether x and y each run backwards.
_TURNS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def fitted_to_photo(drawing: Drawing, photo: Path) -> Drawing:
    """The drawing is of whichever frame, upright or as stored, has its proportions."""
    with opened_image(read_photo_bytes(photo), str(photo)) as image:
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        # Pillow's TIFF reader reports the upright size already.
        upright = image.size[::-1] if turn and image.format != "TIFF" else image.size
    if turn and not _same_proportions(drawing.size, upright):
        size = drawing.size[::-1]
        drawing = replace(drawing, size=size, regions=[_turned(region, turn, size) for region in drawing.regions])
    if not _same_proportions(drawing.size, upright):
        raise AnnotationError(
            f"{photo} has {upright[0]} x {upright[1]} pixels, but its labels {drawing.size[0]} x {drawing.size[1]}"
        )
    return replace(
        drawing, size=upright, regions=[_scaled(region, drawing.size, upright) for region in drawing.regions]
    )


def labelme_shapes(regions: list[Region], labels: LabelMap) -> list[dict[str, Any]]:
    """Under the first label that the settings give each role."""
    shapes = []
    for region in regions:
        role = labels.role(region.label)
        if role is None or role == "ignore" or (region.kind == "mask" and not region.has_area):
            continue
        if not np.isfinite(region.data).all():
            raise ValueError(f"the {region.label!r} shape has points that are not numbers")
        label = next(iter(getattr(labels.settings, role)), role)
        if role == "eye":
            points = np.argwhere(region.data)[:, ::-1] + 0.5 if region.kind == "mask" else region.data
            shapes.append(shape(label, "point", [points.mean(axis=0)], region.group))
        elif region.kind == "polygon" and region.has_area:
            shapes.append(shape(label, "polygon", region.data, region.group))
        elif region.kind == "mask":
            shapes.append(mask_shape(label, np.ascontiguousarray(region.data), region.group))
    return shapes


def _same_proportions(size: tuple[int, int], other: tuple[int, int]) -> bool:
    """To within the rounding of a scaled side."""
    return abs(size[0] * other[1] - size[1] * other[0]) <= max(*size, *other)


def _turned(region: Region, turn: tuple[bool, bool], size: tuple[int, int]) -> Region:
    if region.kind == "mask":
        return replace(region, data=region.data.T[:: -1 if turn[1] else 1, :: -1 if turn[0] else 1])
    swapped = region.data[:, ::-1]
    return replace(region, data=np.where(turn, size - swapped, swapped))


def _scaled(region: Region, size: tuple[int, int], wanted: tuple[int, int]) -> Region:
    if size == wanted:
        return region
    if region.kind == "mask":
        mask = cv2.resize(region.data.astype(np.uint8), wanted, interpolation=cv2.INTER_NEAREST_EXACT)
        return replace(region, data=mask.view(np.bool_))
    return replace(region, data=region.data * wanted / size)
