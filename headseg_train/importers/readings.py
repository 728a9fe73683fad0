"""Holds a drawing against the base bundle's own cutout, to tell which way it lies on its photo."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags

from headseg_runtime import Head, NoFaceError, Segmenter
from headseg_runtime.errors import AnnotationError, ArgumentError
from headseg_runtime.image.photo import Photo, opened_image, read_photo, read_photo_bytes, with_end_marker

from ..metrics import iou
from .eye_tables import with_listed_eyes
from .eyes import eye_pairs
from .items import Drawing, Region
from .label_map import LabelMap

# For each EXIF orientation: whether it swaps x and y, and whether each then runs backwards.
_TURNS = {2: (0, 1, 0), 3: (0, 1, 1), 4: (0, 0, 1), 5: (1, 0, 0), 6: (1, 1, 0), 7: (1, 1, 1), 8: (1, 0, 1)}
# A photo is decoded at no less than the first size, and masks are compared at the second.
_LOOK_SIDE, _COMPARED = 700, (96, 96)
# In IoU. An outline that agrees this well is right, and another reading must be this much better to be believed.
_AGREES, _FAR_BETTER = 0.85, 0.15
# An outline with less than this share of itself on any head is on none.
_ON_A_HEAD = 0.3
# A face alone is more than this share of its head, and lips or brows are less.
_OF_A_HEAD = 0.1


class NoEyesError(AnnotationError):
    """Neither the export nor the bundle can say where the face is. The message is the photo's path."""


@dataclass(frozen=True)
class Reading:
    drawing: Drawing
    """On the upright photo."""
    photo: Photo
    """Perhaps smaller than the real one."""
    heads: list[Head]
    agreement: float | None
    """None where no face was found to hold it against."""


def best_reading(
    drawing: Drawing, file: Path, labels: LabelMap, segmenter: Segmenter, listed: np.ndarray | None
) -> Reading:
    """`listed` are the eyes that a table gives, on the upright photo."""
    with opened_image(with_end_marker(read_photo_bytes(file)), str(file)) as image:
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        # Pillow's TIFF reader reports the upright size already.
        upright = image.size[::-1] if turn and turn[0] and image.format != "TIFF" else image.size
        image.draft(None, (_LOOK_SIDE, _LOOK_SIDE))
        photo = read_photo(image)
    readings = _possible(drawing, upright, turn, file)
    if segmenter.bundle.detector is None:
        if listed is not None and not eye_pairs(readings[0], labels):
            readings = [with_listed_eyes(reading, listed, labels) for reading in readings]
        return _best_by_own_eyes(readings, photo, file, labels, segmenter)
    masks = [reading.coverage(labels, _COMPARED) for reading in readings]

    heads = _heads_in(photo, segmenter, masks, every=drawing.has_instances and len(drawing.regions) > 1)
    if not heads:
        return Reading(readings[0], photo, heads, None)
    cutouts = [_small(head.mask) for head in heads]
    fits = [_agreement(mask, cutouts) for mask in masks]
    best = _best(fits)
    mask, exif = masks[best], ", whichever way its EXIF orientation is read" if turn else ""
    if fits[best] < _AGREES:
        if max(_agreement(np.ascontiguousarray(_turned_mask(mask, other)), cutouts) for other in _TURNS.values()) > max(
            fits[best] + _FAR_BETTER, 0.75
        ):
            raise AnnotationError(
                f"{file}: its outline fits far better turned or mirrored{exif}; "
                "was the photo turned after it was labelled, or its EXIF lost?"
            )
        is_beside = np.count_nonzero(mask & np.any(cutouts, axis=0)) < _ON_A_HEAD * np.count_nonzero(mask)
        if is_beside or all(np.count_nonzero(mask & one) < _OF_A_HEAD * np.count_nonzero(one) for one in cutouts):
            raise AnnotationError(
                f"{file}: its outline covers no head{exif}; is it the right photo, and the right class?"
            )
    return Reading(readings[best], photo, heads, fits[best])


