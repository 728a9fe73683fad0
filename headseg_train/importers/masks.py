"""Folders of masks: binary, of class numbers, of colours, or CelebAMask-HQ's one file a part."""

import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageOps

from headseg_runtime.errors import AnnotationError
from headseg_runtime.image.photo import opened_image, read_photo_bytes
from headseg_runtime.support.files import PHOTO_SUFFIXES, files_under, read_limited
from headseg_runtime.support.limits import MEGABYTE

from .items import Drawing, Item, Region
from .label_map import EYE, HEAD, UNKNOWN, LabelMap

_MASK_FOLDER = re.compile(r"(?!.*(visual|viz|object))(.*(mask|label|anno|seg|alpha|matte).*|gt)", re.IGNORECASE)
_MASK_ENDING = re.compile(r"[-_. ](mask|label|labels|seg|gt|alpha|matte)$", re.IGNORECASE)
_CELEB_HEAD = "skin nose eye_g l_eye r_eye l_brow r_brow l_ear r_ear mouth u_lip l_lip hair hat ear_r neck".split()  # noqa: SIM905
_CELEB_PART = re.compile(rf"([0-9]{{5}})_({'|'.join([*_CELEB_HEAD, 'neck_l', 'cloth'])})")
_VOID = "255"
_BLACK_AND_WHITE = {(0, 0, 0), (255, 255, 255)}


class SeveralClassesError(AnnotationError):
    """A mask is not binary, so none of the set's can be trusted to be."""


def mask_items(folder: Path, labels: LabelMap, images: Path | None) -> list[Item]:
    files = files_under(folder, PHOTO_SUFFIXES)
    if images and folder.resolve() in images.resolve().parents:
        files = [file for file in files if images.resolve() not in file.resolve().parents]
    parts = defaultdict(list)
    for file in files:
        if part := _CELEB_PART.fullmatch(file.stem):
            parts[str(int(part[1]))].append(file)
    if parts:
        return [Item(name, partial(_read_parts, own, labels), tuple(own)) for name, own in parts.items()]

    names = _class_names(folder)
    return [
        Item(
            (file.parent.relative_to(folder) / f"{_MASK_ENDING.sub('', file.stem)}{file.suffix}").as_posix(),
            partial(_read_mask, file, labels, names),
            (file,),
        )
        for file in _masks_among(files, folder)
    ]


def _masks_among(files: list[Path], folder: Path) -> list[Path]:
    """The folder may hold the photos too."""
    stems = Counter(file.with_suffix("") for file in files)
    return (
        [file for file in files if any(map(_MASK_FOLDER.fullmatch, file.parent.relative_to(folder).parts))]
        or [file for file in files if _MASK_ENDING.search(file.stem)]
        or [file for file in files if file.suffix.lower() == ".png" and stems[file.with_suffix("")] > 1]
        or files
    )


def _class_names(folder: Path) -> dict[str, str]:
    """From the class_names.txt of labelme's VOC export, whose lines count from 0."""
    for file in (folder / "class_names.txt", folder.resolve().parent / "class_names.txt"):
        if file.is_file():
            lines = read_limited(file, MEGABYTE, AnnotationError).decode("utf-8-sig").splitlines()
            return {str(number): name.strip() for number, name in enumerate(lines)}
    return {}


def _read_parts(files: list[Path], labels: LabelMap) -> Drawing:
    parts = {file.stem[6:]: _classes_of(file, soft=True)[0] != 0 for file in files}
    if len({part.shape for part in parts.values()}) > 1:
        raise ValueError("its parts differ in size")
    head = np.zeros_like(next(iter(parts.values())))
    # In the data set's own order, where later parts cover earlier ones.
    for name in [*_CELEB_HEAD[:-1], "neck_l", "neck", "cloth"]:
        if name in parts:
            head[parts[name]] = labels.role(name) in ("head", "eye") if labels.head else name in _CELEB_HEAD
    eyes = [parts[name] for name in ("l_eye", "r_eye") if name in parts]
    return _drawing(head, eyes, [])


def _read_mask(file: Path, labels: LabelMap, names: dict[str, str]) -> Drawing:
    by_number = any(re.fullmatch(r"[0-9]+|[0-9a-f]{6}", name) for name in labels.head)
    values, spelling = _classes_of(file, soft=not (by_number or names))
    present = {spelling.format(value): value for value in np.unique(values).tolist()}
    if not (by_number or names):
        if len(present.keys() - {spelling.format(0)}) > 1:
            raise SeveralClassesError(
                f"{file} has the classes {', '.join(list(present)[:20])}; name the head's with --head"
            )
        return _drawing(values != 0, [], [])

    roles = {key: labels.role(key, names.get(key, key)) for key in present}
    eyes = [values == present[key] for key in present if roles[key] == "eye"]
    head = np.isin(values, [present[key] for key in present if roles[key] in ("head", "eye")])
    others = [names.get(key, key) for key in present if not roles[key] and present[key]]
    drawing = _drawing(head, eyes, others)
    if _VOID in present and not roles[_VOID] and len(present) > 2 and names:
        drawing.regions.append(Region(UNKNOWN, "mask", values == present[_VOID]))
    return drawing


def _drawing(head: np.ndarray, eyes: list[np.ndarray], other_classes: list[str]) -> Drawing:
    if len(eyes) == 1:  # one class for both
        count, blobs = cv2.connectedComponents(eyes[0].view(np.uint8))
        eyes = [blobs == 1, blobs == 2] if count == 3 else []
    eyes = [eye for eye in eyes if eye.any()]
    regions = [Region(HEAD, "mask", head)]
    if len(eyes) == 2:
        regions += [Region(EYE, "mask", eye) for eye in eyes]
    return Drawing((head.shape[1], len(head)), regions, other_classes)


def _classes_of(file: Path, *, soft: bool) -> tuple[np.ndarray, str]:
    """Each pixel's class, never rescaled, and how to spell one. `soft` cuts a black and white picture at mid-grey."""
    with opened_image(read_photo_bytes(file), str(file)) as image:
        lossy = image.format == "JPEG"
        ImageOps.exif_transpose(image, in_place=True)
        if (
            image.mode == "P"
            and soft
            and {color for _, color in image.convert("RGB").getcolors() or []} <= _BLACK_AND_WHITE
        ):
            image = image.convert("L")
        values = np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)
        is_indexed = image.mode == "P"
    if values.ndim == 3:
        opacity = values[..., -1] if values.shape[2] in (2, 4) else None
        values = values[..., : 1 if values.shape[2] == 2 else 3].astype(np.int32)
        if opacity is not None and opacity.min() < 128:
            values = opacity[..., None] if soft else values * (opacity[..., None] > 127)
        if not lossy and (values != values[..., :1]).any():
            return values @ np.array([1 << 16, 1 << 8, 1]), "#{:06x}"
        values = values.max(axis=2)
    values = values.astype(np.float32 if values.dtype.kind == "f" else np.int32)
    white = 255 if values.max() < 256 else 65535
    in_between = ((values > 0.1 * white) & (values < 0.9 * white)).mean()
    # Class numbers are few; a soft edge has many greys, each rare.
    has_soft_edge = (
        soft and not is_indexed and values.max() == white and in_between < 0.2 and len(np.unique(values)) > 24
    )
    if lossy and in_between > 0.3:
        raise AnnotationError(f"{file} looks like a photo, not a mask; give the photos' folder with --images")
    return ((values > white / 2) * np.int32(white) if lossy or has_soft_edge else values), "{}"