def _best_by_own_eyes(
    readings: list[Drawing], photo: Photo, file: Path, labels: LabelMap, segmenter: Segmenter
) -> Reading:
    """A cutout at the labels' own eyes can rank the readings, but is no evidence on which to refuse one."""
    results = []
    for drawing in readings:
        if not (pairs := eye_pairs(drawing, labels)):
            raise NoEyesError(str(file))
        heads = []
        for eyes in pairs:
            with contextlib.suppress(NoFaceError, ArgumentError):
                heads.append(segmenter.segment(photo, eyes=eyes * photo.size / drawing.size))
        cutouts = [_small(head.mask) for head in heads]
        results.append(
            Reading(drawing, photo, heads, _agreement(drawing.coverage(labels, _COMPARED), cutouts) if heads else None)
        )
    return results[_best([result.agreement or 0 for result in results])]


def _best(fits: list[float]) -> int:
    """The likelier reading comes first, and wins a near tie."""
    return int(np.argmax(np.add(fits, [0.02, *[0] * (len(fits) - 1)])))


def _possible(
    drawing: Drawing, upright: tuple[int, int], turn: tuple[int, int, int] | None, file: Path
) -> list[Drawing]:
    """Tools draw on the upright photo, or on its stored pixels, or upright but scaled to the stored size."""
    stored = upright[::-1] if turn and turn[0] else upright
    if drawing.in_shares or drawing.size is None:
        plain = replace(drawing, size=drawing.size or upright)
        return [
            plain.scaled_to(upright),
            *([_turned(replace(drawing, size=drawing.size or stored), turn).scaled_to(upright)] if turn else []),
        ]
    fits_upright, fits_stored = (_same_proportions(drawing.size, size) for size in (upright, stored))
    if not (fits_upright or fits_stored):
        raise AnnotationError(
            f"{file} has {upright[0]} x {upright[1]} pixels, but its labels {drawing.size[0]} x {drawing.size[1]}"
        )
    readings = [drawing, _turned(drawing, turn)] if turn and fits_stored else [drawing]
    return [reading.scaled_to(upright) for reading in (readings if fits_upright else readings[::-1])]


def _heads_in(photo: Photo, segmenter: Segmenter, masks: list[np.ndarray], *, every: bool) -> list[Head]:
    """The largest alone if that is the one that was outlined, since the search for all takes far longer."""
    try:
        largest = None if every else segmenter.segment(photo)
    except NoFaceError:
        return []
    if largest and max(iou(mask, _small(largest.mask)) for mask in masks) > 0.7:
        return [largest]
    return segmenter.segment_all(photo)


def _agreement(mask: np.ndarray, cutouts: list[np.ndarray]) -> float:
    """With the heads that it covers, since not all need be outlined."""
    covered = [cutout for cutout in cutouts if np.count_nonzero(mask & cutout) > _ON_A_HEAD * np.count_nonzero(cutout)]
    return iou(mask, np.any(covered or cutouts, axis=0))


def _small(mask: np.ndarray) -> np.ndarray:
    return cv2.resize(mask.view(np.uint8), _COMPARED, interpolation=cv2.INTER_NEAREST_EXACT).view(np.bool_)


def _same_proportions(size: tuple[int, int], other: tuple[int, int]) -> bool:
    """To within the rounding of a scaled side."""
    return abs(size[0] * other[1] - size[1] * other[0]) <= max(*size, *other)


def _turned(drawing: Drawing, turn: tuple[int, int, int]) -> Drawing:
    assert drawing.size
    size = drawing.size[::-1] if turn[0] else drawing.size

    def moved(region: Region) -> Region:
        if region.kind == "mask":
            return replace(region, data=_turned_mask(region.data, turn))
        points = region.data[:, ::-1] if turn[0] else region.data
        return replace(region, data=np.where(turn[1:], size - points, points))

    return replace(drawing, size=size, regions=list(map(moved, drawing.regions)))


def _turned_mask(mask: np.ndarray, turn: tuple[int, int, int]) -> np.ndarray:
    return (mask.T if turn[0] else mask)[:: -1 if turn[2] else 1, :: -1 if turn[1] else 1]
